// Lets git in the sandbox commit under the person's name. Only the listed settings are passed in, since others can run code or
// hold credentials.

import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { runChild } from "../../core/base/child-process.js";
import { digestOf } from "../../core/base/digest.js";
import { isInside, realPathOf, resolveUserPath } from "../../core/base/paths.js";
import { readBytes, readTextIfPresent } from "../../core/base/read-file.js";
import { OWN_FOLDER } from "./profile/home.js";
import { keptFile } from "./profile/kept-files.js";
import { inMountOrder } from "./profile/layout.js";
import { findMachineProgram } from "./profile/machine-programs.js";
import { foldersBetween, statIfReachable } from "./profile/path-rules.js";
import type { BackendMachine, Mount, SandboxProfile } from "./profile/profile.js";

const IGNORE_FILE = "core.excludesfile";
const CARRIED = /^((user|author|committer)\.(name|email)|init\.defaultbranch|core\.(autocrlf|excludesfile))$/;
const LOCATORS = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];
const FROM_VARIABLES = {
  GIT_AUTHOR_NAME: "author.name",
  GIT_AUTHOR_EMAIL: "author.email",
  GIT_COMMITTER_NAME: "committer.name",
  GIT_COMMITTER_EMAIL: "committer.email",
};
const MAX_BYTES = 1024 * 1024;
const TIMEOUT_MS = 5000;

type Settings = Record<string, string>;

/** Adds the person's settings as git's system config, which has the lowest precedence. */
export async function withGitIdentity(
  profile: SandboxProfile,
  canMount: boolean,
  machine: BackendMachine,
): Promise<SandboxProfile> {
  const mounts: Mount[] = [];
  const show = (content: string | Buffer, name: string): string => {
    const source = keptFile(machine, content);
    const target = canMount ? `${OWN_FOLDER}/${name}` : source;
    mounts.push({ source, target, access: "ro", kind: "file", role: "tools" });
    return target;
  };
  const texts: string[] = [];
  const folders = profile.gitFolders ?? [];
  for (const [index, folder] of folders.entries()) {
    const { [IGNORE_FILE]: ignoreFile, ...settings } = await settingsFor(folder, profile.mounts, machine);
    const ignored = ignoreList(ignoreFile, profile.mounts, machine);
    if (ignored) settings[IGNORE_FILE] = show(ignored, `gitignore-${index}`);
    for (const [name, key] of Object.entries(FROM_VARIABLES)) if (machine.env[name]) settings[key] = machine.env[name];
    texts.push(configText(settings));
  }
  if (texts.every((text) => text === "")) return profile;
  // The starting folder's settings apply everywhere. Another folder's apply only to the repositories in it.
  const sections = texts.map((text, index) => {
    if (index === 0) return text;
    const pattern = quoted(`gitdir:${folders[index]?.replace(/[*?[\\]/g, "\\$&")}/`);
    return text === texts[0] ? "" : entry(`includeIf ${pattern}`, "path", show(text, `gitconfig-${index}`));
  });
  const ofImage = profile.container ? entry("include", "path", "/etc/gitconfig") : "";
  const env = { GIT_CONFIG_SYSTEM: show(ofImage + sections.join(""), "gitconfig"), ...profile.env };
  return { ...profile, env, mounts: inMountOrder([...profile.mounts, ...mounts]) };
}

function configText(settings: Settings): string {
  const entries = Object.entries(settings).map(([name, value]) => {
    const [section = "", key = ""] = name.split(".");
    return entry(section, key, value);
  });
  return entries.join("");
}

function entry(section: string, key: string, value: string): string {
  return `[${section}]\n${key} = ${quoted(value)}\n`;
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

function configHome({ env }: BackendMachine): string {
  return env.XDG_CONFIG_HOME || path.join(env.HOME ?? "/", ".config");
}

function ignoreList(named: string | undefined, mounts: readonly Mount[], machine: BackendMachine): Buffer | undefined {
  const file = named ? resolveUserPath(named, machine.env.HOME ?? "/", "/") : path.join(configHome(machine), "git/ignore");
  if (!fs.existsSync(file)) return undefined;
  const real = realPathOf(file);
  const stats = fs.statSync(real);
  // Skip a link in a folder that a command can write: the command could have planted it to point at a secret.
  const steps = [file, realPathOf(path.dirname(file))];
  const writable = mounts.filter(({ access, role }) => access === "rw" && role === undefined);
  const isPlanted = real !== file && writable.some(({ source }) => steps.some((step) => isInside(source, step)));
  return stats.isFile() && stats.size <= MAX_BYTES && !isPlanted ? readBytes(real, MAX_BYTES) : undefined;
}

interface Answer {
  /** The config files that git read, or would read if they existed. */
  files: string[];
  stamp: string;
  settings: Settings;
}

/**
 * Reads the settings from the person's own git. They are cached until a config file changes, unless they depend on the folder.
 */
async function settingsFor(folder: string, mounts: readonly Mount[], machine: BackendMachine): Promise<Settings> {
  const env = Object.fromEntries(LOCATORS.flatMap((name) => (machine.env[name] ? [[name, machine.env[name]]] : [])));
  const cache = path.join(machine.sandboxesDir, ".git-settings", `1-${digestOf(env).slice(0, 16)}.json`);
  const cached = readTextIfPresent(cache, MAX_BYTES);
  const known = cached ? (JSON.parse(cached) as Answer) : undefined;
  if (known && known.stamp === stampOf(known.files)) return known.settings;

  const git = findMachineProgram("git", machine.env, mounts);
  if (git === undefined) return {};
  const argv = [git, "config", "--list", "--includes", "--show-scope", "--show-origin", "--null"];
  const cwd = [...foldersBetween("/", folder), folder].findLast((step) => statIfReachable(step)?.isDirectory()) ?? "/";
  const { exitCode, stdout } = await runChild({ argv, cwd, env: { ...env, PATH: "/usr/bin:/bin" }, timeoutMs: TIMEOUT_MS });
  if (exitCode !== 0) return {};

  const home = env.HOME ?? "/";
  const files = new Set([
    env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
    env.GIT_CONFIG_GLOBAL ?? path.join(home, ".gitconfig"),
    path.join(configHome(machine), "git/config"),
  ]);
  const settings: Settings = {};
  let dependsOnFolder = false;
  // Skip the repository's own settings: the sandbox already has them, and they must not choose a file for skillmoat to read.
  for (const [, scope, origin = "", key = "", value = ""] of stdout.matchAll(
    /([^\0]*)\0(?:file:)?([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g,
  )) {
    if (scope !== "global" && scope !== "system") continue;
    files.add(origin);
    if (key === "include.path") files.add(resolveUserPath(value, home, path.dirname(origin)));
    if (key.startsWith("includeif.")) dependsOnFolder = true;
    if (CARRIED.test(key)) settings[key] = value;
  }
  const answer: Answer = { files: [...files], stamp: stampOf([...files]), settings };
  if (!dependsOnFolder) writeAtomically(cache, JSON.stringify(answer));
  return settings;
}

function stampOf(files: readonly string[]): string {
  const stats = files.map((file) => (fs.existsSync(file) ? fs.statSync(file) : undefined));
  return JSON.stringify(stats.map((found) => found && [found.ino, found.size, found.ctimeMs]));
}
