// `git worktree add` in a draft. Its three pointer files are applied only if they link a new folder to its own repository.

import fs from "node:fs";
import path from "node:path";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Checkout } from "../../guard/sandbox/profile/git-config.js";
import { pointerIn } from "../../guard/sandbox/profile/git-config.js";
import type { ByPath, Difference } from "./draft.js";
import { parentOf } from "./draft.js";
import { gitPathOf } from "./git-guard.js";
import { isMoveOf } from "./moves.js";
import { realEntryAt } from "./walk.js";
import type { WithholdReason } from "./withheld.js";

export interface Worktree extends Checkout {
  pointers: string[];
}

/** Where a new pointer file points, if it is spelled as git writes it. A path such as `a/../b` could be redirected by a link `a`. */
function exactPointer(difference: Difference | undefined, prefix: string): string | undefined {
  if (difference?.before !== null || difference.after?.kind !== "file") return undefined;
  const folder = parentOf(difference.path);
  const target = pointerIn(difference.content, folder);
  if (target === undefined) return undefined;
  const forms = [target, path.relative(folder, target)].map((form) => `${prefix}${form}\n`);
  return forms.includes(fs.readFileSync(difference.content, "utf8")) ? target : undefined;
}

export function newWorktrees(all: ByPath, gitDirs: readonly string[]): Worktree[] {
  return [...all.values()].flatMap((link): Worktree[] => {
    if (!link.path.endsWith(`${path.sep}.git`)) return [];
    const folder = parentOf(link.path);
    const own = exactPointer(link, "gitdir: ");
    const git = own === undefined ? undefined : gitPathOf(own, gitDirs);
    if (own === undefined || git === undefined || !/^worktrees\/[^/]+$/.test(git.inside)) return [];
    const back = path.join(own, "gitdir");
    const common = path.join(own, "commondir");
    const isNew = all.get(folder)?.before === null && all.get(own)?.before === null;
    const pointsBack = exactPointer(all.get(back), "") === link.path && exactPointer(all.get(common), "") === git.gitDir;
    return isNew && pointsBack ? [{ folder, gitDir: git.gitDir, pointers: [link.path, back, common] }] : [];
  });
}

/** Whether this is a new worktree's pointer, or a checked-out hook or agent file that is identical in the main checkout. */
export async function isPartOfWorktree(
  difference: Difference,
  withholdReason: WithholdReason,
  worktrees: readonly Worktree[],
): Promise<boolean> {
  const { path: file, after } = difference;
  if (withholdReason.kind === "git") return worktrees.some(({ pointers }) => pointers.includes(file));
  const worktree = worktrees.find(({ folder }) => isInside(folder, withholdReason.owner ?? ""));
  if (worktree === undefined || withholdReason.kind === "new-config" || path.basename(worktree.gitDir) !== ".git") return false;
  if (after?.target !== undefined && !isInside(worktree.folder, path.resolve(parentOf(file), after.target))) return false;
  const main = parentOf(worktree.gitDir) + file.slice(worktree.folder.length);
  const before = realEntryAt(main);
  return (
    before !== null &&
    realPathOf(parentOf(main)) === parentOf(main) &&
    isMoveOf({ ...difference, path: main, before }, difference)
  );
}
