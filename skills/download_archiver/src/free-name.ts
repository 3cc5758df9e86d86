import path from "node:path";

const MAX_NAME_BYTES = 255;

/** Local time as 20261225-093000. */
function timestamp(time: Date): string {
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
}

function fitted(prefix: string, name: string): string {
  const extension = Buffer.byteLength(path.extname(name)) < 32 ? path.extname(name) : "";
  const stem = [...name.slice(0, name.length - extension.length)];
  while (Buffer.byteLength(prefix + stem.join("") + extension) > MAX_NAME_BYTES) stem.pop();
  return prefix + stem.join("") + extension;
}

/**
 * A new name for a file whose name is taken. The prefix is the file's modification time, not the current time, so two previews
 * agree.
 */
export function freeName(name: string, modified: Date, isTaken: (name: string) => boolean): string {
  for (let attempt = 1; ; attempt++) {
    const candidate = fitted(`${timestamp(modified)}${attempt > 1 ? `-${attempt}` : ""}_`, name);
    if (!isTaken(candidate)) return candidate;
  }
}
