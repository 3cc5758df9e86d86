// A draft's differences in the form that commands and tools print.

import { isInside } from "../../core/base/paths.js";
import type { Entry } from "../changes/entry.js";
import { addAncestors } from "./differences.js";
import type { Difference } from "./draft.js";
import { parentOf } from "./draft.js";
import { gitPathOf } from "./git-guard.js";

export interface Change {
  path: string;
  change: "added" | "modified" | "deleted" | "renamed";
  from?: string;
}

export type Counts = Record<Change["change"], number>;

export interface ListedChange extends Change {
  difference: Difference;
}

/** Folders that tools fill with thousands of files. A review summarises their new files instead of listing them. */
const GENERATED =
  /^.*?[\\/](node_modules|\.venv|venv|site-packages|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.tox|\.gradle|\.next|\.nuxt|\.turbo|\.parcel-cache|bower_components|Pods)(?=[\\/])/;

/** The generated folder that a path lies in, looking no higher than the draft's own folders. */
export function generatedFolderOf(file: string, roots: readonly string[]): string | undefined {
  const root = roots.findLast((folder) => isInside(folder, file)) ?? "";
  const below = GENERATED.exec(file.slice(root.length))?.[0];
  return below === undefined ? undefined : root + below;
}

function changeOf({ path: file, before, after }: Difference, parents: ReadonlySet<string>): Change["change"] | undefined {
  // A folder is listed only if it is empty. Otherwise its files are listed instead.
  const isListed = (entry: Entry | null): boolean => entry !== null && (entry.kind !== "folder" || !parents.has(file));
  if (before?.kind === "folder" && after?.kind === "folder") return undefined;
  if (isListed(before)) return isListed(after) ? "modified" : "deleted";
  return isListed(after) ? "added" : undefined;
}

/** The person's own files come before generated and git files, so that a truncated list keeps what matters. */
export function listChanges(differences: readonly Difference[], roots: readonly string[]): ListedChange[] {
  const parents = new Set<string>();
  for (const { path: file, movedFrom } of differences) {
    parents.add(parentOf(file));
    if (movedFrom) parents.add(parentOf(movedFrom.path));
  }
  const own: ListedChange[] = [];
  const bulk: ListedChange[] = [];
  for (const difference of differences) {
    const { path: file, movedFrom, twin } = difference;
    const change = movedFrom ? "renamed" : changeOf(difference, parents);
    // A path that moved with its whole folder is listed once, under its new path.
    if (change === undefined || (change === "deleted" && twin !== undefined)) continue;
    const from = movedFrom?.path ?? (change === "added" ? twin : undefined);
    const listed: ListedChange =
      from === undefined ? { path: file, change, difference } : { path: file, change: "renamed", from, difference };
    const isGenerated = listed.change === "added" && generatedFolderOf(file, roots) !== undefined;
    if (isGenerated || gitPathOf(file) !== undefined) bulk.push(listed);
    else own.push(listed);
  }
  return [...own, ...bulk];
}

export function countChanges(changes: readonly Change[]): Counts {
  const counts = { added: 0, modified: 0, deleted: 0, renamed: 0 };
  for (const { change } of changes) counts[change]++;
  return counts;
}

/** Whether applying would alter or remove something that exists. */
export function isDestructive(differences: readonly Difference[]): boolean {
  const moveSources = new Set<string>();
  for (const { movedFrom } of differences) if (movedFrom) addAncestors(moveSources, movedFrom.path);
  // A folder that is removed because its files moved out is part of the move.
  return differences.some(
    ({ path: file, before, after, twin }) =>
      before !== null && !(after === null && (twin !== undefined || moveSources.has(file))),
  );
}
