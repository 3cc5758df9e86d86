// Moves and copies that fail where the target exists. `rename` alone would overwrite whatever arrived since any check.

import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../core/base/errors.js";
import { copyExtendedAttributes } from "./extended-attributes.js";
import { StepFault } from "./step.js";

const NO_HARD_LINKS = new Set(["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EMLINK", "EISDIR", "EINVAL"]);
const CHUNK_BYTES = 1024 * 1024;

/** Where a copy is written until it is whole. The name is fixed for a run, so that undo finds what a crash left. */
export function tempBeside(target: string, runId: string): string {
  return path.join(path.dirname(target), `.skillmoat-${runId}.draft`);
}

/** Runs `commit`, and removes `made` again if it fails. */
function orRemove(made: string, commit: () => void): void {
  try {
    commit();
  } catch (error) {
    fs.rmSync(made, { force: true });
    throw error;
  }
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
  try {
    fs.linkSync(source, target);
  } catch (error) {
    if (!NO_HARD_LINKS.has(errnoOf(error) ?? "")) throw error;
    // Without hard links, an empty file claims the name, and only that is replaced.
    fs.closeSync(fs.openSync(target, "wx", 0o600));
    orRemove(target, () => fs.renameSync(source, target));
    return;
  }
  removeSource(source, target);
}

/** Copies through one descriptor, so that a link put in the source's place is never followed. */
function writeCopy(source: string, temp: string): void {
  const from = fs.openSync(source, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    const before = fs.fstatSync(from);
    if (!before.isFile()) throw new StepFault("not_a_file");
    const to = fs.openSync(temp, "wx", 0o600);
    try {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, before.size + 1));
      for (let count = fs.readSync(from, chunk); count > 0; count = fs.readSync(from, chunk))
        fs.writeFileSync(to, chunk.subarray(0, count));
      copyExtendedAttributes(source, temp);
      keepAttributes(to, before);
      fs.fsyncSync(to);
    } finally {
      fs.closeSync(to);
    }
    const after = fs.lstatSync(source);
    if (after.ino !== before.ino || after.size !== before.size || after.mtimeMs !== before.mtimeMs)
      throw new StepFault("source_changed");
  } finally {
    fs.closeSync(from);
  }
}

function keepAttributes(descriptor: number, { atimeMs, mtimeMs, mode, uid, gid }: fs.Stats): void {
  fs.futimesSync(descriptor, atimeMs / 1000, mtimeMs / 1000);
  try {
    fs.fchmodSync(descriptor, mode & 0o777);
    if (process.getuid?.() === 0) fs.fchownSync(descriptor, uid, gid);
  } catch (error) {
    // Some file systems have no modes or owners.
    if (!NO_HARD_LINKS.has(errnoOf(error) ?? "")) throw error;
  }
}

export function copyExclusively(source: string, target: string, runId: string): void {
  const temp = tempBeside(target, runId);
  orRemove(temp, () => {
    writeCopy(source, temp);
    renameExclusively(temp, target);
  });
}

/** Gives a file of skillmoat's own a second name, which takes no room on a full disk, or else copies it. */
export function linkExclusively(source: string, target: string, tagOfCopy: () => string): void {
  try {
    fs.linkSync(source, target);
  } catch (error) {
    const code = errnoOf(error) ?? "";
    if (code !== "EXDEV" && !NO_HARD_LINKS.has(code)) throw error;
    copyExclusively(source, target, tagOfCopy());
  }
}

/** Moves a file to a path that only this run knows. A rename takes whichever file is there, so none can be lost in between. */
export function moveAside(source: string, target: string, runId: string): void {
  try {
    fs.renameSync(source, target);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    moveExclusively(source, target, runId);
  }
}

/** At every moment, the file is whole under one of its two names or both. */
export function moveExclusively(source: string, target: string, runId: string): "renamed" | "copied" {
  try {
    renameExclusively(source, target);
    return "renamed";
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    copyExclusively(source, target, runId);
    flushFolder(path.dirname(target));
    removeSource(source, target);
    return "copied";
  }
}

/** Two file systems keep no order between them, so the new name must be on disk before the old one goes. */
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

export function haveSameBytes(first: string, second: string): boolean {
  const descriptors: number[] = [];
  try {
    for (const file of [first, second]) descriptors.push(fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
    const readers = descriptors.map((descriptor) => ({ descriptor, chunk: Buffer.allocUnsafe(64 * 1024) }));
    for (;;) {
      const [a, b] = readers.map(({ descriptor, chunk }) => chunk.subarray(0, fs.readSync(descriptor, chunk))) as [
        Buffer,
        Buffer,
      ];
      if (a.length === 0 || !a.equals(b)) return a.equals(b);
    }
  } finally {
    for (const descriptor of descriptors) fs.closeSync(descriptor);
  }
}
