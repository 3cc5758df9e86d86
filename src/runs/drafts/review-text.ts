// A review as lines of text, the same on a terminal, in an approval and for a model. Whoever shows them makes them inert.

import path from "node:path";
import { byteSize } from "../../core/base/byte-size.js";
import { counted } from "../../core/base/counted.js";
import { isInside } from "../../core/base/paths.js";
import { countChanges } from "./changes.js";
import { countsText } from "./counts-text.js";
import type { GitSummary } from "./git-summary.js";
import type { Review, ReviewedChange } from "./review.js";

export interface Line {
  text: string;
  tone?: "heading" | "added" | "deleted" | "changed" | "faint" | "warning";
}

const TONES = { added: "added", modified: "changed", deleted: "deleted", renamed: "changed" } as const;
const LABELS = { added: "added   ", modified: "modified", deleted: "DELETED ", renamed: "moved   " };
const COMMITS_SHOWN = 20;

function detailOf({ change, kind, oldSize, size, mode, target, note }: ReviewedChange): string {
  const sizes = [...new Set([oldSize, size])].flatMap((bytes) =>
    bytes === undefined || change === "renamed" ? [] : [byteSize(bytes)],
  );
  const parts = [
    kind === "folder" && "empty folder",
    target !== undefined && `link to ${target}`,
    sizes.join(" → "),
    mode && `mode ${mode}`,
    note,
  ];
  const text = parts.filter(Boolean).join(", ");
  return text === "" ? "" : `  (${text})`;
}

function gitLines({ isNew, commits, refs, head, packs, lostObjects }: GitSummary, name: string): Line[] {
  const what = [
    isNew && "a new repository",
    commits.length > 0 && counted(commits.length, "new commit"),
    packs > 0 && `${counted(packs, "pack")} of objects`,
  ];
  const lines: Line[] = [{ text: `${name}: ${what.filter(Boolean).join(", ") || "no new commits"}`, tone: "heading" }];
  for (const { id, subject, author } of commits.slice(-COMMITS_SHOWN))
    lines.push({ text: `  commit   ${id} ${subject}  (${author})` });
  for (const { name: ref, change, at } of refs.slice(0, COMMITS_SHOWN)) {
    const kind = /^(tags|remotes)\//.test(ref) || ref === "stash" ? "ref     " : "branch  ";
    if (change === "deleted") lines.push({ text: `  ${kind} ${ref} is DELETED`, tone: "deleted" });
    else lines.push({ text: `  ${kind} ${ref} ${change === "added" ? "is new, at" : "moves to"} ${at}` });
  }
  if (refs.length > COMMITS_SHOWN)
    lines.push({ text: `  … and ${refs.length - COMMITS_SHOWN} more branches or tags`, tone: "faint" });
  if (head !== null && !isNew) lines.push({ text: `  checks out ${head}` });
  if (lostObjects > 0)
    lines.push({ text: `  ${counted(lostObjects, "stored object")} DELETED or rewritten: history may be lost`, tone: "deleted" });
  return lines;
}

/** What needs a look first, then the files by folder. `perFolder` cuts long folders. */
export function listLines(review: Review, perFolder = Infinity, shorten: (file: string) => string = (file) => file): Line[] {
  const [onlyRoot] = review.folders.length === 1 ? review.folders : [];
  const short = (file: string): string =>
    onlyRoot && isInside(onlyRoot, file) ? path.relative(onlyRoot, file) || "." : shorten(file);
  const lines: Line[] = [];
  if (review.counts.deleted > 0) lines.push({ text: `! It DELETES ${counted(review.counts.deleted, "file")}.`, tone: "deleted" });
  for (const { path: file, reason } of review.warnings)
    lines.push({ text: `! Check ${short(file)}: ${reason}.`, tone: "warning" });
  for (const { path: file, reason } of review.withheld)
    lines.push({ text: `! ${short(file)} will not be applied: ${reason}.`, tone: "warning" });

  const byFolder = new Map<string, ReviewedChange[]>();
  for (const change of review.changes.filter(({ summed }) => !summed)) {
    const folder = path.dirname(change.path);
    if (!byFolder.get(folder)?.push(change)) byFolder.set(folder, [change]);
  }
  const deletesIn = (changes: readonly ReviewedChange[]): number => Number(changes.some(({ change }) => change === "deleted"));
  for (const [folder, changes] of [...byFolder].sort(
    ([a, first], [b, second]) => deletesIn(second) - deletesIn(first) || (a < b ? -1 : 1),
  )) {
    lines.push({ text: `${short(folder)}/`, tone: "heading" });
    const rank = ({ change }: ReviewedChange): number => ["deleted", "modified", "renamed", "added"].indexOf(change);
    const sorted = changes.toSorted((a, b) => rank(a) - rank(b));
    for (const change of sorted.slice(0, perFolder)) {
      const from = change.from === undefined ? "" : `  (from ${short(change.from)})`;
      lines.push({
        text: `  ${LABELS[change.change]} ${path.basename(change.path)}${from}${detailOf(change)}`,
        tone: TONES[change.change],
      });
    }
    if (sorted.length > perFolder)
      lines.push({ text: `  … and ${countsText(countChanges(sorted.slice(perFolder)))}`, tone: "faint" });
  }
  for (const { path: folder, mode } of review.folderModes)
    lines.push({ text: `${short(folder)}/: mode ${mode}`, tone: "changed" });
  for (const { path: folder, files, bytes } of review.generated)
    lines.push({ text: `${short(folder)}/: ${counted(files, "new file")} (${byteSize(bytes)})`, tone: "added" });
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
