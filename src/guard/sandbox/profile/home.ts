// The home folder inside a sandbox.

import path from "node:path";
import { digestOf } from "../../../core/base/digest.js";
import { isInside, realPathOf } from "../../../core/base/paths.js";
import type { Context } from "../../../core/context/context.js";
import { inMountOrder, mountAt } from "./layout.js";
import { SYSTEM_FOLDERS } from "./machine-programs.js";
import type { Mount, SandboxProfile, SkillState, StateOwner } from "./profile.js";
import { protectedPaths } from "./protected-paths.js";
import { backendMachine, sandboxSettings } from "./settings.js";
import { homeFiles } from "./user-files.js";

/** Holds what skillmoat itself puts into a sandbox. */
export const OWN_FOLDER = "/sandbox";
/** The home where the user's own path can't be used. */
const SPARE_HOME = `${OWN_FOLDER}/home`;
const RESERVED = [...SYSTEM_FOLDERS, "/etc", "/proc", "/sys", "/dev", OWN_FOLDER];

export function stateStoresDir(sandboxesDir: string): string {
  return path.join(sandboxesDir, ".skill-state", "v1");
}

/** Gives a session's command its home, at the path of the user's own. `draftFolders` are shown at their real paths. */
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
  // No state is kept for another user id, since skillmoat could neither check nor move its files.
  if (owner === undefined || (profile.container && sandboxSettings(context).docker.user)) return undefined;
  const keeper = { agentId: context.agentId, skillFolder: realPathOf(owner.baseDir), holdsKey: owner.holdsKey };
  const store = path.join(stateStoresDir(backendMachine(context).sandboxesDir), digestOf(keeper).slice(0, 16));
  return { ...keeper, store };
}
