// Which of a draft's differences never reach the real folder, why, and where they are kept instead.

import fs from "node:fs";
import path from "node:path";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import { isInside, isMangled } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { AGENT_SETTINGS, agentFileOwner } from "../../guard/sandbox/profile/agent-files.js";
import { GIT_SETTINGS } from "../../guard/sandbox/profile/git-rules.js";
import { draftRules } from "../../guard/sandbox/profile/layout.js";
import { foldersBetween, type PathRule, pathRule, ruleAgainst, statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { loadSkills } from "../../skills/loading/load.js";
import { sizeOf } from "../changes/entry.js";
import { linkExclusively } from "../changes/transfer.js";
import type { Run } from "../records/records.js";
import { keptFolder } from "../records/run-folders.js";
import { type Difference, type Draft, gitDirsOf, type Layer, parentOf } from "./draft.js";
import { affectedFolder, gitPathOf, isGitData } from "./git-guard.js";
import type { NamedByGit } from "./named-by-git.js";

const GIT_FOLDER_MARKS = /^(config|config\.worktree|commondir|hooks|HEAD)$/i;

/** Every rule that holds in these layers. */
export async function rulesFor(context: Context, layers: readonly Layer[]): Promise<PathRule[]> {
  const { skills } = await loadSkills(context);
  const linked = skills
    .filter((skill) => skill.baseDir !== skill.path)
    .map(({ baseDir }) => pathRule(baseDir, "read-only", "a skill"));
  return [...protectedPaths(context), ...draftRules(layers), ...linked];
}

/** One reason to hold a difference back. */
export interface WithholdReason {
  reason: string;
  /** `fixed` applies whatever else the draft does. `named` is for a hook or an included file that git's config names. */
  kind: "fixed" | "agent" | "git" | "new-config" | "named";
  /** The folder that the file affects. The file may be moved or removed together with that folder. */
  owner?: string;
  /** An inner path, such as the git folder, whose removal also allows this file's removal. */
  part?: string;
}

export type WithholdReasonsOf = (difference: Difference) => WithholdReason[];

const belongsTo = (what: string): string => `it belongs to ${what}`;

/** If someone runs git in any folder that has both a HEAD and a config, git treats that folder as a repository. */
function bareRepositoryOf(file: string, exists: (file: string) => boolean): string | undefined {
  const parts = file.split(path.sep);
  const at = parts.findIndex((name, index) => {
    if (!GIT_FOLDER_MARKS.test(name)) return false;
    const beside = (other: string): boolean => exists([...parts.slice(0, index), other].join(path.sep));
    if (name.toUpperCase() !== "HEAD") return beside("HEAD");
    // A new config is withheld anyway, but adding a HEAD would activate one that already exists.
    return (
      index === parts.length - 1 &&
      ["config", "commondir", "hooks"].some((other) => statIfReachable(path.join(path.dirname(file), other)))
    );
  });
  return at < 0 ? undefined : parts.slice(0, at).join(path.sep);
}

/** Returns a function that names the protected thing that a difference's path would affect, if any. */
function ruleTest({ layers }: Draft, allRules: readonly PathRule[]): (difference: Difference) => string | undefined {
  const overlaps = (file: string): boolean =>
    layers.some(
      ({ folder }) => isInside(folder.toLowerCase(), file.toLowerCase()) || isInside(file.toLowerCase(), folder.toLowerCase()),
    );
  const rules = allRules.filter((rule) => overlaps(rule.path));
  const closed = allRules.filter((rule) => rule.effect !== "open" && (overlaps(rule.path) || overlaps(rule.named)));

  /** The folders and links on the way to a protected path. Replacing one with a link would redirect that path. */
  const onTheWay = new Map<string, string>();
  const links: [string, string][] = [];
  for (const { path: real, named, what } of closed) {
    for (const step of [real, named].flatMap((file) => [...foldersBetween(path.parse(file).root, file), file])) {
      if (!onTheWay.has(step) && named !== real && statIfReachable(step)?.isSymbolicLink()) links.push([step, what]);
      onTheWay.set(step, what);
    }
  }
  return ({ path: file, after }) => {
    const rule = ruleAgainst(rules, file, "write");
    if (rule) return rule.what;
    const holdingLink = links.find(([link]) => isInside(link, file));
    if (holdingLink) return holdingLink[1];
    return after !== null && after.kind !== "folder" ? onTheWay.get(file) : undefined;
  };
}

/** Returns a test that gives every reason for holding a difference back. */
export function withholdReasonFinder(draft: Draft, rules: readonly PathRule[], named: NamedByGit): WithholdReasonsOf {
  const { layers } = draft;
  const ruledBy = ruleTest(draft, rules);
  const gitDirs = gitDirsOf(draft);
  const exists = (file: string): boolean =>
    statIfReachable(file) !== undefined ||
    layers.some(({ folder, records }) => isInside(folder, file) && records.get(file.slice(folder.length))?.after);

  function gitGuard({ path: file, before, after }: Difference): WithholdReason | undefined {
    const reason = belongsTo(GIT_SETTINGS);
    const git = gitPathOf(file, gitDirs);
    if (git === undefined) {
      const owner = (after ?? before)?.kind === "folder" ? undefined : bareRepositoryOf(file, exists);
      return owner === undefined ? undefined : { reason, kind: "git", owner };
    }
    const withholdReason: WithholdReason = { reason, kind: "git", owner: parentOf(git.gitDir) };
    if (after === null || after.kind === "folder") {
      // Git removes its other files itself, as when a rebase ends.
      const part = git.inside === "" ? file : affectedFolder(git);
      return part !== undefined && before !== null && before.kind !== "folder" ? { ...withholdReason, part } : undefined;
    }
    // A `.git` file would send git to any other folder for its config.
    if (after.kind === "link" || git.inside === "") return withholdReason;
    if (git.inside === "config" && before === null && after.kind === "file") return { ...withholdReason, kind: "new-config" };
    return after.kind === "file" && !isGitData(git) ? withholdReason : undefined;
  }

  return (difference) => {
    const { path: file, before, after } = difference;
    const ruled = ruledBy(difference);
    if (ruled !== undefined) return [{ reason: belongsTo(ruled), kind: "fixed" }];
    const withholdReasons: WithholdReason[] = [];
    const owner = agentFileOwner(file, after?.kind === "link");
    if (owner !== undefined) withholdReasons.push({ reason: belongsTo(AGENT_SETTINGS), kind: "agent", owner });
    const git = gitGuard(difference);
    if (git !== undefined) withholdReasons.push(git);
    for (const repository of named.ownersOf(file, after !== null && after.kind !== "folder")) {
      const reason = belongsTo(GIT_SETTINGS);
      withholdReasons.push(repository === undefined ? { reason, kind: "fixed" } : { reason, kind: "named", owner: repository });
    }
    if (isMangled(file)) withholdReasons.push({ reason: "its name is not UTF-8", kind: "fixed" });
    else if (before?.kind === "other" || after?.kind === "other")
      withholdReasons.push({ reason: "it is not a file, link or folder that can be copied", kind: "fixed" });
    return withholdReasons;
  };
}

/** An applied draft is removed. Its withheld files are kept with the run, for the person to read and put in place themselves. */
export async function keepWithheld(context: Context, run: Run, held: readonly Difference[]): Promise<{ withheldIn?: string }> {
  const files = held.filter(({ path: file, after }) => after?.kind === "file" && !isMangled(file));
  if (files.length === 0) return {};
  const folder = path.join(keptFolder(context, run.id), "withheld");
  try {
    for (const { path: file, content, after } of files) {
      const copy = path.join(folder, file);
      fs.mkdirSync(path.dirname(copy), { recursive: true, mode: 0o700 });
      await linkExclusively(content, copy, () => run.id);
      run.bytes = (run.bytes ?? 0) + sizeOf(after);
    }
    context.interaction.notice(`The files that were left out are in ${folder}.`);
  } catch (error) {
    // Don't throw: the apply is done, and must be recorded as done.
    if (errnoOf(error) === undefined) throw error;
    context.interaction.notice(`Not all of the files that were left out could be kept in ${folder}: ${messageOf(error)}`);
  }
  return { withheldIn: folder };
}
