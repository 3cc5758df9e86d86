import fs from "node:fs";
import path from "node:path";
import { refusal } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import { type Bundle, leavesBundle } from "../../skills/scan/bundle.js";
import { safeRelativePath } from "./read-archive.js";

/** Creates a file's parent folders and returns its path. Refuses a path that is unsafe or passes through a link. */
function prepareTarget(folder: string, relative: string): string {
  const parts = relative.split("/");
  const isPlain = relative !== "" && safeRelativePath(relative) === relative;
  const throughLink = (_part: string, depth: number): boolean =>
    statOf(path.join(folder, ...parts.slice(0, depth)), "link")?.isSymbolicLink() === true;
  if (!isPlain || parts.some(throughLink)) {
    throw refusal("path_escapes", `${relative} is not a plain path inside the skill.`, "Rename the file.");
  }
  const file = path.join(folder, relative);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  return file;
}

/** Writes a bundle into a staging folder, over what is there. Links that leave the skill are not made. */
export function writeFolder(folder: string, bundle: Bundle): void {
  fs.mkdirSync(folder, { recursive: true });
  for (const { path: relative, bytes, executable } of bundle.files) {
    const file = prepareTarget(folder, relative);
    fs.rmSync(file, { force: true });
    fs.writeFileSync(file, bytes, { flag: "wx", mode: executable ? 0o755 : 0o644, flush: true });
  }
  for (const link of (bundle.links ?? []).filter((each) => !leavesBundle(each, bundle))) {
    fs.symlinkSync(link.target, prepareTarget(folder, link.path));
  }
}

/** An exact copy: modes, times, links as written, and `.git`. */
export function copyFolder(from: string, to: string): void {
  fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
}
