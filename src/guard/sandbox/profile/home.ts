// The home folder inside a sandbox.

import fs from "node:fs";
import path from "node:path";
import { digestOf } from "../../../core/base/digest.js";
import { isInside, realPathOf } from "../../../core/base/paths.js";
import type { Context } from "../../../core/context/context.js";
import { inMountOrder, mountAt } from "./layout.js";
import { SYSTEM_FOLDERS } from "./machine-programs.js";
import { type PathRule, ruleAgainst } from "./path-rules.js";
import type { Mount, SandboxProfile, SkillState, StateOwner } from "./profile.js";
import { protectedPaths } from "./protected-paths.js";
import { backendMachine, sandboxSettings } from "./settings.js";

const PLAYWRIGHT = ".cache/ms-playwright";
/** What programs look for in the user's home, and may safely find there. */
const SHARED_HOME_FILES = [".fonts", ".local/share/fonts", PLAYWRIGHT, ".tool-versions"];

/** Holds what skillmoat itself puts into a sandbox. */
export const OWN_FOLDER = "/sandbox";
/** The home folder's path when the user's own path can't be used. */
const SPARE_HOME = `${OWN_FOLDER}/home`;
const RESERVED = [...SYSTEM_FOLDERS, "/etc", "/proc", "/sys", "/dev", OWN_FOLDER];

export function stateStoresDir(sandboxesDir: string): string {
  return path.join(sandboxesDir, ".skill-state", "v1");
}

/** Gives a session's command a home folder at the same path as the user's. `draftFolders` are shown at their real paths. */
export function withSessionHome(
  context: Context,
  profile: SandboxProfile,
  owner: StateOwner | undefined,
  draftFolders: readonly string[],
): SandboxProfile {
  const real = realPathOf(context.machine.homeDir);
  if (draftFolders.some((folder) => isInside(folder, real))) {
    // Redirect these, since the real ~/.config is hidden, and caches should not end up in the draft.
    const env = { XDG_CONFIG_HOME: "/tmp/.config", XDG_CACHE_HOME: "/tmp/.cache", ...profile.env };
    return { ...profile, env, home: { path: real, isPrivate: false }, state: stateOf(context, profile, owner) };
  }
  const isReserved = RESERVED.some((folder) => isInside(folder, real) || isInside(real, folder));
  // /etc/passwd has no way to write a colon or a line break.
  const isTaken = isReserved || real === "/tmp" || /[:\n]/.test(real) || mountAt(profile.mounts, real) !== undefined;
  return withPrivateHome(context, profile, owner, isTaken ? SPARE_HOME : real);
}

/** A typed skill's home is at a different path from the user's, so that moving a file to a folder that it wasn't given fails. */
export function withTypedHome(context: Context, profile: SandboxProfile, owner: StateOwner | undefined): SandboxProfile {
  const gitFolders = profile.mounts
    .filter(({ access, kind }) => access === "rw" && kind === "folder")
    .map(({ target }) => target);
  const outermost = gitFolders.filter((inner) => !gitFolders.some((outer) => outer !== inner && isInside(outer, inner)));
  return withPrivateHome(context, { ...profile, gitFolders: outermost }, owner, SPARE_HOME);
}

function withPrivateHome(context: Context, profile: SandboxProfile, owner: StateOwner | undefined, home: string): SandboxProfile {
  const borrowed = profile.container ? [] : homeFiles(context, () => protectedPaths(context));
  const added = borrowed
    .map(({ name, ...file }): Mount => ({ ...file, target: path.posix.join(home, name), access: "ro", role: "tools" }))
    .filter(({ target }) => mountAt(profile.mounts, target) === undefined);
  return {
    ...profile,
    mounts: inMountOrder([...added, ...profile.mounts]),
    home: { path: home, isPrivate: true },
    state: stateOf(context, profile, owner),
  };
}

function stateOf(context: Context, profile: SandboxProfile, owner: StateOwner | undefined): SkillState | undefined {
  // No state is kept if the container runs as a configured user, since skillmoat could neither check nor move that user's files.
  if (owner === undefined || (profile.container && sandboxSettings(context).docker.user)) return undefined;
  const keeper = { agentId: context.agentId, skillFolder: realPathOf(owner.baseDir), holdsKey: owner.holdsKey };
  const store = path.join(stateStoresDir(backendMachine(context).sandboxesDir), digestOf(keeper).slice(0, 16));
  return { ...keeper, store };
}

interface HomeFile extends Pick<Mount, "source" | "kind"> {
  /** Its path below the sandbox's home. */
  name: string;
}

/** The user's fonts, Playwright's browsers, and the versions that asdf and mise choose. */
function homeFiles(context: Context, rules: () => PathRule[]): HomeFile[] {
  const { env, homeDir } = context.machine;
  const browsers = env.PLAYWRIGHT_BROWSERS_PATH ?? "";
  return SHARED_HOME_FILES.flatMap((name): HomeFile[] => {
    const named = name === PLAYWRIGHT && path.isAbsolute(browsers) ? browsers : path.join(homeDir, name);
    if (!fs.existsSync(named)) return [];
    const source = realPathOf(named);
    // A link must not decide what gets mounted if a sandboxed command could have planted it.
    const isWritable = sandboxSettings(context).workspaceAccess === "rw" && isInside(context.workspaceDir, named);
    if (isWritable || isInside(source, realPathOf(homeDir))) return [];
    if (rules().some((rule) => isInside(source, rule.path)) || ruleAgainst(rules(), source, "read")) return [];
    return [{ name, source, kind: fs.statSync(source).isDirectory() ? "folder" : "file" }];
  });
}
