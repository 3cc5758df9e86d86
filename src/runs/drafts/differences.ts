// What applying a draft would do, path by path.

import { sha256 } from "../../core/base/digest.js";
import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside } from "../../core/base/paths.js";
import type { Machine } from "../../core/config/machine.js";
import type { PathRule } from "../../guard/sandbox/profile/path-rules.js";
import type { ByPath, Difference, Draft, Layer } from "./draft.js";
import { gitDirsOf, parentOf } from "./draft.js";
import { gitPathOf, isSampleHook, withPlainConfig } from "./git-guard.js";
import { keptSources, pairMoves } from "./moves.js";
import { namedByGit } from "./named-by-git.js";
import { hasGone, markWholeMoves } from "./whole-moves.js";
import type { WithholdReason } from "./withheld.js";
import { withholdReasonFinder } from "./withheld.js";
import { isPartOfWorktree, newWorktrees } from "./worktrees.js";

export interface Withheld {
  path: string;
  reason: string;
}

export interface Differences {
  /** In order of path, so a folder comes before its content. */
  applied: Difference[];
  withheld: Withheld[];
  /** The differences behind `withheld`, one by one. */
  held: Difference[];
  /** Identifies exactly this content. */
  digest: string;
}

export function addAncestors(ancestors: Set<string>, file: string): void {
  for (let folder = parentOf(file); folder !== "" && !ancestors.has(folder); folder = parentOf(folder)) ancestors.add(folder);
}

/**
 * Whether a difference is just a parent of one of the layer's `only` inputs. Those are ignored, except for a new folder that
 * holds a changed input.
 */
function isOnlyOnTheWay({ only }: Layer, { path: file, before, after }: Difference, filled: ReadonlySet<string>): boolean {
  if (only === undefined || only.some((input) => isInside(input, file))) return false;
  return before !== null || after?.kind !== "folder" || !filled.has(file);
}

function differencesIn(layer: Layer): Difference[] {
  const differences: Difference[] = [];
  const filled = new Set<string>();
  for (const [below, record] of layer.records) {
    if (record.same) continue;
    const file = layer.folder + below;
    differences.push({ ...record, path: file, content: layer.files + below });
    if (layer.only?.some((input) => isInside(input, file))) addAncestors(filled, file);
  }
  return differences.filter((difference) => !isOnlyOnTheWay(layer, difference, filled));
}

/**
 * The reasons to withhold each difference. `inForce` leaves out those that don't count because the file's whole folder is moved or
 * removed, or because it is part of a new worktree.
 */
async function withholdReasonsInForce(
  draft: Draft,
  all: ByPath,
  rules: readonly PathRule[],
  machine: Machine,
): Promise<{ withholdReasons: Map<Difference, WithholdReason[]>; inForce: Map<Difference, WithholdReason[]> }> {
  const named = namedByGit(draft, machine);
  const worktrees = newWorktrees(all, gitDirsOf(draft));
  for (const worktree of worktrees) named.add(worktree);
  // The user's own config may name a hook folder in every repository, a new one included.
  for (const { path: file, before, after } of all.values())
    if (before === null && after?.kind === "folder" && gitPathOf(file)?.inside === "")
      named.add({ folder: parentOf(file), gitDir: file });
  const withholdReasonsOf = withholdReasonFinder(draft, rules, named);
  const withholdReasons = new Map<Difference, WithholdReason[]>();
  for (const difference of all.values()) {
    const found = withholdReasonsOf(difference);
    if (found.length > 0) withholdReasons.set(difference, found);
  }
  await markWholeMoves({ all, withholdReasons, withholdReasonsOf, named });

  const inForce = new Map<Difference, WithholdReason[]>();
  for (const [difference, found] of withholdReasons) {
    const remaining: WithholdReason[] = [];
    for (const withholdReason of found) {
      const movesAlong = withholdReason.kind !== "fixed" && difference.wholeMove !== undefined;
      const goesAlong = difference.after === null && (hasGone(all, withholdReason.owner) || hasGone(all, withholdReason.part));
      if (!movesAlong && !goesAlong && !(await isPartOfWorktree(difference, withholdReason, worktrees)))
        remaining.push(withholdReason);
    }
    if (remaining.length > 0) inForce.set(difference, remaining);
  }
  return { withholdReasons, inForce };
}

/** The folders that can't be removed, because a real file in them stays. */
function occupiedFolders({ layers }: Draft, held: Iterable<Difference>): Set<string> {
  const occupied = new Set<string>();
  for (const { folder, records } of layers)
    for (const [below, { same, after }] of records) if (same && after === null) addAncestors(occupied, folder + below);
  for (const { path: file, before } of held) if (before !== null) addAncestors(occupied, file);
  return occupied;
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

/** Uses the current protection rules, which may differ from those in force when the commands ran. */
export async function differencesOf(draft: Draft, rules: readonly PathRule[], machine: Machine): Promise<Differences> {
  const sorted = draft.layers.flatMap(differencesIn).sort((a, b) => (a.path < b.path ? -1 : 1));
  const all = new Map(sorted.map((difference) => [difference.path, difference]));
  const { withholdReasons, inForce } = await withholdReasonsInForce(draft, all, rules, machine);
  const reasons = new Map<Difference, string>();
  const plainConfigs = new Map<Difference, Difference>();
  for (const [difference, found] of inForce) {
    const withholdReason = found.find(({ kind }) => kind !== "new-config");
    if (withholdReason !== undefined) {
      reasons.set(difference, withholdReason.reason);
      continue;
    }
    const { plain, dropped } = withPlainConfig(difference, draft.dir);
    plainConfigs.set(difference, plain);
    if (dropped.length > 0) reasons.set(difference, `a plain one takes its place, without ${dropped.slice(0, 10).join(", ")}`);
  }

  // Repeat until stable: a move's source that is kept also keeps its folder, which may in turn block another moved file.
  let occupied = new Set<string>();
  for (let count = -1; count !== reasons.size; ) {
    count = reasons.size;
    for (const [source, reason] of await keptSources(all, withholdReasons, reasons)) reasons.set(source, reason);
    occupied = occupiedFolders(draft, reasons.keys());
    for (const folder of occupied) {
      const difference = all.get(folder);
      if (difference?.after && difference.after.kind !== "folder" && !reasons.has(difference))
        reasons.set(difference, "the folder that it would replace holds something that stays");
    }
  }

  const passes = (difference: Difference): boolean =>
    !reasons.has(difference) && (difference.after !== null || !occupied.has(difference.path));
  const passing: Difference[] = [];
  for (const difference of sorted) {
    const plainConfig = plainConfigs.get(difference);
    if (plainConfig !== undefined) passing.push(plainConfig);
    else if (passes(difference)) passing.push(difference);
  }
  const applied = await pairMoves(passing);
  // Sample hooks are withheld too, but every new repository has them, so they are not reported.
  const held = sorted.filter((difference) => {
    if (!reasons.has(difference)) return false;
    const git = gitPathOf(difference.path);
    return git === undefined || !isSampleHook(git);
  });
  const heldPaths = new Set(held.map((difference) => difference.path));
  const withheld = held
    .filter((difference) => !heldPaths.has(parentOf(difference.path)))
    .map((difference) => ({ path: difference.path, reason: reasons.get(difference) ?? "" }));
  return { applied, withheld, held, digest: digestOfDifferences(applied) };
}

/** The paths of the differences, and all their parent folders. */
export function touchedPaths(differences: readonly Difference[]): Set<string> {
  const files = differences.flatMap(({ path: file, movedFrom }) => (movedFrom ? [file, movedFrom.path] : [file]));
  const touched = new Set<string>();
  for (const file of files) addAncestors(touched, file);
  for (const file of files) touched.add(file);
  return touched;
}

/** Splits off what lies at or below the chosen paths, with the folders that it needs. */
export function chooseDifferences(
  all: readonly Difference[],
  chosenPaths: readonly string[],
): { chosen: Difference[]; rest: Difference[] } {
  const touched = touchedPaths(all);
  const unchanged = chosenPaths.find((outer) => !touched.has(outer));
  if (unchanged !== undefined)
    throw invalid("not_in_draft", msg`The draft changes nothing at ${unchanged}.`, "`skillmoat runs diff` lists its paths.");
  const wanted = new Set(chosenPaths);
  const isWanted = (difference: Difference): boolean => [...touchedPaths([difference])].some((file) => wanted.has(file));
  const named = new Set(all.filter(isWanted));
  // A moved repository is applied whole, since half of it would be useless in either place.
  const wholeMoves = new Set([...named].flatMap(({ wholeMove }) => wholeMove ?? []));
  const isInWholeMove = (difference?: Difference): boolean => wholeMoves.has(difference?.wholeMove ?? "");
  for (const difference of all) if (isInWholeMove(difference) || isInWholeMove(difference.movedFrom)) named.add(difference);
  const needed = new Set<string>();
  for (const { path: file, after } of named) if (after !== null) addAncestors(needed, file);
  const isChosen = (difference: Difference): boolean =>
    named.has(difference) || (needed.has(difference.path) && difference.before?.kind !== "folder");
  return { chosen: all.filter(isChosen), rest: all.filter((difference) => !isChosen(difference)) };
}
