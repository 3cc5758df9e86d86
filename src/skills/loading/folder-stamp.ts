import fs from "node:fs";
import path from "node:path";

/** Longer than a tick of the file system's clock; the second is for those that keep whole seconds. */
const SETTLE_MS = 30;
const COARSE_SETTLE_MS = 2100;
const IF_PRESENT = { throwIfNoEntry: false } as const;

/** A file changed within the current tick could change again and keep its times. A time far ahead is another machine's clock. */
function hasSettled(changedAt: number, listedAt: number): boolean {
  return (
    changedAt < listedAt - (changedAt % 1000 === 0 ? COARSE_SETTLE_MS : SETTLE_MS) || changedAt > Date.now() + COARSE_SETTLE_MS
  );
}

/**
 * The change time, modification time, inode and size of a folder and of the files read from it. A program can't set change times,
 * so an edit that restores the rest still shows. Undefined where a change could go unseen: a file is a link or, given `listedAt`,
 * changed too shortly before that.
 */
export function stampOf(folder: string, files: readonly string[], listedAt?: number): string | undefined {
  let stamp = "";
  for (const entry of [folder, ...files.map((file) => folder + path.sep + file)]) {
    const stats = fs.lstatSync(entry, IF_PRESENT);
    if (stats === undefined) continue;
    if (stats.isSymbolicLink() || (listedAt !== undefined && !hasSettled(stats.ctimeMs, listedAt))) return undefined;
    stamp += `${stats.ctimeMs} ${stats.mtimeMs} ${stats.ino} ${stats.size};`;
  }
  return stamp;
}
