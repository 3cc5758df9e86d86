// The folders on PATH where people install their own programs, and what those programs need beside them.

import fs from "node:fs";
import path from "node:path";
import { type Env, isExecutableFile } from "../../../core/base/find-program.js";
import { readTextIfPresent } from "../../../core/base/read-file.js";

const MAX_LINKS = 64;
const MAX_CONFIG_BYTES = 1024 * 1024;
/** Below ~/.local: what `pip --user`, `npm --prefix`, pipx and `uv tool` install. */
const LOCAL_PARTS = [
  "lib",
  "share/pipx/venvs",
  "share/pipx/shared",
  "pipx/venvs",
  "pipx/shared",
  "share/uv/tools",
  "share/uv/python",
];

export interface ProgramSet {
  /** Folders to mount whole, if they exist. */
  folders: string[];
  /** Links whose targets are to be shown. */
  links: string[];
  env: Record<string, string>;
}

/** What the programs in a PATH folder need. `folder` is a real path. Undefined if it is of no known kind. */
export function programSetOf(folder: string, env: Env, homeDir: string): ProgramSet | undefined {
  const prefix = path.dirname(folder);
  const isFolder = (named: string): boolean => fs.existsSync(named) && fs.realpathSync.native(named) === folder;
  if (isFolder(path.join(homeDir, ".local/bin"))) {
    const local = path.join(homeDir, ".local");
    const folders = [folder, ...LOCAL_PARTS.map((part) => path.join(local, part))];
    return { folders, links: linksIn(folder), env: fs.existsSync(path.join(local, "lib")) ? { PYTHONUSERBASE: local } : {} };
  }
  // The rest of cargo's folder holds its tokens.
  if (isFolder(path.join(env.CARGO_HOME || path.join(homeDir, ".cargo"), "bin"))) {
    const rustup = env.RUSTUP_HOME || path.join(homeDir, ".rustup");
    const found = fs.existsSync(rustup) ? { RUSTUP_HOME: fs.realpathSync.native(rustup) } : undefined;
    return { folders: [folder, path.join(prefix, "registry"), rustup], links: [], env: found ?? {} };
  }
  // `mise activate` puts an installed version's own folder on PATH, in place of the shims.
  const data = /^(.+?)\/(?:shims$|installs\/[^/]+\/[^/]+)/.exec(folder)?.[1];
  if (data === undefined || !fs.existsSync(path.join(data, "installs"))) return undefined;
  const parts = (...names: string[]): string[] => names.map((name) => path.join(data, name));
  const isMise = path.basename(data) === "mise" || data === env.MISE_DATA_DIR;
  if (isMise) {
    // A project's mise.toml can do nothing here that a command can't, so it needs no trust.
    const variables = { MISE_DATA_DIR: data, MISE_OFFLINE: "1", MISE_TRUSTED_CONFIG_PATHS: "/" };
    return {
      folders: parts("installs", "shims", "plugins"),
      links: linksIn(path.join(data, "shims")).slice(0, 1),
      env: variables,
    };
  }
  if (!fs.existsSync(path.join(data, "plugins"))) return undefined;
  return { folders: parts("installs", "shims", "plugins", "bin", "lib", "version.txt"), links: [], env: { ASDF_DATA_DIR: data } };
}

function linksIn(folder: string): string[] {
  const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  const links = entries.filter((entry) => entry.isSymbolicLink()).map((entry) => path.join(folder, entry.name));
  return links.filter(isExecutableFile).slice(0, MAX_LINKS);
}

/** A config with only the tool versions from mise's global one. Other parts of that file, such as `[env]`, may hold secrets. */
export function miseVersions(env: Env, homeDir: string): string {
  const folder = env.MISE_CONFIG_DIR || path.join(env.XDG_CONFIG_HOME || path.join(homeDir, ".config"), "mise");
  const text = readTextIfPresent(env.MISE_GLOBAL_CONFIG_FILE || path.join(folder, "config.toml"), MAX_CONFIG_BYTES) ?? "";
  const tables = text.split(/^(?=[ \t]*\[)/m);
  const tools = tables.find((table) => /^[ \t]*\[[ \t]*tools[ \t]*\]/.test(table)) ?? "";
  const entries = tools.matchAll(
    /^[ \t]*([\w-]+|"[\w@:./-]+"|'[\w@:./-]+')[ \t]*=[ \t]*(?:\{.*?\bversion[ \t]*=[ \t]*)?("[\w.:+-]+"|'[\w.:+-]+'|\[[\w\s.:+,"'-]*\])/gm,
  );
  return ["[tools]", ...[...entries].map(([, tool, version]) => `${tool} = ${version}`), ""].join("\n");
}
