import path from "node:path";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { pathRule, ruleAgainst } from "../../guard/sandbox/profile/path-rules.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { recentSkills } from "../../skills/loading/watched.js";
import type { RunError } from "../records/result.js";

/** Decides which files a run may change. */
export interface WriteScope {
  /** Resolves every link in the path except in its last part, which a step never follows. */
  locate(named: string): string;
  /** Why a step may not touch this located path, if it may not. */
  objection(file: string): RunError | undefined;
}

const IN_GIT_FOLDER = /[\\/]\.git([\\/]|$)/i;
const NEEDS_NORMALISING = /\/\.{0,2}(\/|$)/;

export async function writeScopeOf(context: Context, roots: readonly string[]): Promise<WriteScope> {
  const linked = (await recentSkills(context)).filter((skill) => skill.baseDir !== skill.path);
  const rules = [...protectedPaths(context), ...linked.map(({ baseDir }) => pathRule(baseDir, "read-only", "a skill"))].filter(
    (rule) =>
      roots.some(
        (root) => isInside(root.toLowerCase(), rule.path.toLowerCase()) || isInside(rule.path.toLowerCase(), root.toLowerCase()),
      ),
  );
  const realFolders = new Map<string, string>();
  const openFolders = new Map<string, boolean>();

  function objection(file: string): RunError | undefined {
    if (!roots.some((root) => isInside(root, file))) {
      return { file, reason: "outside_inputs", message: `${file} is outside the skill's path inputs.` };
    }
    const what = IN_GIT_FOLDER.test(file) ? "a git repository's own files" : ruleAgainst(rules, file, "write")?.what;
    return what
      ? { file, reason: "protected_path", message: `${file} belongs to ${what}, which no plan may change.` }
      : undefined;
  }

  /** If a folder is allowed and no rule applies below it, its files need only be checked for git's names. */
  function isOpen(folder: string): boolean {
    const known =
      openFolders.get(folder) ??
      (!objection(folder) && !rules.some((rule) => isInside(folder.toLowerCase(), rule.path.toLowerCase())));
    openFolders.set(folder, known);
    return known;
  }

  return {
    locate(named) {
      const isPlain = path.sep === "/" && named[0] === "/" && !NEEDS_NORMALISING.test(named);
      const file = isPlain ? named : path.resolve(roots[0] ?? path.sep, named);
      const cut = file.lastIndexOf(path.sep);
      const folder = file.slice(0, cut + 1);
      if (!realFolders.has(folder)) realFolders.set(folder, path.join(realPathOf(folder), path.sep));
      const real = realFolders.get(folder);
      return real === folder ? file : real + file.slice(cut + 1);
    },
    objection(file) {
      const cut = file.lastIndexOf(path.sep);
      return file[cut + 1] !== "." && isOpen(file.slice(0, cut)) ? undefined : objection(file);
    },
  };
}
