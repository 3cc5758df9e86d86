// A commit is made of many files. Undoing some of them after the person has built on that commit would break the repository.

import fs from "node:fs";
import path from "node:path";
import { statOf } from "../../core/base/paths.js";
import { looksUnedited } from "./step.js";
import type { TreeStep } from "./tree-step.js";
import { isAsApplied } from "./undo-tree-step.js";

const OBJECT = /^(.*)[\\/]objects[\\/]([\da-f]{2}[\\/][\da-f]{38,62}|pack[\\/][^\\/]+)$/;
/** The files in which git refers to commits. If one changed, git may now depend on a commit of the run. */
const NAMING = /^(refs|logs|worktrees|reftable|packed-refs|index|[A-Z_]*HEAD)$/;
/** File times come from a coarser clock than `Date.now`. */
const CLOCK_SLACK_MS = 20;

export interface UsedRepository {
  gitDir: string;
  /** `all` if the person has built on the run's commit. `objects` if something else may refer to it. */
  keep: "all" | "objects";
}

function namingFiles(gitDir: string): string[] {
  const below = (file: string): string[] =>
    statOf(file, "link")?.isDirectory() ? fs.readdirSync(file).flatMap((name) => below(path.join(file, name))) : [file];
  const names = statOf(gitDir, "link")?.isDirectory() ? fs.readdirSync(gitDir) : [];
  return names.filter((name) => NAMING.test(name)).flatMap((name) => below(path.join(gitDir, name)));
}

/** The repositories to which these steps added objects, and which have been used since. */
export async function usedRepositories(steps: readonly TreeStep[], appliedAt: number): Promise<UsedRepository[]> {
  const gitDirs = new Set(steps.flatMap((step) => (step.op === "create" ? (OBJECT.exec(step.path)?.[1] ?? []) : [])));
  if (gitDirs.size === 0) return [];
  const written = new Map(steps.flatMap((step) => ("after" in step ? [[step.path, step] as const] : [])));
  const useOf = async (gitDir: string): Promise<UsedRepository[]> => {
    const isNew = written.get(path.join(gitDir, "HEAD"))?.op === "create";
    let isNamedElsewhere = false;
    for (const file of namingFiles(gitDir)) {
      const stats = statOf(file, "link");
      const step = written.get(file);
      if (stats === undefined) continue;
      if (step === undefined) {
        isNamedElsewhere ||= stats.mtimeMs > appliedAt - CLOCK_SLACK_MS;
        continue;
      }
      const isBack =
        step.op === "replace" && (looksUnedited(stats, step.before.stamp) || (await isAsApplied(file, stats, step.before)));
      // An empty file only reserved the name, and was left behind by a crash.
      if (!isBack && stats.size > 0 && !(await isAsApplied(file, stats, step.after))) return [{ gitDir, keep: "all" }];
    }
    return isNamedElsewhere ? [{ gitDir, keep: isNew ? "all" : "objects" }] : [];
  };
  return (await Promise.all([...gitDirs].map(useOf))).flat();
}
