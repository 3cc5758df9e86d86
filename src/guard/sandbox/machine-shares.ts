import path from "node:path";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { Backend } from "./backends/backends.js";
import { keptFile } from "./profile/kept-files.js";
import type { Share } from "./profile/layout.js";
import { isSystemPath, machinePrograms, SYSTEM_FOLDERS } from "./profile/machine-programs.js";
import { type PathRule, ruleAgainst, statIfReachable } from "./profile/path-rules.js";
import type { Mount } from "./profile/profile.js";
import { backendMachine, sandboxSettings } from "./profile/settings.js";
import { miseVersions } from "./profile/user-programs.js";

/** What a sandbox needs from the machine in order to run programs. A container needs nothing. */
export interface MachineShares {
  shares: Share[];
  /** For private folders that lie inside a system folder, such as a state folder under /usr. */
  covers: Mount[];
  searchPath: string | undefined;
  /** Tells version managers where their files are. */
  env: Record<string, string>;
}

export function machineShares(
  context: Context,
  backend: Backend,
  rules: readonly PathRule[],
  binds: readonly Share[] = [],
): MachineShares {
  if (backend.containers) return { shares: [], covers: [], searchPath: undefined, env: {} };
  const homeDir = realPathOf(context.machine.homeDir);
  const workspace = realPathOf(context.workspaceDir);
  const { installations, searchPath, env } = machinePrograms({
    env: context.machine.env,
    homeDir,
    untrusted: sandboxSettings(context).workspaceAccess === "rw" ? [workspace] : [],
    shown: binds.filter(({ source, target }) => source === target).map(({ source }) => source),
    isHidden: (file) => ruleAgainst(rules, file, "read") !== undefined,
  });
  if (env.MISE_DATA_DIR !== undefined) {
    env.MISE_GLOBAL_CONFIG_FILE = keptFile(backendMachine(context), miseVersions(context.machine.env, homeDir), ".toml");
    installations.push(env.MISE_GLOBAL_CONFIG_FILE);
  }
  const secluded = [homeDir, workspace, ...rules.filter((rule) => rule.effect === "hidden").map((rule) => rule.path)];
  // Some service accounts have a folder of programs, such as /usr/sbin, as their home.
  const holdsPrograms = (folder: string): boolean => [...SYSTEM_FOLDERS, ...searchPath].some((inner) => isInside(folder, inner));
  const exposed = secluded.filter((source) => isSystemPath(source) && !holdsPrograms(source));
  const covers = exposed.flatMap((source): Mount[] => {
    const stats = exposed.some((outer) => outer !== source && isInside(outer, source)) ? undefined : statIfReachable(source);
    return stats ? [{ source, target: source, access: "hidden", kind: stats.isDirectory() ? "folder" : "file" }] : [];
  });
  return {
    shares: installations.map((source) => ({ source, target: source, access: "ro", role: "tools" })),
    env,
    covers,
    searchPath: searchPath.join(path.delimiter),
  };
}
