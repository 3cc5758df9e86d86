// Finds the files that git runs as hooks or reads as config, and that may lie outside a repository's git folder.

import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../../core/base/errors.js";
import { realPathOf, resolveUserPath } from "../../../core/base/paths.js";
import { readBytes } from "../../../core/base/read-file.js";
import type { Machine } from "../../../core/config/machine.js";
import { pathRule, statIfReachable } from "./path-rules.js";

const MAX_CONFIG_BYTES = 16 * 1024 * 1024;
const MAX_POINTER_BYTES = 8192;
/** Git's own limit. */
const MAX_INCLUDE_DEPTH = 10;
const HEADING = /^\s*\[([\w.-]+)(?:\s+"(?:\\.|[^"\\])*")?\]/;
const SETTING = /^\s*(path|hookspath)\s*=((?:"(?:\\.|[^"\\])*"|\\.|[^"\\#;])*)/i;

export interface Checkout {
  /** The working tree, which is where hooks run. */
  folder: string;
  gitDir: string;
}

export interface NamedPath {
  path: string;
  isFolder: boolean;
  /** Whether the path is relative to the repository, so that moving the repository changes which file it names. */
  isRelative: boolean;
}

/** An unreadable file is skipped, since this user's git can't read it either. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error) === "EACCES") return undefined;
    throw error;
  }
}

/** Where a `.git`, `gitdir` or `commondir` file points. */
export function pointerIn(file: string, baseDir: string): string | undefined {
  const stats = statIfReachable(file);
  if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES) return undefined;
  return ifReadable(() => {
    const named = fs.readFileSync(file, "utf8").replace(/^gitdir:|\0/g, "");
    return realPathOf(path.resolve(baseDir, named.trim()));
  });
}

/** The `path` and `hooksPath` settings of a config file, as pairs such as `core.hookspath` and its value. */
function pathSettings(file: string): [name: string, value: string][] {
  if (!statIfReachable(file, "target")?.isFile()) return [];
  const text = ifReadable(() => readBytes(file, MAX_CONFIG_BYTES).toString("utf8")) ?? "";
  const settings: [string, string][] = [];
  let section = "";
  for (const line of text.replace(/\\\r?\n|\0/g, "").split("\n")) {
    const heading = HEADING.exec(line);
    section = heading?.[1] ?? section;
    const [, key, written = ""] = SETTING.exec(line.slice(heading?.[0].length ?? 0)) ?? [];
    const value = written.trim().replace(/\\(.)|"/g, "$1");
    if (value !== "") settings.push([`${section}.${key}`.toLowerCase(), value]);
  }
  return settings;
}

/** The targets of the hooks in a folder that are symlinks. */
function linkedHooks(folder: string): NamedPath[] {
  if (!statIfReachable(folder, "target")?.isDirectory()) return [];
  const links = (ifReadable(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []).filter((entry) =>
    entry.isSymbolicLink(),
  );
  return links.map(({ name }) => {
    const target = fs.readlinkSync(path.join(folder, name));
    const real = pathRule(folder, "open", "").path;
    return { path: path.resolve(real, target), isFolder: false, isRelative: !path.isAbsolute(target) };
  });
}

/** The configs that git's variables choose in place of the usual ones. */
function configsFromVariables({ env, cwd }: Machine): string[] {
  const inConfigHome = env.XDG_CONFIG_HOME && path.join(env.XDG_CONFIG_HOME, "git/config");
  const files = [env.GIT_CONFIG_SYSTEM, env.GIT_CONFIG_GLOBAL, inConfigHome];
  return files.flatMap((file) => (file ? [path.resolve(cwd, file)] : []));
}

function usualConfigs({ homeDir }: Machine): string[] {
  return ["/etc/gitconfig", path.join(homeDir, ".gitconfig"), path.join(homeDir, ".config/git/config")];
}

/**
 * Included configs, hook folders and linked hooks. With `machine`, the user's and the system's configs and paths with `~` count
 * too.
 */
export function pathsNamedByGit(checkout: Checkout | undefined, machine?: Machine): NamedPath[] {
  const homeDir = machine?.homeDir;
  const named: NamedPath[] = [];
  const read = (config: string, movesAlong: boolean, depth = 0): void => {
    for (const [name, value] of pathSettings(config)) {
      if (value.startsWith("~") && homeDir === undefined) continue;
      const isRelative = !value.startsWith("~") && !path.isAbsolute(value);
      if (name === "include.path" || name === "includeif.path") {
        const file = resolveUserPath(value, homeDir ?? "", path.dirname(config));
        if (named.some((earlier) => earlier.path === file)) continue;
        named.push({ path: file, isFolder: false, isRelative: isRelative && movesAlong });
        if (depth < MAX_INCLUDE_DEPTH) read(file, isRelative && movesAlong, depth + 1);
      } else if (name === "core.hookspath" && (checkout !== undefined || !isRelative)) {
        // Husky's `.husky/_` runs the scripts in the folder above it.
        const folder = resolveUserPath(value.replace(/\/_\/?$/, ""), homeDir ?? "", checkout?.folder ?? "");
        const hooks = linkedHooks(folder).map((hook) => ({ ...hook, isRelative: hook.isRelative && isRelative }));
        named.push({ path: folder, isFolder: true, isRelative }, ...hooks);
      }
    }
  };
  if (machine !== undefined) {
    const chosen = configsFromVariables(machine);
    for (const file of chosen) named.push({ path: file, isFolder: false, isRelative: false });
    // The usual ones count either way, since git may later run without those variables.
    for (const file of new Set([...usualConfigs(machine), ...chosen])) read(file, false);
  }
  if (checkout === undefined) return named;
  const { gitDir } = checkout;
  const common = pointerIn(path.join(gitDir, "commondir"), gitDir) ?? gitDir;
  const movesAlong = common.startsWith(checkout.folder + path.sep);
  read(path.join(common, "config"), movesAlong);
  read(path.join(gitDir, "config.worktree"), movesAlong);
  const hooks = linkedHooks(path.join(common, "hooks"));
  return [...named, ...hooks.map((hook) => ({ ...hook, isRelative: hook.isRelative && movesAlong }))];
}
