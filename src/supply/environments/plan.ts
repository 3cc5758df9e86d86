import type { PackageSpecs } from "../../skills/format/package-specs.js";
import type { Interpreter, Package } from "../../skills/loading/environments.js";
import type { NpmTree } from "../install/lockfile.js";

export const PLAN_FORMAT = 1;

export interface PlannedPackage extends Package {
  /**
   * `build`: the package's own code runs during installation. `tool`: it is only used to build another package, and is not kept.
   */
  role?: "build" | "tool" | undefined;
}

export const ROLE_NOTES = { build: "runs its own install code, offline", tool: "only to build another" };

/** The package versions to keep, taken from the last build or from a lockfile. */
export interface Pins {
  packages: Package[];
  npmTree: NpmTree | undefined;
  /** If false, the versions may change to satisfy a new request. */
  areBinding: boolean;
}

export interface PythonPlan extends Interpreter {
  /** The interpreter's prefix, which may hold a pip.conf. */
  prefix: string;
  /** The program that installs: uv, or the folder that holds pip. */
  installer: { uv: string } | { pip: string };
  packages: PlannedPackage[];
  /** Identifies the exact files that would be installed. */
  digest: string;
}

export interface NodePlan {
  version: string;
  prefix: string;
  tree: NpmTree;
  packages: PlannedPackage[];
}

/** What was resolved for one request. It is saved with its downloads, so that an approval installs exactly what was shown. */
export interface Plan {
  version: number;
  declared: string;
  named: PackageSpecs;
  python?: PythonPlan | undefined;
  node?: NodePlan | undefined;
}

export function packagesOf({ python, node }: Plan): PlannedPackage[] {
  return [...(python?.packages ?? []), ...(node?.packages ?? [])];
}

export function isSamePackage(a: Package, b: Package): boolean {
  return a.manager === b.manager && a.name === b.name && a.version === b.version;
}
