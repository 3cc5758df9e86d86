// Linux's own calls for checking and moving a file. If one is missing or fails, the caller uses Node's nearest call instead,
// which also gives the usual error.

import { AT_FDCWD, systemCall } from "../../core/base/libc.js";
import { pinnedParts } from "../../core/base/pinned-folders.js";
import type { StampedStats } from "./step.js";

const RENAME_NOREPLACE = 1;
const AT_SYMLINK_NOFOLLOW = 0x100;
/** STATX_TYPE, STATX_MTIME, STATX_INO, STATX_SIZE and STATX_BTIME. */
const STAMPED_FIELDS = 0x1 | 0x40 | 0x100 | 0x200 | 0x800;
/** `struct statx`, which is the same on every processor: its size, and where its fields lie. */
const STATX = { bytes: 256, mask: 0, mode: 28, inode: 32, size: 40, birthTime: 80, modifiedTime: 112 };
const S_IFMT = 0o170000;
const S_IFREG = 0o100000;

const renameat2 = systemCall<[fromFolder: number, from: string, toFolder: number, to: string, flags: number]>(
  "int renameat2(int, const char *, int, const char *, uint32_t)",
);
const statx = systemCall<[folder: number, name: string, flags: number, fields: number, answer: Uint8Array]>(
  "int statx(int, const char *, int, uint32_t, void *)",
);

const answerBytes = new Uint8Array(STATX.bytes);
const answer = new DataView(answerBytes.buffer);

/** Renames in one step that fails where the target exists. Some file systems, such as NFS, never allow it. */
export function renameNoReplace(source: string, target: string): boolean {
  const { descriptor: fromFolder = AT_FDCWD, name: from } = pinnedParts(source);
  const { descriptor: toFolder = AT_FDCWD, name: to } = pinnedParts(target);
  return renameat2(fromFolder, from, toFolder, to, RENAME_NOREPLACE);
}

/** Computed as Node computes it, since a stamp taken here is later compared with Node's. */
function millisecondsAt(offset: number): number {
  const seconds = Number(answer.getBigInt64(offset, true));
  const nanoseconds = answer.getUint32(offset + 8, true);
  return seconds * 1000 + nanoseconds / 1e6;
}

/** A regular file's status, in a third of the time of `lstat`. Applying a plan needs it twice for each file. */
export function statRegularFile(file: string): StampedStats | undefined {
  const { descriptor: folder = AT_FDCWD, name } = pinnedParts(file);
  if (!statx(folder, name, AT_SYMLINK_NOFOLLOW, STAMPED_FIELDS, answerBytes)) return undefined;
  const hasEveryField = (answer.getUint32(STATX.mask, true) & STAMPED_FIELDS) === STAMPED_FIELDS;
  const isRegular = (answer.getUint16(STATX.mode, true) & S_IFMT) === S_IFREG;
  if (!hasEveryField || !isRegular) return undefined;
  return {
    isFile: () => true,
    ino: Number(answer.getBigUint64(STATX.inode, true)),
    size: Number(answer.getBigUint64(STATX.size, true)),
    birthtimeMs: millisecondsAt(STATX.birthTime),
    mtimeMs: millisecondsAt(STATX.modifiedTime),
  };
}
