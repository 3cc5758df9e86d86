// Which of a draft's differences never reach the real folder, and why.

import path from "node:path";
import { isInside } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { AGENT_SETTINGS, isAgentFile } from "../../guard/sandbox/profile/agent-files.js";
import { draftRules } from "../../guard/sandbox/profile/draft-shares.js";
import { GIT_SETTINGS } from "../../guard/sandbox/profile/git-rules.js";
import type { PathRule } from "../../guard/sandbox/profile/path-rules.js";
import { foldersBetween, pathRule, ruleAgainst, statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { loadSkills } from "../../skills/loading/load.js";
import type { Entry } from "../changes/entry.js";
import { isMangled } from "../changes/entry.js";
import type { Difference } from "./differences.js";
import type { Draft, Layer } from "./draft.js";
import { gitPathOf, isGitData } from "./git-guard.js";

const GIT_FOLDER_MARKS = /^(config|config\.worktree|commondir|hooks|HEAD)$/i;

/** Every rule that holds in these layers. */
export async function rulesFor(context: Context, layers: readonly Layer[]): Promise<PathRule[]> {
  const { skills } = await loadSkills(context);
  const linked = skills
    .filter((skill) => skill.baseDir !== skill.path)
    .map(({ baseDir }) => pathRule(baseDir, "read-only", "a skill"));
  return [...protectedPaths(context), ...draftRules(layers), ...linked];
}

/** Git also takes any folder with a HEAD beside a config for a repository, once someone runs it there. */
function makesBareRepository(file: string, exists: (file: string) => boolean): boolean {
  const parts = file.split(path.sep);
  return parts.some((name, index) => {
    if (!GIT_FOLDER_MARKS.test(name)) return false;
    const beside = (other: string): boolean => exists([...parts.slice(0, index), other].join(path.sep));
    if (name.toUpperCase() !== "HEAD") return beside("HEAD");
    // A new config is held back by itself, but one that is already real would come into force.
    return (
      index === parts.length - 1 &&
      ["config", "commondir", "hooks"].some((other) => statIfReachable(path.join(path.dirname(file), other)))
    );
  });
}

/** Returns a test that gives the reason for holding a difference back, if there is one. */
export function withholding({ layers }: Draft, allRules: readonly PathRule[]): (difference: Difference) => string | undefined {
  const overlaps = (file: string): boolean =>
    layers.some(
      ({ folder }) => isInside(folder.toLowerCase(), file.toLowerCase()) || isInside(file.toLowerCase(), folder.toLowerCase()),
    );
  const rules = allRules.filter((rule) => overlaps(rule.path));
  const closed = allRules.filter((rule) => rule.effect !== "open" && (overlaps(rule.path) || overlaps(rule.named)));
  const gitDirs = layers.filter((layer) => layer.isGitDir).map(({ folder }) => folder);
  const exists = (file: string): boolean =>
    statIfReachable(file) !== undefined ||
    layers.some(({ folder, records }) => isInside(folder, file) && records.get(file.slice(folder.length))?.after);

  /** The folders and links on the way to a protected path. A link in place of one would lead that path elsewhere. */
  const ways = new Map<string, string>();
  const links: [string, string][] = [];
  for (const { path: real, named, what } of closed) {
    for (const step of [real, named].flatMap((file) => [...foldersBetween(path.parse(file).root, file), file])) {
      if (!ways.has(step) && named !== real && statIfReachable(step)?.isSymbolicLink()) links.push([step, what]);
      ways.set(step, what);
    }
  }

  function gitProblem(file: string, before: Entry | null, after: Entry): boolean {
    const git = gitPathOf(file, gitDirs);
    if (git === undefined) return after.kind !== "folder" && makesBareRepository(file, exists);
    if (after.kind === "link") return true;
    // A `.git` file would send git to any other folder for its config.
    if (git.inside === "") return after.kind !== "folder";
    const isNewConfig = git.inside === "config" && before === null;
    return after.kind === "file" && !isNewConfig && !isGitData(git);
  }

  function protectedBy({ path: file, before, after }: Difference): string | undefined {
    const ruled = ruleAgainst(rules, file, "write")?.what ?? links.find(([link]) => isInside(link, file))?.[1];
    if (ruled !== undefined) return ruled;
    if (isAgentFile(file, after?.kind === "link")) return AGENT_SETTINGS;
    if (after === null) return undefined;
    if (after.kind !== "folder" && ways.has(file)) return ways.get(file);
    return gitProblem(file, before, after) ? GIT_SETTINGS : undefined;
  }

  return (difference) => {
    const { path: file, before, after } = difference;
    const what = protectedBy(difference);
    if (what !== undefined) return `it belongs to ${what}`;
    if (isMangled(file)) return "its name is not UTF-8";
    return before?.kind === "other" || after?.kind === "other"
      ? "it is not a file, link or folder that can be copied"
      : undefined;
  };
}
