import type { Declared } from "../../skills/format/declared-packages.js";
import type { PackageSpecs } from "../../skills/format/package-specs.js";
import type { EnvironmentRecord } from "../../skills/loading/environments.js";
import type { LockedEnvironment } from "../install/lockfile.js";
import type { BuildContext } from "./build-steps.js";

export interface SetupRequest extends Partial<PackageSpecs> {
  /** Forgets what was named before, and every locked version. */
  reset?: boolean | undefined;
  /** Restores exactly what a lockfile pins. */
  locked?: LockedEnvironment | undefined;
  /** The operator's approval, given in advance. */
  yes?: boolean | undefined;
  waitSeconds?: number | undefined;
  /** Resolves the packages, but doesn't ask for approval or build. */
  dryRun?: boolean | undefined;
}

/** One set-up of one skill's environment, while it holds the folder's lock. */
export interface SetupTask extends BuildContext {
  target: string;
  folder: string;
  declared: Declared;
  request: SetupRequest;
  /** The last good build, even where its Python is gone. */
  record: EnvironmentRecord | undefined;
}
