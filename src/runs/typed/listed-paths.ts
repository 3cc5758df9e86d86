// The paths that a skill's preview listed, for a skill that makes its own changes. Applying it may touch no other path.

import path from "node:path";
import { counted } from "../../core/base/amounts.js";
import { errnoOf } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/records.js";
import { addAncestors } from "../drafts/differences.js";
import { parentOf } from "../drafts/draft.js";
import type { RunError, SkillResult } from "../records/result.js";
import { itemsOf } from "../records/result.js";
import type { WriteScope } from "./write-scope.js";

const PATH_KEYS = /^(source|target|path|file|from|to|src|dst|dest|destination|input|output)$|_(path|file|dir)$/;
const MAX_PATH_LENGTH = 4096;
const FILES_NAMED = 10;

/** Sorted real paths. Undefined if the preview named none, in which case the apply is not limited to a list. */
export function listedPaths(result: SkillResult, writeScope: WriteScope): string[] | undefined {
  const listed = new Set<string>();
  let namesAny = false;
  for (const item of itemsOf(result) as unknown[]) {
    const fields = isRecord(item) ? item : { item };
    const named = Object.entries(fields).flatMap(([key, value]) => {
      const isText = typeof value === "string" && value !== "" && value.length <= MAX_PATH_LENGTH && !value.includes("\0");
      return isText && (PATH_KEYS.test(key) || path.isAbsolute(value)) ? [value] : [];
    });
    namesAny ||= named.length > 0;
    if (fields.action === "skipped" || fields.action === "failed") continue;
    for (const text of named) {
      try {
        listed.add(writeScope.locate(text));
      } catch (error) {
        // A path that can't be resolved is left off the list.
        if (errnoOf(error) === undefined) throw error;
      }
    }
  }
  return namesAny ? [...listed].sort() : undefined;
}

/** An error if any of `touched` is neither listed, nor in a listed folder, nor a folder above a listed path. */
export function excessError(listed: readonly string[], touched: readonly string[]): RunError | undefined {
  const allowed = new Set(listed);
  const above = new Set<string>();
  for (const file of listed) addAncestors(above, file);
  const isListed = (file: string): boolean => file !== "" && (allowed.has(file) || isListed(parentOf(file)));
  const excess = touched.filter((file) => !isListed(file) && !above.has(file));
  if (excess.length === 0) return undefined;
  const named = excess.slice(0, FILES_NAMED).join(", ") + (excess.length > FILES_NAMED ? ", …" : "");
  const message = `The skill would change ${counted(excess.length, "path")} that its preview did not list (${named}), so nothing was changed. Preview it again.`;
  return { reason: "guard_tripped", message };
}
