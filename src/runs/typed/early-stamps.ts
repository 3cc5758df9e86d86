import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../core/base/errors.js";
import { type FileStamp, stampOf } from "../changes/step.js";

const MAX_FILES = 100_000;
const FILES_BETWEEN_PAUSES = 250;

/**
 * Stamps the files that lie directly in the path inputs while the skill is still planning, when this process has nothing else to
 * do. A stamp that is older than the plan is safe: a file that changed since then fails its step. Whatever is missing from the
 * result is stamped when the plan is checked.
 */
export async function stampEarly(roots: readonly string[], isStillPlanning: () => boolean): Promise<Map<string, FileStamp>> {
  const stamps = new Map<string, FileStamp>();
  let looked = 0;
  for (const root of roots) {
    try {
      for (const name of fs.readdirSync(root)) {
        if (++looked % FILES_BETWEEN_PAUSES === 0) await new Promise(setImmediate);
        if (looked > MAX_FILES || !isStillPlanning()) return stamps;
        const file = root + path.sep + name;
        const stats = fs.lstatSync(file);
        if (stats.isFile()) stamps.set(file, stampOf(stats));
      }
    } catch (error) {
      if (errnoOf(error) === undefined) throw error;
    }
  }
  return stamps;
}
