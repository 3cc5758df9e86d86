import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { readBytes } from "../../core/base/read-file.js";

const MAX_FILES = 50_000;
const MAX_BYTES = 1024 ** 3;

/**
 * A digest of everything in a skill's folder that could affect what it does: paths, contents, executable bits and link targets.
 */
export function skillDigest(baseDir: string): string {
  const hash = createHash("sha256");
  const left = { files: MAX_FILES, bytes: MAX_BYTES };

  function add(folder: string, prefix: string): void {
    for (const name of fs.readdirSync(folder).sort()) {
      if (prefix === "" && name === ".git") continue;
      const file = path.join(folder, name);
      const stats = fs.lstatSync(file);
      left.bytes -= stats.size;
      if (--left.files < 0 || left.bytes < 0) {
        const message = msg`${baseDir} holds more than ${MAX_FILES} files or 1 GiB, too much to tell whether its code changed.`;
        throw refusal("skill_too_large", message, "Move data out of the skill's folder and pass it as a path input.");
      }
      if (stats.isDirectory()) add(file, `${prefix}${name}/`);
      else {
        const content = stats.isFile()
          ? readBytes(file, MAX_BYTES)
          : Buffer.from(stats.isSymbolicLink() ? fs.readlinkSync(file) : "");
        hash.update(`${prefix}${name}\0${stats.mode & 0o170100}\0${content.length}\0`).update(content);
      }
    }
  }

  add(baseDir, "");
  return hash.digest("hex");
}
