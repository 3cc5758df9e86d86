// Summarises a repository's changes as commits and refs. It reads the new objects, since a reflog line could be forged.

import fs from "node:fs";
import path from "node:path";
import { constants, inflateSync } from "node:zlib";
import { statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import type { Difference } from "./draft.js";
import { gitPathOf } from "./git-guard.js";

export interface GitSummary {
  /** The repository's own folder. */
  path: string;
  isNew: boolean;
  /** Oldest first. Commits inside a pack are not listed. */
  commits: { id: string; author: string; subject: string }[];
  /** Branches, tags and other references. `at` is the commit that the reference points to after the apply. */
  refs: { name: string; change: "added" | "moved" | "deleted"; at: string | null }[];
  /** The branch or commit that is checked out afterwards, where that changes. */
  head: string | null;
  packs: number;
  /** Stored objects that are deleted or rewritten. History may go with them. */
  lostObjects: number;
}

const LOOSE_OBJECT = /^objects\/([\da-f]{2})\/([\da-f]{38,62})$/;
const HEAD_BYTES = 2048;
const MAX_REFS_BYTES = 16 * 1024 * 1024;
const MAX_SUBJECT_LENGTH = 200;

/** The start of a regular file. */
function startOf(file: string, length: number): Buffer {
  const stats = statIfReachable(file);
  if (!stats?.isFile()) return Buffer.alloc(0);
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW);
  try {
    const bytes = Buffer.alloc(Math.min(length, stats.size));
    return bytes.subarray(0, fs.readSync(descriptor, bytes));
  } finally {
    fs.closeSync(descriptor);
  }
}

function commitIn(file: string): { author: string; subject: string; time: number } | undefined {
  let text: string;
  try {
    text = inflateSync(startOf(file, HEAD_BYTES), { finishFlush: constants.Z_SYNC_FLUSH }).toString("utf8");
  } catch {
    return undefined;
  }
  if (!text.startsWith("commit ")) return undefined;
  const subject = /\n\n(.*)/.exec(text)?.[1] ?? "";
  const author = /^author (.*>)/m.exec(text)?.[1] ?? "";
  return {
    author: author.slice(0, MAX_SUBJECT_LENGTH),
    subject: subject.slice(0, MAX_SUBJECT_LENGTH),
    time: Number(/^committer .*> (\d+)/m.exec(text)?.[1] ?? 0),
  };
}

function packedRefs(file: string): Map<string, string> {
  const lines = startOf(file, MAX_REFS_BYTES)
    .toString("utf8")
    .matchAll(/^([\da-f]{40,64}) (.+)$/gm);
  return new Map([...lines].map(([, id = "", name = ""]) => [name, id]));
}

function changedRefs(gitDir: string, files: ReadonlyMap<string, Difference>): GitSummary["refs"] {
  const packing = files.get("packed-refs");
  const packedBefore = packedRefs(path.join(gitDir, "packed-refs"));
  const packedAfter = packing ? packedRefs(packing.content) : packedBefore;
  const loose = [...files.keys()].filter((name) => name.startsWith("refs/"));
  const packed = packing ? [...packedBefore.keys(), ...packedAfter.keys()] : [];
  const names = new Set([...loose, ...packed]);
  const idIn = (file: string): string => startOf(file, HEAD_BYTES).toString("utf8").trim();
  return [...names].sort().flatMap((name): GitSummary["refs"] => {
    // The draft controls the names in packed-refs, so don't let one lead to a real file outside refs/.
    const real = name.split("/").includes("..") || !name.startsWith("refs/") ? "" : idIn(path.join(gitDir, name));
    const drafted = files.get(name);
    const before = real || packedBefore.get(name);
    const after = (drafted ? idIn(drafted.content) : real) || packedAfter.get(name);
    if (before === after) return [];
    const short = name.replace(/^refs\/(heads\/)?/, "");
    if (after === undefined) return [{ name: short, change: "deleted", at: null }];
    return [{ name: short, change: before === undefined ? "added" : "moved", at: after.slice(0, 7) }];
  });
}

function summarise(gitDir: string, files: ReadonlyMap<string, Difference>): GitSummary {
  const commits = [...files].flatMap(([inside, { before, content }]) => {
    const [, head, tail] = LOOSE_OBJECT.exec(inside) ?? [];
    const commit = head !== undefined && before === null ? commitIn(content) : undefined;
    return commit ? [{ id: `${head}${tail}`.slice(0, 7), ...commit }] : [];
  });
  // A new worktree's HEAD changes no checkout that exists.
  const isCheckout = (inside: string, { before }: Difference): boolean =>
    inside === "HEAD" || (before !== null && /^worktrees\/[^/]+\/HEAD$/.test(inside));
  const head = [...files].find(([inside, difference]) => difference.after !== null && isCheckout(inside, difference))?.[1];
  const objects = [...files].filter(([inside]) => LOOSE_OBJECT.test(inside) || /^objects\/pack\/.*\.pack$/.test(inside));
  return {
    path: gitDir,
    isNew: statIfReachable(gitDir) === undefined,
    commits: commits.sort((a, b) => a.time - b.time).map(({ time: _time, ...commit }) => commit),
    refs: changedRefs(gitDir, files),
    head: head
      ? startOf(head.content, MAX_SUBJECT_LENGTH)
          .toString("utf8")
          .trim()
          .replace(/^ref: refs\/heads\//, "")
      : null,
    packs: objects.filter(([inside, { before }]) => before === null && inside.endsWith(".pack")).length,
    lostObjects: objects.filter(([, { before, after }]) => before !== null && before.hash !== (after?.hash ?? "")).length,
  };
}

export function gitSummaries(differences: readonly Difference[], gitDirs: readonly string[]): GitSummary[] {
  const repositories = new Map<string, Map<string, Difference>>();
  for (const difference of differences) {
    const git = difference.twin === undefined ? gitPathOf(difference.path, gitDirs) : undefined;
    if (git === undefined || git.inside === "" || (difference.after ?? difference.before)?.kind === "folder") continue;
    repositories.set(git.gitDir, (repositories.get(git.gitDir) ?? new Map<string, Difference>()).set(git.inside, difference));
  }
  return [...repositories].map(([gitDir, files]) => summarise(gitDir, files));
}
