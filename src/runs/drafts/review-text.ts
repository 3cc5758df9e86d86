// A review as lines of text, for a terminal, an approval request or a model. The code that shows them escapes control characters.

import path from "node:path";
import { byteSize } from "../../core/base/amounts.js";
import { asMessage, english, joined, type Message, type MessageValue, msg, quantity } from "../../core/base/message.js";
import { isInside } from "../../core/base/paths.js";
import { addToGroup } from "../../core/base/records.js";
import { countChanges } from "./changes.js";
import { countsMessage } from "./counts-text.js";
import type { GitSummary } from "./git-summary.js";
import type { Review, ReviewedChange } from "./review.js";

export interface Line {
  text: string;
  /** The text for translation. A line of a diff has none. */
  message?: Message;
  tone?: "heading" | "added" | "deleted" | "changed" | "faint" | "warning" | undefined;
}

const TONES = { added: "added", modified: "changed", deleted: "deleted", renamed: "changed" } as const;
const LABELS = { added: msg`added   `, modified: msg`modified`, deleted: msg`DELETED `, renamed: msg`moved   ` };
const COMMITS_SHOWN = 20;

function line(message: Message, tone?: Line["tone"]): Line {
  return { text: english(message), message, tone };
}

function detailOf({ change, kind, oldSize, size, mode, target, note }: ReviewedChange): MessageValue {
  const sizes = [...new Set([oldSize, size])].flatMap((bytes) =>
    bytes === undefined || change === "renamed" ? [] : [byteSize(bytes)],
  );
  const parts: MessageValue[] = [];
  if (kind === "folder") parts.push(msg`empty folder`);
  if (target !== undefined) parts.push(msg`link to ${target}`);
  if (sizes.length > 0) parts.push(sizes.join(" → "));
  if (mode) parts.push(msg`mode ${mode}`);
  if (note) parts.push(asMessage(note));
  return parts.length === 0 ? "" : msg`  (${joined(parts)})`;
}

function gitLines({ isNew, commits, refs, head, packs, lostObjects }: GitSummary, name: string): Line[] {
  const what: Message[] = [];
  if (isNew) what.push(msg`a new repository`);
  if (commits.length > 0) what.push(quantity(commits.length, "new commit"));
  if (packs > 0) what.push(msg`${quantity(packs, "pack")} of objects`);
  const lines = [line(msg`${name}: ${what.length > 0 ? joined(what) : msg`no new commits`}`, "heading")];
  for (const { id, subject, author } of commits.slice(-COMMITS_SHOWN))
    lines.push(line(msg`  commit   ${id} ${subject}  (${author})`));
  for (const { name: ref, change, at } of refs.slice(0, COMMITS_SHOWN)) {
    const kind = /^(tags|remotes)\//.test(ref) || ref === "stash" ? msg`ref     ` : msg`branch  `;
    if (change === "deleted") lines.push(line(msg`  ${kind} ${ref} is DELETED`, "deleted"));
    else if (change === "added") lines.push(line(msg`  ${kind} ${ref} is new, at ${at ?? ""}`));
    else lines.push(line(msg`  ${kind} ${ref} moves to ${at ?? ""}`));
  }
  if (refs.length > COMMITS_SHOWN) lines.push(line(msg`  … and ${refs.length - COMMITS_SHOWN} more branches or tags`, "faint"));
  if (head !== null && !isNew) lines.push(line(msg`  checks out ${head}`));
  if (lostObjects > 0)
    lines.push(line(msg`  ${quantity(lostObjects, "stored object")} DELETED or rewritten: history may be lost`, "deleted"));
  return lines;
}

/** Warnings first, then the files by folder. `perFolder` limits how many files are listed for each folder. */
export function listLines(review: Review, perFolder = Infinity, shorten: (file: string) => string = (file) => file): Line[] {
  const onlyRoot = review.folders.length === 1 ? review.folders[0] : undefined;
  const short = (file: string): string =>
    onlyRoot && isInside(onlyRoot, file) ? path.relative(onlyRoot, file) || "." : shorten(file);
  const lines: Line[] = [];
  if (review.counts.deleted > 0) lines.push(line(msg`! It DELETES ${quantity(review.counts.deleted, "file")}.`, "deleted"));
  for (const { path: file, reason } of review.warnings)
    lines.push(line(msg`! Check ${short(file)}: ${asMessage(reason)}.`, "warning"));
  for (const { path: file, reason } of review.withheld)
    lines.push(line(msg`! ${short(file)} will not be applied: ${asMessage(reason)}.`, "warning"));

  const byFolder = new Map<string, ReviewedChange[]>();
  for (const change of review.changes.filter(({ summed }) => !summed)) {
    addToGroup(byFolder, path.dirname(change.path), change);
  }
  const deletesIn = (changes: readonly ReviewedChange[]): number => Number(changes.some(({ change }) => change === "deleted"));
  const deletionsFirst = [...byFolder].sort(
    ([a, first], [b, second]) => deletesIn(second) - deletesIn(first) || (a < b ? -1 : 1),
  );
  for (const [folder, changes] of deletionsFirst) {
    lines.push(line(msg`${short(folder)}/`, "heading"));
    const rank = ({ change }: ReviewedChange): number => ["deleted", "modified", "renamed", "added"].indexOf(change);
    const sorted = changes.toSorted((a, b) => rank(a) - rank(b));
    for (const change of sorted.slice(0, perFolder)) {
      const from = change.from === undefined ? "" : msg`  (from ${short(change.from)})`;
      lines.push(
        line(msg`  ${LABELS[change.change]} ${path.basename(change.path)}${from}${detailOf(change)}`, TONES[change.change]),
      );
    }
    if (sorted.length > perFolder)
      lines.push(line(msg`  … and ${countsMessage(countChanges(sorted.slice(perFolder)))}`, "faint"));
  }
  for (const { path: folder, mode } of review.folderModes) lines.push(line(msg`${short(folder)}/: mode ${mode}`, "changed"));
  for (const { path: folder, files, bytes } of review.generated)
    lines.push(line(msg`${short(folder)}/: ${quantity(files, "new file")} (${byteSize(bytes)})`, "added"));
  return [...lines, ...review.git.flatMap((summary) => gitLines(summary, short(summary.path)))];
}

function toneOfDiffLine(text: string, index: number): Line["tone"] {
  if (index < 2) return "heading";
  return ({ "+": "added", "-": "deleted", "@": "faint" } as const)[text[0] as "+" | "-" | "@"];
}

export function diffLines({ changes }: Pick<Review, "changes">): Line[] {
  return changes.flatMap(({ diff }) =>
    diff === undefined
      ? []
      : [
          { text: "" },
          ...diff
            .replace(/\n$/, "")
            .split("\n")
            .map((text, index) => ({ text: text.replaceAll("\t", "    "), tone: toneOfDiffLine(text, index) })),
        ],
  );
}
