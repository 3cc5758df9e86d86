import { english, joined, type Message, msg } from "../../core/base/message.js";
import type { Change, Counts } from "./changes.js";
import { countChanges } from "./changes.js";
import { gitPathOf } from "./git-guard.js";

/** As "2 added, 1 deleted". */
export function countsMessage(counts: Counts): Message {
  const parts = Object.entries(counts).flatMap(([change, count]) =>
    count > 0 ? [{ code: `{0} ${change}`, values: [count] }] : [],
  );
  return parts.length > 0 ? joined(parts) : msg`no changed files`;
}

/** The counts for a person. Files in .git are not counted, since the number means nothing to them. */
function changesMessage(changes: readonly Change[]): Message {
  const own = changes.filter((change) => gitPathOf(change.path) === undefined);
  if (own.length === changes.length) return countsMessage(countChanges(own));
  return own.length === 0 ? msg`changes in .git` : msg`${countsMessage(countChanges(own))}, and changes in .git`;
}

export function changesText(changes: readonly Change[]): string {
  return english(changesMessage(changes));
}

/** A draft's `summary` as a message. Where only some of its changes are listed, git's own files are counted too. */
export function summaryMessage({ counts, changes }: { counts: Counts; changes: readonly Change[] }): Message {
  const isWhole = Object.values(counts).reduce((sum, count) => sum + count, 0) === changes.length;
  return isWhole ? changesMessage(changes) : countsMessage(counts);
}
