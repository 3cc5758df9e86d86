// The records of the environments that were built for skills. Reading them needs no database and no parser.

import fs from "node:fs";
import path from "node:path";
import { realPathOf } from "../../core/base/paths.js";
import { ownFormat, readVersioned, type VersionedReading } from "../../core/base/versioned-json.js";
import type { Context } from "../../core/context/context.js";
import type { Manager, PackageSpecs } from "../format/package-specs.js";

export const ENVIRONMENT_FORMAT = 1;
export const MAX_RECORD_BYTES = 64 * 1024 * 1024;
export const RECORD_FILE = "environment.json";
/** The target of an environment that was built with this machine's own Python and Node. */
export const MACHINE_TARGET = "host";

export interface Package {
  manager: Manager;
  name: string;
  version: string;
}

export interface Interpreter {
  executable: string;
  version: string;
  /** The real folder with its standard library. */
  installation: string;
}

export interface EnvironmentRecord {
  version: number;
  /** The skill's real folder. Environments are keyed by folder, never by skill name. */
  baseDir: string;
  /** What the environment was built for: this machine (`MACHINE_TARGET`) or a container image. */
  target: string;
  /** The subfolder with the last good build. */
  build: string;
  /** The previous build, which a running command may still be using. */
  previousBuild?: string | undefined;
  /** The `specsKey` of what the skill declared when this was built. */
  declared: string;
  /** Packages that were requested in addition to the declared ones. */
  named: PackageSpecs;
  packages: Package[];
  /** The interpreters that it was built with. */
  python?: Interpreter | undefined;
  node?: { version: string } | undefined;
  /** The names that it puts on PATH. */
  programs: string[];
}

export interface Environment extends EnvironmentRecord {
  /** The real path of the last good build. */
  buildDir: string;
}

export function environmentsDir({ locations }: Context): string {
  return path.join(realPathOf(locations.stateDir), "environments");
}

/** The parts of one build. Package code can write only `python` and `node`, and only while it is built. */
export function buildParts(buildDir: string): Record<"launchers" | "python" | "node" | "nodeModules" | "importHook", string> {
  return {
    launchers: path.join(buildDir, "bin"),
    python: path.join(buildDir, "python"),
    node: path.join(buildDir, "node"),
    nodeModules: path.join(buildDir, "node", "node_modules"),
    importHook: path.join(buildDir, "import-hook.cjs"),
  };
}

export function programDirsOf({ python, node, buildDir }: Pick<Environment, "python" | "node" | "buildDir">): string[] {
  const parts = buildParts(buildDir);
  const folders: string[] = [];
  if (python) folders.push(parts.launchers, path.join(parts.python, "bin"));
  if (node) folders.push(path.join(parts.nodeModules, ".bin"));
  return folders;
}

export function readRecordFile(folder: string): VersionedReading<EnvironmentRecord> | undefined {
  const format = { version: ENVIRONMENT_FORMAT, schema: ownFormat<EnvironmentRecord>(ENVIRONMENT_FORMAT) };
  return readVersioned(path.join(folder, RECORD_FILE), MAX_RECORD_BYTES, format);
}

/** Undefined if the record is missing, damaged or from a newer release. Building again fixes the first two. */
export function readRecord(folder: string): EnvironmentRecord | undefined {
  const reading = readRecordFile(folder);
  return reading && "value" in reading ? reading.value : undefined;
}

/** Every environment that can be used: it has our format, and its files and its Python are still there. */
export function listEnvironments(context: Context): Environment[] {
  const root = environmentsDir(context);
  return (fs.existsSync(root) ? fs.readdirSync(root) : []).flatMap((name) => {
    const record = readRecord(path.join(root, name));
    if (record === undefined) return [];
    const buildDir = path.join(root, name, record.build);
    const lostPython =
      record.target === MACHINE_TARGET && record.python !== undefined && !fs.existsSync(record.python.executable);
    return fs.existsSync(buildDir) && !lostPython ? [{ ...record, buildDir }] : [];
  });
}

export function findEnvironment(context: Context, baseDir: string, target: string): Environment | undefined {
  return listEnvironments(context).find((each) => each.baseDir === baseDir && each.target === target);
}
