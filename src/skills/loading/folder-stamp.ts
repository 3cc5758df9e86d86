import fs from "node:fs";
import path from "node:path";
import type { Stamp } from "../format/skill.js";

/**
 * How old a change must be for its timestamp to be trusted: more than one tick of the file system's clock. The coarse value is
 * for file systems that keep only whole seconds.
 */
const SETTLE_MS = 30;
const COARSE_SETTLE_MS = 2100;
const IF_PRESENT = { throwIfNoEntry: false } as const;

/**
 * A file changed within the current tick could change again and keep the same times. A time far in the future is from another
 * machine's clock, and counts as settled.
 */
function hasSettled(changedAt: number, listedAt: number): boolean {
  return (
    changedAt < listedAt - (changedAt % 1000 === 0 ? COARSE_SETTLE_MS : SETTLE_MS) || changedAt > Date.now() + COARSE_SETTLE_MS
  );
}

/**
 * The change time, modification time, inode and size of a folder and of the files read from it. Programs can't set the change
 * time, so even an edit that restores the rest is noticed. Undefined if a change could go unnoticed: a file is a link, or changed
 * too shortly before `listedAt`.
 */
export function stampOf(folder: string, files: readonly string[], listedAt?: number): Stamp | undefined {
  const stamp: number[] = [];
  // Index -1 is the folder itself. Plain loops here and in `isSameStamp` save a tenth of the time of a cached listing.
  for (let index = -1; index < files.length; index++) {
    const stats = fs.lstatSync(index < 0 ? folder : folder + path.sep + files[index], IF_PRESENT);
    if (stats === undefined) continue;
    if (stats.isSymbolicLink() || (listedAt !== undefined && !hasSettled(stats.ctimeMs, listedAt))) return undefined;
    // Whole milliseconds are enough, since a stamp is kept only once its files have settled.
    stamp.push(Math.floor(stats.ctimeMs), Math.floor(stats.mtimeMs), stats.ino, stats.size);
  }
  return stamp;
}
