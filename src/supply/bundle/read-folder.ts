import fs from "node:fs";
import path from "node:path";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import type { Bundle } from "../../skills/scan/bundle.js";

export const MAX_FILE_BYTES = 32 * 1024 * 1024;
export const MAX_SKILL_BYTES = 128 * 1024 * 1024;
export const MAX_SKILL_FILES = 10_000;
const MAX_DEPTH = 32;

/** Reads a folder whole, except `.git`. No link is followed, and whatever can't be read is listed as such. */
export function readFolder(folder: string): Bundle {
  const bundle: Required<Bundle> = { files: [], links: [], unread: [] };
  let count = 0;
  let size = 0;

  function readEntry(entry: fs.Dirent, relative: string, depth: number): void {
    const file = `${folder}${path.sep}${relative}`;
    if (entry.isDirectory()) visit(`${relative}/`, depth + 1);
    else if (entry.isSymbolicLink()) bundle.links.push({ path: relative, target: fs.readlinkSync(file) });
    else if (!entry.isFile()) bundle.unread.push({ path: relative, reason: "It is a device, a socket or a pipe." });
    else {
      const bytes = readBytes(file, Math.min(MAX_FILE_BYTES, MAX_SKILL_BYTES - size));
      size += bytes.length;
      bundle.files.push({ path: relative, bytes, executable: (fs.lstatSync(file).mode & 0o100) !== 0 });
    }
  }

  function visit(prefix: string, depth: number): void {
    for (const entry of fs.readdirSync(`${folder}${path.sep}${prefix}`, { withFileTypes: true })) {
      const relative = prefix + entry.name;
      if (entry.name === ".git") continue;
      if (++count > MAX_SKILL_FILES || depth > MAX_DEPTH) {
        bundle.unread.push({ path: relative, reason: `The skill has over ${MAX_SKILL_FILES} files or ${MAX_DEPTH} levels.` });
        return;
      }
      try {
        readEntry(entry, relative, depth);
      } catch (error) {
        if (errnoOf(error) === undefined) throw error;
        bundle.unread.push({ path: relative, reason: messageOf(error) });
      }
    }
  }

  visit("", 0);
  return bundle;
}

export function readFolderIfPresent(folder: string): Bundle | undefined {
  return statOf(folder)?.isDirectory() ? readFolder(folder) : undefined;
}
