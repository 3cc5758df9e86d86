import fs from "node:fs";
import path from "node:path";

/** Longer than a tick of the file system's clock; the second is for those that keep whole seconds. */
const SETTLE_MS = 30;
const COARSE_SETTLE_MS = 2100;
const IF_PRESENT = { throwIfNoEntry: false } as const;

const facts = new Float64Array(4);
const factBits = new Int32Array(facts.buffer);

/** A file changed within the current tick could change again and keep its times. A time far ahead is another machine's clock. */
function hasSettled(changedAt: number, listedAt: number): boolean {
  return (
    changedAt < listedAt - (changedAt % 1000 === 0 ? COARSE_SETTLE_MS : SETTLE_MS) || changedAt > Date.now() + COARSE_SETTLE_MS
  );
}

/**
 * A 52-bit hash of the change time, modification time, inode and size of a folder and of the files read from it. A program can't
 * set change times, so an edit that restores the rest still shows. Undefined where a change could go unseen: a file is a
 * link or, given `listedAt`, changed too shortly before that.
 */
export function stampOf(folder: string, files: readonly string[], listedAt?: number): number | undefined {
  let low = 0;
  let high = 0;
  for (let index = -1; index < files.length; index++) {
    const stats = fs.lstatSync(index < 0 ? folder : folder + path.sep + files[index], IF_PRESENT);
    if (stats === undefined) continue;
    if (stats.isSymbolicLink() || (listedAt !== undefined && !hasSettled(stats.ctimeMs, listedAt))) return undefined;
    facts[0] = stats.ctimeMs;
    facts[1] = stats.mtimeMs;
    facts[2] = stats.ino;
    facts[3] = stats.size;
    for (let word = 0; word < factBits.length; word++) {
      low = Math.imul(low ^ (low >>> 15) ^ (factBits[word] as number), 0x85ebca6b);
      high = Math.imul(high ^ (high >>> 13), 0xc2b2ae35) + low;
    }
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}
