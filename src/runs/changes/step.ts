import type fs from "node:fs";

export type StepOp = "move" | "copy" | "trash";

/** The journal stores one of these characters for each step. An undone step is `NOT_DONE` again. */
export const NOT_DONE = "-";
export const DONE = "d";
/** The step may have been under way when the journal was last written. Only the files can show whether it happened. */
export const IN_DOUBT = "?";
export type StepState = typeof NOT_DONE | typeof DONE | typeof IN_DOUBT;

/** What tells one file from another, and one version of it from the next. */
export type FileStamp = [inode: number, birthMs: number, size: number, modifiedMicroseconds: number];

/** One change of a plan. Its precondition is that `source` still has `stamp` and that nothing is at `target`. */
export interface Step {
  op: StepOp;
  /** Real paths. A trash step's target is chosen when it is applied. */
  source: string;
  target: string;
  stamp: FileStamp;
  /** Its index in the result's `items`. */
  item: number;
  /** Set if the step touches a path that an earlier step touched. */
  follows?: true;
  /** If a move crossed disks: the stamp of the copy, which identifies the file from then on. */
  landed?: FileStamp;
}

/** The part of a file's status that a stamp is made from and compared with. */
export type StampedStats = Pick<fs.Stats, "isFile" | "ino" | "size" | "birthtimeMs" | "mtimeMs">;

export function stampOf(stats: StampedStats): FileStamp {
  return [stats.ino, Math.floor(stats.birthtimeMs), stats.size, Math.round(stats.mtimeMs * 1000)];
}

/** FAT keeps times to two seconds, so a copy there is only that close to its original. */
const TIME_SLACK_MS = 2000;

export function isSameFile(stats: StampedStats, [inode, birthMs]: FileStamp): boolean {
  return stats.ino === inode && Math.floor(stats.birthtimeMs) === birthMs;
}

export function isUnchanged(stats: StampedStats, [inode, _birthMs, size, modifiedUs]: FileStamp): boolean {
  return stats.isFile() && stats.ino === inode && stats.size === size && Math.round(stats.mtimeMs * 1000) === modifiedUs;
}

/** The modification time, in microseconds. */
export function stampedTime([_inode, _birthMs, _size, modifiedUs]: FileStamp): number {
  return modifiedUs;
}

/** Whether this has the size and modification time that a faithful copy of the stamped file would have. */
export function looksUnedited(stats: StampedStats, [, , size, modified]: FileStamp): boolean {
  const slack = stats.mtimeMs % 10 === 0 ? TIME_SLACK_MS : 0.01;
  return stats.isFile() && stats.size === size && Math.abs(stats.mtimeMs - modified / 1000) <= slack;
}

/** A step that can't be done, with the reason that the result gives for it. */
export class StepFault extends Error {
  constructor(readonly reason: string) {
    super(reason);
  }
}

const REASONS: Record<string, string> = {
  EACCES: "permission_denied",
  EPERM: "permission_denied",
  EROFS: "permission_denied",
  EBUSY: "file_locked",
  ETXTBSY: "file_locked",
  EEXIST: "target_exists",
  ENOTEMPTY: "target_exists",
  ENOENT: "source_missing",
  ENOTDIR: "not_a_folder",
  ELOOP: "folder_changed",
  ENOSPC: "disk_full",
  EDQUOT: "disk_full",
  ENAMETOOLONG: "name_too_long",
};

/** The reason for a step's failure. An error that is not about its files is rethrown. */
export function reasonOf(error: unknown): string {
  if (error instanceof StepFault) return error.reason;
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (syscall === undefined || code === undefined) throw error;
  return REASONS[code] ?? "io_error";
}
