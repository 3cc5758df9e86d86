// Which real folders a draft may be made of.

import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { AGENT_SETTINGS, isAgentFile } from "../../guard/sandbox/profile/agent-files.js";
import { pointerIn } from "../../guard/sandbox/profile/git-config.js";
import { GIT_SETTINGS } from "../../guard/sandbox/profile/git-rules.js";
import { SYSTEM_FOLDERS } from "../../guard/sandbox/profile/machine-programs.js";
import type { PathRule } from "../../guard/sandbox/profile/path-rules.js";
import { ruleAgainst, statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { gitPathOf } from "./git-guard.js";

export const MAX_FOLDERS = 32;
const SYSTEM = /^\/(proc|sys|boot|etc|private\/etc|dev(?!\/shm\/)|run(?!\/media\/))(\/|$)/;

/** The protected thing that this real folder belongs to, if any. No draft is made of such a folder. */
export function objectionTo(folder: string, rules: readonly PathRule[]): string | undefined {
  if (SYSTEM.test(folder) || SYSTEM_FOLDERS.some((system) => isInside(folder, system))) return "the system";
  if (gitPathOf(folder)) return GIT_SETTINGS;
  return ruleAgainst(rules, folder, "write")?.what ?? (isAgentFile(folder, false) ? AGENT_SETTINGS : undefined);
}

export function isRealFolder(folder: string): boolean {
  return statIfReachable(folder)?.isDirectory() === true && realPathOf(folder) === folder;
}

/** The real paths of folders that a caller named. */
export function resolveFolders(context: Context, named: readonly string[]): string[] {
  const rules = protectedPaths(context);
  const folders = named.map((text) => {
    const folder = realPathOf(callerPath(context, text));
    const what = objectionTo(folder, rules);
    if (what !== undefined) {
      throw refusal(
        "protected_path",
        msg`${folder} belongs to ${what}, of which no draft is made.`,
        "Name a folder of your own files.",
      );
    }
    if (isRealFolder(folder)) return folder;
    const fix = statOf(folder)
      ? "Name the folder that holds it."
      : "Check the path, or name the folder in which it is to be made.";
    throw invalid("folder_not_found", msg`${folder} is not a folder.`, fix);
  });
  return [...new Set(folders)];
}

export function outermost(folders: readonly string[]): string[] {
  return [...new Set(folders)].filter((inner) => !folders.some((outer) => outer !== inner && isInside(outer, inner)));
}

/** The repository that a linked worktree commits to. Any `.git` file can name a repository, so that one must point back to it. */
export function repositoryOfWorktree(folder: string): string | undefined {
  const own = pointerIn(path.join(folder, ".git"), folder);
  if (own === undefined || pointerIn(path.join(own, "gitdir"), own) !== path.join(folder, ".git")) return undefined;
  const common = path.dirname(path.dirname(own));
  const isRepository = path.basename(path.dirname(own)) === "worktrees" && statIfReachable(path.join(common, "objects"));
  return isRepository && !isInside(folder, common) ? common : undefined;
}
