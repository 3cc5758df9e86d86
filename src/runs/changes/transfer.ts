// Moves and copies that fail where the target exists. `rename` alone would overwrite whatever arrived since any check.

import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { errnoOf } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import { addAttributes, readAttributes } from "./extended-attributes.js";
import { renameNoReplace } from "./linux-calls.js";
import { CHUNK_BYTES, chunksOf } from "./pacing.js";
import { isUnchanged, StepFault, stampOf } from "./step.js";

const NO_HARD_LINKS = new Set(["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EMLINK", "EISDIR", "EINVAL"]);
const READ_NO_LINK = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
const SETUID = 0o4000;
const SETGID = 0o2000;

const writeFile = promisify(fs.writeFile);
const fsync = promisify(fs.fsync);

/** Where a copy is written until it is whole. The name is fixed for a run, so that undo finds what a crash left. */
export function tempBeside(target: string, runId: string): string {
  return path.join(path.dirname(target), `.skillmoat-${runId}.draft`);
}

function removeSource(source: string, target: string): void {
  try {
    fs.unlinkSync(source);
  } catch (error) {
    // If someone else just took the source away, the target may be the only name left.
    if (errnoOf(error) === "ENOENT") return;
    fs.unlinkSync(target);
    throw error;
  }
}

function renameExclusively(source: string, target: string): void {
  if (renameNoReplace(source, target)) return;
  // Fall back to a hard link, which also fails if the target exists. If the rename hit a real error, the link reports it.
  try {
    fs.linkSync(source, target);
  } catch (error) {
    if (!NO_HARD_LINKS.has(errnoOf(error) ?? "")) throw error;
    // Without hard links, reserve the name with an empty file, and then rename over only that.
    fs.closeSync(fs.openSync(target, "wx", 0o600));
    try {
      fs.renameSync(source, target);
    } catch (fault) {
      fs.rmSync(target, { force: true });
      throw fault;
    }
    return;
  }
  removeSource(source, target);
}

/** Only a file that moves keeps its setuid, setgid and sticky bits. */
type Purpose = "copy" | "move";

/** Reads through one descriptor, so that a symlink swapped in for the source is never followed. */
async function writeCopy(source: string, temp: string, purpose: Purpose): Promise<void> {
  const from = fs.openSync(source, READ_NO_LINK);
  try {
    const before = fs.fstatSync(from, { bigint: true });
    if (!before.isFile()) throw new StepFault("not_a_file");
    const isLarge = before.size > CHUNK_BYTES;
    const to = fs.openSync(temp, "wx", 0o600);
    try {
      for await (const chunk of chunksOf(from)) {
        if (isLarge) await writeFile(to, chunk);
        else fs.writeFileSync(to, chunk);
      }
      addAttributes(temp, readAttributes(source));
      keepAttributes(to, before, purpose);
      if (isLarge) await fsync(to);
      else fs.fsyncSync(to);
    } finally {
      fs.closeSync(to);
    }
    const after = fs.lstatSync(source, { bigint: true });
    if (after.ino !== before.ino || after.size !== before.size || after.mtimeNs !== before.mtimeNs)
      throw new StepFault("source_changed");
  } finally {
    fs.closeSync(from);
  }
}

/** Some file systems have no modes or owners, and a user may not give a file to every group. */
function ifPermitted(change: () => void): void {
  try {
    change();
  } catch (error) {
    if (!NO_HARD_LINKS.has(errnoOf(error) ?? "")) throw error;
  }
}

function keepAttributes(descriptor: number, source: fs.BigIntStats, purpose: Purpose): void {
  // The system truncates times to whole microseconds, so add half of one to avoid rounding down.
  const seconds = (nanoseconds: bigint): number => (Number(nanoseconds / 1000n) + 0.5) / 1e6;
  fs.futimesSync(descriptor, seconds(source.atimeNs), seconds(source.mtimeNs));
  const uid = Number(source.uid);
  const gid = Number(source.gid);
  const isRoot = process.getuid?.() === 0;
  if (isRoot || purpose === "move") ifPermitted(() => fs.fchownSync(descriptor, isRoot ? uid : -1, gid));
  const copy = fs.fstatSync(descriptor);
  // Drop setuid and setgid if the copy's owner or group differs, since they would then grant someone else's rights.
  const lent = (copy.uid === uid ? 0 : SETUID) | (copy.gid === gid ? 0 : SETGID);
  const kept = purpose === "move" ? 0o7777 & ~lent : 0o777;
  ifPermitted(() => fs.fchmodSync(descriptor, Number(source.mode) & kept));
}

export async function copyExclusively(source: string, target: string, runId: string, purpose: Purpose = "copy"): Promise<void> {
  const temp = tempBeside(target, runId);
  try {
    await writeCopy(source, temp, purpose);
    renameExclusively(temp, target);
  } catch (error) {
    fs.rmSync(temp, { force: true });
    throw error;
  }
}

/** Hard-links a file of skillmoat's own, which works even on a full disk, or else copies it. */
export async function linkExclusively(source: string, target: string, tagOfCopy: () => string): Promise<void> {
  try {
    fs.linkSync(source, target);
  } catch (error) {
    const code = errnoOf(error) ?? "";
    if (code !== "EXDEV" && !NO_HARD_LINKS.has(code)) throw error;
    await copyExclusively(source, target, tagOfCopy());
  }
}

/**
 * Moves a file to a path that only this run knows. A rename is atomic, so a file saved there at the last moment is moved, not
 * lost.
 */
export async function moveAside(source: string, target: string, runId: string): Promise<void> {
  try {
    fs.renameSync(source, target);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    await moveExclusively(source, target, runId);
  }
}

/** At every moment, the file is whole under one of its two names or both. */
export async function moveExclusively(source: string, target: string, runId: string): Promise<"renamed" | "copied"> {
  try {
    renameExclusively(source, target);
    return "renamed";
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    await moveAcrossDisks(source, target, runId);
    return "copied";
  }
}

async function moveAcrossDisks(source: string, target: string, runId: string): Promise<void> {
  const before = fs.lstatSync(source);
  // Freeing a large file's space is slow, and happens at its last close. So hold it open, and close it in the background.
  const held = before.size > CHUNK_BYTES ? await fs.promises.open(source, READ_NO_LINK) : undefined;
  try {
    await copyExclusively(source, target, runId, "move");
    flushFolder(path.dirname(target));
    // The flush takes long enough for a program to save a new version, which must not be removed.
    const now = statOf(source, "link");
    if (now !== undefined && !isUnchanged(now, stampOf(before))) {
      fs.unlinkSync(target);
      throw new StepFault("source_changed");
    }
    removeSource(source, target);
  } finally {
    await held?.close();
  }
}

/** Writes to two file systems are not ordered, so the new name must be flushed before the old one is removed. */
function flushFolder(folder: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(folder, "r");
    fs.fsyncSync(descriptor);
  } catch (error) {
    if (errnoOf(error) === "EIO") throw error;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

export async function haveSameBytes(first: string, second: string): Promise<boolean> {
  const descriptors: number[] = [];
  try {
    for (const file of [first, second]) descriptors.push(fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
    const readers = descriptors.map(chunksOf);
    for (;;) {
      const one = (await readers[0]?.next())?.value;
      const other = (await readers[1]?.next())?.value;
      if (one === undefined || other === undefined) return one === other;
      if (!one.equals(other)) return false;
    }
  } finally {
    for (const descriptor of descriptors) fs.closeSync(descriptor);
  }
}
