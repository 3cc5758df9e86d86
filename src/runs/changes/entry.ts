import { createHash } from "node:crypto";
import fs from "node:fs";
import { isMangled, statOf } from "../../core/base/paths.js";
import { mayBeGitIndex, stagedDigest } from "./git-index.js";
import { chunksOf } from "./pacing.js";
import type { FileStamp } from "./step.js";
import { stampOf } from "./step.js";

/** What stands at a path. `other` is anything that can't be copied or put back, such as a socket. */
export interface Entry {
  kind: "file" | "link" | "folder" | "other";
  /** Without the setuid, setgid and sticky bits. */
  mode: number;
  stamp: FileStamp;
  /** The inode's change time, which no program can set. */
  changedAt: number;
  /** Where a link points. */
  target?: string;
  /** A digest of a file's content, once something needed it. */
  hash?: string;
}

function kindOf(stats: fs.Stats): Entry["kind"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "folder";
  return stats.isSymbolicLink() ? "link" : "other";
}

export function entryOf(file: string, stats: fs.Stats): Entry {
  const entry: Entry = { kind: kindOf(stats), mode: stats.mode & 0o777, stamp: stampOf(stats), changedAt: stats.ctimeMs };
  if (entry.kind === "link") entry.target = fs.readlinkSync(file);
  // A link whose target is not UTF-8 could not be recreated exactly.
  if (entry.target !== undefined && isMangled(entry.target)) entry.kind = "other";
  return entry;
}

export function entryAt(file: string): Entry | null {
  const stats = statOf(file, "link");
  return stats ? entryOf(file, stats) : null;
}

export function sizeOf(entry: Entry | null): number {
  if (entry?.kind !== "file") return 0;
  const [_inode, _birthMs, size] = entry.stamp;
  return size;
}

/** Whether an entry is unchanged between two reads. A folder's times follow its content, so they don't count. */
export function isUntouched(now: Entry | null, then: Entry | null): boolean {
  if (now === null || then === null) return now === then;
  if (now.kind !== then.kind || now.mode !== then.mode) return false;
  if (now.kind === "file")
    return now.changedAt === then.changedAt && now.stamp.every((part, index) => part === then.stamp[index]);
  return now.target === then.target;
}

/** Never follows a link, and never waits on a pipe. */
export async function hashFile(file: string | Buffer): Promise<string> {
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    const staged = mayBeGitIndex(file.toString()) ? stagedDigest(descriptor) : undefined;
    if (staged !== undefined) return staged;
    const hash = createHash("sha256");
    for await (const chunk of chunksOf(descriptor)) hash.update(chunk);
    return hash.digest("hex");
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Whether the file or link at `file`, whose current entry is `now`, has the same content as `expected`. */
export async function holdsSame(file: string, now: Entry, expected: Entry): Promise<boolean> {
  if (now.kind !== expected.kind) return false;
  if (now.kind !== "file") return now.target === expected.target;
  return (
    (sizeOf(now) === sizeOf(expected) || mayBeGitIndex(file)) &&
    expected.hash !== undefined &&
    (await hashFile(file)) === expected.hash
  );
}

/** In whole microseconds, which is as fine as a time can be set. */
export function modifiedTimeOf(file: string): number {
  return Number(fs.lstatSync(file, { bigint: true }).mtimeNs / 1000n);
}

/** The system truncates times to whole microseconds, so add half of one to avoid rounding down. */
export function setModifiedTime(file: string, microseconds: number): void {
  fs.lutimesSync(file, new Date(), (microseconds + 0.5) / 1e6);
}
