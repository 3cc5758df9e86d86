import type { Context } from "../../core/context/context.js";
import type { Mount, SandboxProfile } from "./profile/profile.js";
import { typedProfile } from "./typed-profile.js";

export interface BuildFolders {
  /** Real paths that skillmoat chose: its own folders, a tool, or a local index from the person's settings. */
  readOnly: readonly string[];
  writable: readonly string[];
  cwd: string;
}

/** The sandbox for one step of building an environment: a typed skill's, with these folders in place of the skill and its inputs. */
export function buildProfile(context: Context, { readOnly, writable, cwd }: BuildFolders): SandboxProfile {
  const folders = [...readOnly, ...writable].map((folder) => ({ source: folder, target: folder }));
  const runtime = { folders, programDirs: [], env: {} };
  const profile = typedProfile(context, { folder: cwd, readOnly: [], writable: [], network: "none", runtime });
  const unlock = (mount: Mount): Mount => (writable.includes(mount.target) ? { ...mount, access: "rw", role: "private" } : mount);
  return { ...profile, mounts: profile.mounts.map(unlock) };
}
