// What applying a draft would do, path by path.

import path from "node:path";
import { sha256 } from "../../core/base/digest.js";
import { invalid } from "../../core/base/errors.js";
import { isInside } from "../../core/base/paths.js";
import type { PathRule } from "../../guard/sandbox/profile/path-rules.js";
import type { Entry } from "../changes/entry.js";
import { sizeOf } from "../changes/entry.js";
import type { Draft, Layer, PathRecord } from "./draft.js";
import { parentOf } from "./draft.js";
import { gitPathOf, isSampleHook } from "./git-guard.js";
import { hashBefore } from "./read-layer.js";
import { withholding } from "./withheld.js";

export interface Difference extends PathRecord {
  /** The real path. */
  path: string;
  /** The draft's file. */
  content: string;
  /** For a new file with a deleted one's content: that deletion, which then is not listed by itself. */
  movedFrom?: Difference;
}

export interface Withheld {
  path: string;
  reason: string;
}

export interface Differences {
  /** In order of path, so a folder comes before its content. */
  applied: Difference[];
  withheld: Withheld[];
  /** Identifies exactly this content. */
  digest: string;
}

export function addAncestors(ancestors: Set<string>, file: string): void {
  for (let folder = parentOf(file); folder !== "" && !ancestors.has(folder); folder = parentOf(folder)) ancestors.add(folder);
}

/** Pairs deleted files with new ones of the same content, those of one name first. */
function pairMoves(differences: Difference[]): Difference[] {
  const plain = differences.filter(({ path: file, before, after }) => (before === null || after === null) && !gitPathOf(file));
  const added = plain.filter(({ after }) => after?.kind === "file");
  const sizes = new Set(added.map(({ after }) => sizeOf(after)));
  const deleted = plain.filter(({ before }) => before?.kind === "file" && sizes.has(sizeOf(before)));
  if (deleted.length === 0) return differences;
  const moved = new Set<Difference>();
  const emptyCount = [...added, ...deleted].filter(({ before, after }) => sizeOf(before ?? after) === 0).length;

  for (const byName of [true, false]) {
    const keyOf = (file: string, hash: string | undefined): string => (byName ? `${hash}/${path.basename(file)}` : `${hash}`);
    const sources = new Map<string, Difference[]>();
    for (const source of deleted.toReversed()) {
      // All empty files are alike, so several of them say nothing of which went where.
      if (moved.has(source) || (!byName && sizeOf(source.before) === 0 && emptyCount > 2)) continue;
      const key = keyOf(source.path, hashBefore(source.path, source.before as Entry));
      if (!sources.get(key)?.push(source)) sources.set(key, [source]);
    }
    for (const target of added) {
      const source = target.movedFrom ? undefined : sources.get(keyOf(target.path, target.after?.hash))?.pop();
      if (source === undefined) continue;
      target.movedFrom = source;
      moved.add(source);
    }
  }
  return differences.filter((difference) => !moved.has(difference));
}

/** In a layer of single inputs, the folders above an input count only where they must be made for it. */
function isOnlyOnTheWay({ only }: Layer, { path: file, before, after }: Difference, filled: ReadonlySet<string>): boolean {
  if (only === undefined || only.some((input) => isInside(input, file))) return false;
  return before !== null || after?.kind !== "folder" || !filled.has(file);
}

function differencesIn(
  layer: Layer,
  reasonToWithhold: (difference: Difference) => string | undefined,
  withheld: Withheld[],
): Difference[] {
  const candidates: Difference[] = [];
  /** Folders with a real file that stays, which therefore stay too. */
  const occupied = new Set<string>();
  const filled = new Set<string>();
  for (const [below, record] of layer.records) {
    const file = layer.folder + below;
    if (record.same) {
      if (record.after === null) addAncestors(occupied, file);
      continue;
    }
    const difference: Difference = { ...record, path: file, content: layer.files + below };
    const reason = reasonToWithhold(difference);
    if (reason === undefined) candidates.push(difference);
    else withheld.push({ path: file, reason });
    if (reason !== undefined && record.before !== null) addAncestors(occupied, file);
    if (layer.only?.some((input) => isInside(input, file))) addAncestors(filled, file);
  }
  return candidates.filter((difference) => {
    const { path: file, after } = difference;
    if (!occupied.has(file) || after?.kind === "folder") return !isOnlyOnTheWay(layer, difference, filled);
    if (after !== null) withheld.push({ path: file, reason: "the folder that it would replace holds something that stays" });
    return false;
  });
}

export function digestOfDifferences(differences: readonly Difference[]): string {
  const facts = differences.map(({ path: file, before, after, movedFrom }) => [
    file,
    movedFrom?.path,
    before?.kind,
    after?.kind,
    after?.mode,
    after?.hash ?? after?.target,
  ]);
  return sha256(JSON.stringify(facts));
}

/** Judged by the rules as they are now. */
export function differencesOf(draft: Draft, rules: readonly PathRule[]): Differences {
  const reasonToWithhold = withholding(draft, rules);
  const withheld: Withheld[] = [];
  const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);
  const applied = pairMoves(draft.layers.flatMap((layer) => differencesIn(layer, reasonToWithhold, withheld)).sort(byPath));
  const heldFolders = new Set(withheld.map((item) => item.path));
  const isWorthSaying = (file: string): boolean => {
    const git = gitPathOf(file);
    return !heldFolders.has(parentOf(file)) && !(git && isSampleHook(git));
  };
  return {
    applied,
    withheld: withheld.filter((item) => isWorthSaying(item.path)).sort(byPath),
    digest: digestOfDifferences(applied),
  };
}

/** Splits off what lies at or below the chosen paths, with the folders that it needs. */
export function chooseDifferences(
  all: readonly Difference[],
  chosenPaths: readonly string[],
): { chosen: Difference[]; rest: Difference[] } {
  const pathsOf = ({ path: file, movedFrom }: Difference): string[] => (movedFrom ? [file, movedFrom.path] : [file]);
  const lies = (difference: Difference, outer: string): boolean => pathsOf(difference).some((file) => isInside(outer, file));
  const idle = chosenPaths.find((outer) => !all.some((difference) => lies(difference, outer)));
  if (idle !== undefined)
    throw invalid("not_in_draft", `The draft changes nothing at ${idle}.`, "`skillmoat runs diff` lists its paths.");
  const named = new Set(all.filter((difference) => chosenPaths.some((outer) => lies(difference, outer))));
  const needed = new Set<string>();
  for (const { path: file, after } of named) if (after !== null) addAncestors(needed, file);
  const isChosen = (difference: Difference): boolean =>
    named.has(difference) || (needed.has(difference.path) && difference.before?.kind !== "folder");
  return { chosen: all.filter(isChosen), rest: all.filter((difference) => !isChosen(difference)) };
}
