import path from "node:path";
import { pathsNamedByGit } from "./git-config.js";
import { type PathRule, pathRule, statIfReachable } from "./path-rules.js";

export const GIT_SETTINGS = "git's hooks and config";

/** Keeps a writable folder from gaining anything that git would later run outside the sandbox. Commits still work. */
export function gitRules(folder: string, whenMissing: "reserve" | "ignore", nested = ["modules", "worktrees"]): PathRule[] {
  const git = path.join(folder, ".git");
  if (statIfReachable(path.join(git, "HEAD")) === undefined) {
    return whenMissing === "reserve" || statIfReachable(git) ? [pathRule(git, "read-only", GIT_SETTINGS, true)] : [];
  }
  const named = pathsNamedByGit({ folder, gitDir: git }).map((each) =>
    pathRule(each.path, "read-only", GIT_SETTINGS, each.isFolder),
  );
  return [
    ...named,
    ...gitDirRules(
      git,
      nested.filter((name) => statIfReachable(path.join(git, name))),
    ),
  ];
}

/** Protects the hooks and config of a git folder. `nested` names its subfolders that hold more configs and hooks. */
export function gitDirRules(git: string, nested: readonly string[] = []): PathRule[] {
  // `commondir` redirects git to another folder's config.
  const files = ["config", "config.worktree", "commondir", ...nested];
  return [
    pathRule(path.join(git, "hooks"), "read-only", GIT_SETTINGS, true),
    ...files.map((name) => pathRule(path.join(git, name), "read-only", GIT_SETTINGS)),
  ];
}
