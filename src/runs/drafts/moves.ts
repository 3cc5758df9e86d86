// A draft records only deletions and additions. Moves are inferred from file contents.

import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../core/base/errors.js";
import { isInside } from "../../core/base/paths.js";
import { addToGroup } from "../../core/base/records.js";
import type { Entry } from "../changes/entry.js";
import { hashFile, sizeOf } from "../changes/entry.js";
import { mayBeGitIndex } from "../changes/git-index.js";
import { pacer } from "../changes/pacing.js";
import type { ByPath, Difference } from "./draft.js";
import { parentOf } from "./draft.js";
import { gitPathOf, isSampleHook } from "./git-guard.js";
import { hashBefore } from "./read-layer.js";
import type { WithholdReason } from "./withheld.js";

/** Whether the target has the source's content. A file that became executable doesn't count, since it could now be run. */
export async function isMoveOf({ path: file, before }: Difference, target: Difference | undefined): Promise<boolean> {
  const after = target?.after;
  if (!before || !after || before.kind !== after.kind || after.kind === "other") return false;
  if (after.kind !== "file") return before.target === after.target;
  const mayMatch = (sizeOf(before) === sizeOf(after) || mayBeGitIndex(file)) && (before.mode & 0o100) === (after.mode & 0o100);
  return mayMatch && (await hashBefore(file, before)) === after.hash;
}

/** Pairs deleted files with new ones of the same content: first within a moved folder, then by name, then any. */
export async function pairMoves(differences: Difference[]): Promise<Difference[]> {
  const plain = differences.filter(({ path: file, before, after }) => (before === null || after === null) && !gitPathOf(file));
  const added = plain.filter(({ after }) => after?.kind === "file");
  const sizes = new Set(added.map(({ after }) => sizeOf(after)));
  const deleted = plain.filter(({ before }) => before?.kind === "file" && sizes.has(sizeOf(before)));
  if (deleted.length === 0) return differences;
  const pace = pacer();
  for (const source of deleted) {
    await hashBefore(source.path, source.before as Entry);
    await pace();
  }
  const moved = new Set<Difference>();
  const emptyCount = [...added, ...deleted].filter(({ before, after }) => sizeOf(before ?? after) === 0).length;

  for (const by of ["twin", "name", "content"] as const) {
    const keyOf = ({ path: file, before, after, twin }: Difference): string => {
      const marks = { twin: after ? twin : file, name: path.basename(file), content: "" };
      return `${(before ?? after)?.hash}/${marks[by]}`;
    };
    const sources = new Map<string, Difference[]>();
    for (const source of deleted.toReversed()) {
      // All empty files are identical, so with several of them there is no telling which moved where.
      if (moved.has(source) || (by === "content" && sizeOf(source.before) === 0 && emptyCount > 2)) continue;
      addToGroup(sources, keyOf(source), source);
    }
    for (const target of added) {
      const source = target.movedFrom ? undefined : sources.get(keyOf(target))?.pop();
      if (source === undefined) continue;
      target.movedFrom = source;
      moved.add(source);
    }
  }
  return differences.filter((difference) => !moved.has(difference));
}

/** The sizes and hashes of the files at or below a path, whatever bytes their names hold. */
async function contentAt(file: Buffer): Promise<[size: number, hash: string][]> {
  try {
    const stats = fs.lstatSync(file);
    if (stats.isFile()) return [[stats.size, await hashFile(file)]];
    if (!stats.isDirectory()) return [];
    const found: [number, string][] = [];
    for (const name of fs.readdirSync(file, "buffer")) {
      const child = Buffer.concat([file, Buffer.from(path.sep), name]);
      found.push(...(await contentAt(child)));
    }
    return found;
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return [];
  }
}

/**
 * The files that a withheld difference would have written. A name that is not UTF-8 has no recorded hash, so its files are read.
 */
async function contentOf({ after, content }: Difference): Promise<[size: number, hash: string][]> {
  if (after?.kind !== "other") return after?.hash === undefined ? [] : [[sizeOf(after), after.hash]];
  const folder = Buffer.from(parentOf(content) + path.sep);
  const names = fs.readdirSync(folder, "buffer").filter((name) => name.toString() === path.basename(content));
  return (await Promise.all(names.map((name) => contentAt(Buffer.concat([folder, name]))))).flat();
}

/** Every repository has these files, so they are no evidence of a move. */
function isBoilerplate(file: string): boolean {
  const git = gitPathOf(file);
  return git !== undefined && (isSampleHook(git) || /^(HEAD|description|info\/exclude)$/.test(git.inside));
}

/** Whether any file removed from the folder `from` reappears at the same path below `to`. */
async function sharesContent(all: ByPath, removed: readonly Difference[], from: string, to: string): Promise<boolean> {
  for (const source of removed)
    if (isInside(from, source.path) && (await isMoveOf(source, all.get(to + source.path.slice(from.length))))) return true;
  return false;
}

/** The removals that must not happen, because the file was moved to a withheld path. Returns the reason for each. */
export async function keptSources(
  all: ByPath,
  withholdReasons: ReadonlyMap<Difference, readonly WithholdReason[]>,
  held: ReadonlyMap<Difference, string>,
): Promise<Map<Difference, string>> {
  const kept = new Map<Difference, string>();
  const isLeaf = (entry: Entry | null): boolean => entry !== null && entry.kind !== "folder";
  const targets = [...held.keys()].filter(({ path: file, after }) => isLeaf(after) && !isBoilerplate(file));
  if (targets.length === 0) return kept;
  const isFree = (difference: Difference): boolean => !held.has(difference) && difference.twin === undefined;
  const removed = [...all.values()].filter(
    (each) => isLeaf(each.before) && each.after?.kind !== each.before?.kind && isFree(each) && !isBoilerplate(each.path),
  );
  if (removed.length === 0) return kept;

  const sizes = new Set<number>();
  const byContent = new Map<string | undefined, Difference>();
  const byName = new Map<string, Difference[]>();
  for (const target of targets) {
    for (const [size, hash] of await contentOf(target)) {
      sizes.add(size);
      if (size > 0) byContent.set(hash, target);
    }
    if (target.after?.target !== undefined) byContent.set(target.after.target, target);
    addToGroup(byName, path.basename(target.path), target);
  }
  const ownerOf = (difference: Difference): string | undefined => withholdReasons.get(difference)?.[0]?.owner;

  /** A file that was moved and then edited is known only by its name. */
  async function namesakeOf(source: Difference): Promise<Difference | undefined> {
    const name = path.basename(source.path);
    const from = ownerOf(source);
    for (const target of byName.get(name) ?? []) {
      if (from === undefined)
        return removed.some((other) => other !== source && other.path.endsWith(path.sep + name)) ? undefined : target;
      if (await sharesContent(all, removed, from, ownerOf(target) ?? parentOf(target.path))) return target;
    }
    return undefined;
  }

  /** Each path that must stay, with the withheld path that it moved to. A repository stays whole, since half would be useless. */
  const staying = new Map<string, string>();
  for (const source of removed) {
    const before = source.before as Entry;
    const content = before.target ?? (sizes.has(sizeOf(before)) ? await hashBefore(source.path, before) : undefined);
    const target = byContent.get(content) ?? (await namesakeOf(source));
    if (target === undefined) continue;
    const wholes = [ownerOf(source), gitPathOf(source.path)?.gitDir];
    const whole = wholes.find((folder) => folder !== undefined && all.has(folder) && all.get(folder)?.after?.kind !== "folder");
    staying.set(whole ?? source.path, target.path);
  }
  if (staying.size === 0) return kept;
  for (const difference of all.values()) {
    for (let step = difference.path; step !== "" && isFree(difference); step = parentOf(step)) {
      if (staying.has(step))
        kept.set(difference, `it stays where it is, since ${staying.get(step)} is withheld at its new place`);
    }
  }
  return kept;
}
