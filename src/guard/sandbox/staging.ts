import fs from "node:fs";
import path from "node:path";
import { failure } from "../../core/base/errors.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import type { StagedPath } from "./profile/profile.js";

function stagedCopyOf(staged: StagedPath): string {
  return path.join(staged.standIn, path.relative(staged.ancestor, staged.path));
}

export function openStaging(paths: readonly StagedPath[]): void {
  for (const staged of paths) fs.mkdirSync(path.dirname(stagedCopyOf(staged)), { recursive: true, mode: 0o700 });
}

/** Moves what the skill made at its new path inputs into place. Whatever else it wrote beside them is dropped. */
export function closeStaging(paths: readonly StagedPath[]): void {
  for (const staged of paths) {
    const copy = stagedCopyOf(staged);
    const stats = statOf(copy, "link");
    // Through a link, the move could take a file from anywhere on the machine.
    if (stats === undefined || realPathOf(copy) !== copy) continue;
    if (statOf(staged.path, "link")) {
      throw failure("target_exists", `${staged.path} appeared while the skill ran.`, `The skill's version is kept at ${copy}.`);
    }
    fs.mkdirSync(path.dirname(staged.path), { recursive: true });
    // A folder cannot be renamed over anything with content, and an exclusive copy cannot overwrite either.
    if (stats.isDirectory()) fs.renameSync(copy, staged.path);
    else if (stats.isFile()) fs.copyFileSync(copy, staged.path, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
  }
  for (const { standIn } of paths) fs.rmSync(standIn, { recursive: true, force: true });
}
