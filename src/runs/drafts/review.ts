// A draft as a person needs to see it before approving.

import { realPathOf } from "../../core/base/paths.js";
import { addToGroup } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import type { Entry } from "../changes/entry.js";
import { sizeOf } from "../changes/entry.js";
import type { Run } from "../records/records.js";
import type { Change, Counts, ListedChange } from "./changes.js";
import { countChanges, generatedFolderOf, listChanges } from "./changes.js";
import { changesText } from "./counts-text.js";
import type { Withheld } from "./differences.js";
import type { Difference } from "./draft.js";
import { gitDirsOf } from "./draft.js";
import { gitPathOf, isGitData } from "./git-guard.js";
import type { GitSummary } from "./git-summary.js";
import { gitSummaries } from "./git-summary.js";
import { generatedWarning, warningFor } from "./runs-unsandboxed.js";
import type { TextDiff } from "./text-diff.js";
import { textDiff } from "./text-diff.js";
import type { Contents } from "./work.js";

export interface ReviewedChange extends Change, TextDiff {
  kind: "file" | "link" | "folder";
  /** Bytes, before and after. */
  oldSize?: number;
  size?: number;
  /** As "644 → 755", where it changes. */
  mode?: string;
  /** Where a link points. */
  target?: string;
  /** It is summarised in `git` or `generated`, so it needs no line of its own. */
  summed?: true;
  /** The new paths of the moved folders that this change is part of. Such a folder is only ever applied whole. */
  wholeMoves?: string[];
}

export interface Review {
  id: string;
  folders: string[];
  counts: Counts;
  /** The counts in words. */
  summary: string;
  /** One page of the changes. */
  changes: ReviewedChange[];
  /** The offset of the next page. */
  nextOffset: number | null;
  /** Files that will run outside the sandbox once they are applied. */
  warnings: { path: string; reason: string }[];
  withheld: Withheld[];
  git: GitSummary[];
  generated: { path: string; files: number; bytes: number }[];
  folderModes: { path: string; mode: string }[];
}

export interface Page {
  offset: number;
  /** Roughly how many characters the page's changes may take. A page always holds at least one change. */
  size: number;
  /** Longer diffs are left out. With 0, no diffs are made. */
  maxDiffLength: number;
}

const MAX_NOTES = 1000;

const modeText = (before: Entry, after: Entry): string => `${before.mode.toString(8)} → ${after.mode.toString(8)}`;

function reviewed({ difference, ...change }: ListedChange): ReviewedChange {
  const { after } = difference;
  const { before } = difference.movedFrom ?? difference;
  const { kind, target } = (after ?? before) as Entry;
  const result: ReviewedChange = { ...change, kind: kind === "other" ? "file" : kind };
  if (before?.kind === "file") result.oldSize = sizeOf(before);
  if (after?.kind === "file") result.size = sizeOf(after);
  if (before?.kind === "file" && after?.kind === "file" && before.mode !== after.mode) result.mode = modeText(before, after);
  if (target !== undefined) result.target = target;
  const wholeMoves = new Set([difference.wholeMove ?? [], difference.movedFrom?.wholeMove ?? []].flat());
  if (wholeMoves.size > 0) result.wholeMoves = [...wholeMoves];
  return result;
}

export function reviewOf(context: Context, run: Run, { draft, applied, withheld }: Omit<Contents, "digest">, page: Page): Review {
  const gitDirs = gitDirsOf(draft);
  const listed = listChanges(applied, run.roots);
  const review: Review = {
    id: run.id,
    folders: run.roots,
    counts: countChanges(listed),
    summary: changesText(listed),
    changes: [],
    nextOffset: null,
    warnings: [],
    withheld: withheld.slice(0, MAX_NOTES),
    git: gitSummaries(applied, gitDirs),
    generated: [],
    folderModes: applied.flatMap(({ path: file, before, after }) =>
      before?.kind === "folder" && after?.kind === "folder" ? [{ path: file, mode: modeText(before, after) }] : [],
    ),
  };

  const summed = new Set<ListedChange>();
  const generated = new Map<string, Review["generated"][number]>();
  const contents = new Map<string, Difference[]>();
  const homeDir = realPathOf(context.machine.homeDir);
  for (const change of listed) {
    const git = gitPathOf(change.path, gitDirs);
    const folder = change.change === "added" ? generatedFolderOf(change.path, run.roots) : undefined;
    if (git !== undefined) {
      if (isGitData(git) || change.change === "added" || change.change === "renamed") summed.add(change);
    } else if (folder !== undefined) {
      summed.add(change);
      const { files = 0, bytes = 0 } = generated.get(folder) ?? {};
      addToGroup(contents, folder, change.difference);
      generated.set(folder, { path: folder, files: files + 1, bytes: bytes + sizeOf(change.difference.after) });
    } else {
      const reason = warningFor(change.difference, run.roots, homeDir);
      if (reason !== undefined && review.warnings.length < MAX_NOTES) review.warnings.push({ path: change.path, reason });
    }
  }
  for (const [folder, added] of contents) {
    const reason = generatedWarning(folder, added);
    if (reason !== undefined && review.warnings.length < MAX_NOTES) review.warnings.push({ path: folder, reason });
  }
  review.generated = [...generated.values()].slice(0, MAX_NOTES);

  let room = page.size;
  for (const [index, change] of listed.slice(page.offset).entries()) {
    const item = reviewed(change);
    if (summed.has(change)) item.summed = true;
    else if (page.maxDiffLength > 0) {
      const { diff, note } = textDiff(change.difference);
      if (note !== undefined) item.note = note;
      if (diff !== undefined && diff.length <= page.maxDiffLength) item.diff = diff;
    }
    room -= JSON.stringify(item).length;
    if (room < 0 && index > 0) {
      review.nextOffset = page.offset + index;
      break;
    }
    review.changes.push(item);
  }
  return redactorFor(context).value(review);
}
