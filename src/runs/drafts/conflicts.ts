// The checks before an apply's first step.

import path from "node:path";
import { namesIn, realPathOf, statOf } from "../../core/base/paths.js";
import { entryAt, holdsSame, isUntouched } from "../changes/entry.js";
import { pacer } from "../changes/pacing.js";
import type { Difference } from "./draft.js";
import { parentOf } from "./draft.js";
import { realEntryAt } from "./walk.js";

/**
 * Whether the real path is still what the draft started from. If only a file's times changed, it counts as unchanged, and
 * `difference.before` gets the new stamp.
 */
async function isAsFound(difference: Difference): Promise<boolean> {
  const { path: file, before, raced } = difference;
  if (raced) return false;
  const now = realEntryAt(file);
  if (isUntouched(now, before)) return true;
  if (before === null && now?.kind === "folder" && difference.after?.kind === "folder") {
    // The draft and the person both created this folder. Only its contents can conflict.
    Object.assign(difference, { before: now, after: now });
    return true;
  }
  if (now === null || before === null || now.mode !== before.mode || !(await holdsSame(file, now, before))) return false;
  difference.before = { ...before, ...now };
  return true;
}

/** Whether it is a folder, with no link on the way to it. "" is the root. */
function isLinkFreeFolder(folder: string): boolean {
  return folder === "" || (statOf(folder, "link")?.isDirectory() === true && realPathOf(folder) === folder);
}

/** The real paths that someone else changed after the draft took its version of them. */
export async function conflictsOf(differences: readonly Difference[]): Promise<string[]> {
  const all = differences.flatMap((difference) => (difference.movedFrom ? [difference, difference.movedFrom] : [difference]));
  const byPath = new Map(all.map((difference) => [difference.path, difference]));
  const conflicts = new Set<string>();
  const linkFreeByParent = new Map<string, boolean>();
  const pace = pacer();
  for (const difference of all) {
    await pace();
    const { path: file, before, after } = difference;
    const parent = parentOf(file);
    // Skip paths below a folder that the apply will create: nothing is there yet, except through a link.
    if (byPath.has(parent) && byPath.get(parent)?.before?.kind !== "folder") continue;
    const isLinkFree = linkFreeByParent.get(parent) ?? isLinkFreeFolder(parent);
    linkFreeByParent.set(parent, isLinkFree);
    if (!isLinkFree) conflicts.add(before === null ? parent : file);
    else if (!(await isAsFound(difference))) conflicts.add(file);
    else if (before?.kind === "folder" && after?.kind !== "folder") {
      for (const name of namesIn(file) ?? []) if (!byPath.has(file + path.sep + name)) conflicts.add(file + path.sep + name);
    }
  }
  return [...conflicts].sort();
}

/** The draft's own files that no longer hold what was reviewed. */
export async function alteredContent(differences: readonly Difference[]): Promise<string[]> {
  const altered: string[] = [];
  for (const { path: file, content, after, movedFrom } of differences) {
    if (after?.kind !== "file" || movedFrom) continue;
    const now = entryAt(content);
    const isAsReviewed = isUntouched(now, after) || (now?.mode === after.mode && (await holdsSame(content, now, after)));
    if (!isAsReviewed) altered.push(file);
  }
  return altered;
}
