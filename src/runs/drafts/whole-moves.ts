// A moved folder may keep its hooks and agent files, since they then affect nothing that they didn't before.

import path from "node:path";
import { isInside } from "../../core/base/paths.js";
import { pointerIn } from "../../guard/sandbox/profile/git-config.js";
import { pacer } from "../changes/pacing.js";
import type { ByPath, Difference } from "./draft.js";
import { parentOf } from "./draft.js";
import { isMoveOf } from "./moves.js";
import type { NamedByGit } from "./named-by-git.js";
import type { WithholdReason, WithholdReasonsOf } from "./withheld.js";

interface Judged {
  all: ByPath;
  withholdReasons: ReadonlyMap<Difference, readonly WithholdReason[]>;
  withholdReasonsOf: WithholdReasonsOf;
  named: NamedByGit;
}

/** One side of a move: a folder that the draft removes or creates, with the differences at and below it. */
interface End {
  folder: string;
  content: Difference[];
}

/** Whether the draft removes this path, or leaves no folder where there was one. */
export function hasGone(all: ByPath, file: string | undefined): boolean {
  const { before, after } = all.get(file ?? "") ?? {};
  return after === null || (before?.kind === "folder" && after?.kind !== "folder");
}

function endsAmong(all: ByPath, folders: readonly string[]): End[] {
  const ends = new Map(folders.map((folder): [string, End] => [folder, { folder, content: [] }]));
  for (const difference of all.values())
    for (let step = difference.path; step !== ""; step = parentOf(step)) ends.get(step)?.content.push(difference);
  return [...ends.values()].sort((a, b) => a.folder.length - b.folder.length);
}

/** Whether a relative path to `file` still reaches it, or its moved copy, once its folder moves from `from` to `to`. */
function survivesMove(file: string, from: string, to: string): boolean {
  return isInside(from, file) || path.resolve(to, path.relative(from, file)) === file;
}

/** Whether a link or `.git` file still points to the same thing after the move. Otherwise it could lead to other hooks. */
function pointsAlike(source: Difference, target: Difference, from: string, to: string): boolean {
  const destinationFrom = ({ path: file }: Difference): string | undefined => {
    if (target.after?.target !== undefined) return path.resolve(parentOf(file), target.after.target);
    return path.basename(file).toLowerCase() === ".git" ? pointerIn(target.content, parentOf(file)) : undefined;
  };
  const before = destinationFrom(source);
  if (before === undefined) return true;
  const after = destinationFrom(target);
  return after === before || (isInside(from, before) && after === to + before.slice(from.length));
}

/** Whether every protected file at one end is identical at the other, and affects only the moved folder. */
async function isWholeMove({ all, withholdReasons, withholdReasonsOf, named }: Judged, from: End, to: End): Promise<boolean> {
  const staysWithin = (found: readonly WithholdReason[], folder: string): boolean =>
    found.every(({ owner }) => owner !== undefined && isInside(folder, owner));
  // Skip what can't be copied, such as a socket. It stays at the old path anyway.
  const isCopied = ({ before, after }: Difference): boolean => before?.kind !== "other" && after?.kind !== "other";
  for (const source of from.content.filter((each) => each.wholeMove === undefined && isCopied(each))) {
    const found = withholdReasons.get(source);
    const target = all.get(to.folder + source.path.slice(from.folder.length));
    if (found && !(staysWithin(found, from.folder) && (await isMoveOf(source, target)))) return false;
    const names = source.before?.kind === "folder" ? named.namedAt(source.path) : [];
    if (names.some((each) => each.isRelative && !survivesMove(each.path, from.folder, to.folder))) return false;
  }
  for (const target of to.content.filter(isCopied)) {
    const oldPath = from.folder + target.path.slice(to.folder.length);
    const found = withholdReasons.get(target) ?? [];
    // Check the old path too, since the paths that the moved config names are known only there.
    const isNamed = withholdReasonsOf({ ...target, path: oldPath }).some(({ kind }) => kind === "named");
    if (found.length === 0 && !isNamed) continue;
    const source = all.get(oldPath);
    if (source === undefined || !staysWithin(found, to.folder) || !(await isMoveOf(source, target))) return false;
    if (!pointsAlike(source, target, from.folder, to.folder)) return false;
  }
  return true;
}

async function findSource(judged: Judged, sources: readonly End[], to: End): Promise<End | undefined> {
  const isNamesake = ({ folder }: End): boolean => path.basename(folder) === path.basename(to.folder);
  const overlap = ({ folder }: End): number =>
    to.content.filter((target) => judged.all.has(folder + target.path.slice(to.folder.length))).length;
  for (const group of [sources.filter(isNamesake), sources.filter((source) => !isNamesake(source))]) {
    const ranked = group.map((from) => ({ from, rank: overlap(from) })).sort((a, b) => b.rank - a.rank);
    for (const { from } of ranked) if (await isWholeMove(judged, from, to)) return from;
  }
  return undefined;
}

/** Sets `wholeMove` and `twin`. The old folder must be gone and the new one new, so that no other folder gains or loses a hook. */
export async function markWholeMoves(judged: Judged): Promise<void> {
  const { all, withholdReasons } = judged;
  const owners = [...new Set([...withholdReasons.values()].flatMap((found) => found.flatMap(({ owner }) => owner ?? [])))];
  const gone = owners.filter((folder) => hasGone(all, folder));
  const made = owners.filter((folder) => all.get(folder)?.after?.kind === "folder" && all.get(folder)?.before?.kind !== "folder");
  if (gone.length === 0 || made.length === 0) return;
  const sources = endsAmong(all, gone);
  const isFree = ({ folder }: End): boolean => all.get(folder)?.wholeMove === undefined;
  const pace = pacer();
  for (const to of endsAmong(all, made)) {
    const from = isFree(to) ? await findSource(judged, sources.filter(isFree), to) : undefined;
    if (from === undefined) continue;
    for (const difference of [...from.content, ...to.content]) difference.wholeMove ??= to.folder;
    for (const source of from.content) {
      await pace();
      const target = all.get(to.folder + source.path.slice(from.folder.length));
      if (target === undefined || !(await isMoveOf(source, target))) continue;
      source.twin = target.path;
      target.twin = source.path;
    }
  }
}
