import path from "node:path";
import { readTextIfPresent } from "../../../core/base/read-file.js";
import { type PathRule, pathRule, statIfReachable } from "./path-rules.js";

const MAX_CONFIG_BYTES = 1024 * 1024;
export const GIT_SETTINGS = "git's hooks and config";

/** Keeps a writable folder from gaining anything that git would later run on the host. Commits still work. */
export function gitRules(folder: string, whenMissing: "reserve" | "ignore"): PathRule[] {
  const git = path.join(folder, ".git");
  if (statIfReachable(path.join(git, "HEAD")) === undefined) {
    return whenMissing === "reserve" || statIfReachable(git) ? [pathRule(git, "read-only", GIT_SETTINGS, true)] : [];
  }
  const hooks = hooksPath(folder).map((named) => pathRule(named, "read-only", GIT_SETTINGS, true));
  return [
    ...hooks,
    ...gitDirRules(
      git,
      ["modules", "worktrees"].filter((name) => statIfReachable(path.join(git, name))),
    ),
  ];
}

/** The same for a repository's own folder. `nested` names the folders in it that hold more configs and hooks. */
export function gitDirRules(git: string, nested: readonly string[] = []): PathRule[] {
  // `commondir` redirects git to another folder's config.
  const files = ["config", "config.worktree", "commondir", ...nested];
  return [
    pathRule(path.join(git, "hooks"), "read-only", GIT_SETTINGS, true),
    ...files.map((name) => pathRule(path.join(git, name), "read-only", GIT_SETTINGS)),
  ];
}

/** `core.hooksPath`, as hook managers set it. Husky's `.husky/_` runs the scripts in the folder above it. */
function hooksPath(folder: string): string[] {
  const config = readTextIfPresent(path.join(folder, ".git", "config"), MAX_CONFIG_BYTES) ?? "";
  const value = /^[ \t]*hookspath[ \t]*=[ \t]*"?([^"\n#;]+)/im.exec(config)?.[1]?.trim();
  return value && !value.startsWith("~") ? [path.resolve(folder, value.replace(/\/_$/, ""))] : [];
}
