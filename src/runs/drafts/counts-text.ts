import type { Change, Counts } from "./changes.js";
import { countChanges } from "./changes.js";
import { gitPathOf } from "./git-guard.js";

/** As "2 added, 1 deleted". */
export function countsText(counts: Counts): string {
  const parts = Object.entries(counts).flatMap(([change, count]) => (count > 0 ? [`${count} ${change}`] : []));
  return parts.join(", ") || "no changed files";
}

/** The counts for a person, to whom git's own files mean nothing one by one. */
export function changesText(changes: readonly Change[]): string {
  const own = changes.filter((change) => gitPathOf(change.path) === undefined);
  if (own.length === changes.length) return countsText(countChanges(own));
  return own.length === 0 ? "changes in .git" : `${countsText(countChanges(own))}, and changes in .git`;
}
