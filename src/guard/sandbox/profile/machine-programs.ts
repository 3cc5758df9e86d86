import fs from "node:fs";
import path from "node:path";
import { type Env, findProgram, isExecutableFile } from "../../../core/base/find-program.js";
import { isInside } from "../../../core/base/paths.js";
import { statIfReachable } from "./path-rules.js";
import type { Mount } from "./profile.js";
import type { ProgramSet } from "./user-programs.js";
import { programSetOf } from "./user-programs.js";

/** Mounted read-only, at their own paths, by the back ends that run the machine's programs. */
export const SYSTEM_FOLDERS: readonly string[] =
  process.platform === "darwin"
    ? ["/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/Library/Developer", "/Library/Frameworks"]
    : ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store"];

const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];
const INTERPRETERS = ["node", "python3", "python", "ruby", "deno", "bun", "go", "java", "php"];
/** Single files that install or choose other programs. */
const MANAGERS = ["uv", "uvx", "asdf", "mise"];
/** Entries that mark a folder as a complete installation of conda, a virtual environment, Node, Homebrew, Go or a JDK. */
const INSTALLATION_MARKS = ["conda-meta", "pyvenv.cfg", "include/node", "Cellar", "pkg/tool", "jmods"];

export interface MachinePrograms {
  /** Real paths, outside the system folders, that interpreters need. */
  installations: string[];
  /** The machine's PATH, without the folders that the sandbox does not show. */
  searchPath: string[];
  /** Tells version managers where their files are. */
  env: Record<string, string>;
}

export interface ProgramSearch {
  env: Env;
  homeDir: string;
  /** Folders that a sandbox can write. A link planted there must not choose what gets mounted. */
  untrusted: readonly string[];
  /** Further folders that the sandbox shows at their own paths. */
  shown?: readonly string[];
  /** Whether a real path is hidden from every sandbox. */
  isHidden(file: string): boolean;
}

export function isSystemPath(file: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => isInside(folder, file));
}

/** Finds a program to run outside the sandbox. One in a folder that a sandboxed command can write doesn't count. */
export function findMachineProgram(name: string, env: Env, mounts: readonly Mount[]): string | undefined {
  const isTrusted = (folder: string): boolean =>
    isSystemPath(folder) || !mounts.some((mount) => mount.access === "rw" && isInside(mount.source, folder));
  return findProgram(name, { PATH: (env.PATH ?? "").split(path.delimiter).filter(isTrusted).join(path.delimiter) });
}

/** Finds the interpreters and the user's own programs on PATH that live outside the system folders. */
export function machinePrograms({ env, homeDir, untrusted, shown = [], isHidden }: ProgramSearch): MachinePrograms {
  const installations = new Set<string>();
  const searchPath = new Set<string>();
  const variables: Record<string, string> = {};
  const isTrusted = (file: string): boolean => isSystemPath(file) || !untrusted.some((folder) => isInside(folder, file));
  const isPersonal = (folder: string): boolean => isInside(folder, homeDir) || folder === path.join(homeDir, ".local");

  const addInterpreter = (file: string): void => {
    const real = fs.realpathSync.native(file);
    if (isSystemPath(real) || !isTrusted(real)) return;
    // A Homebrew program loads the libraries of other packages, even where Homebrew is not on PATH.
    const homebrew = /^(.+)\/Cellar\//.exec(real)?.[1];
    const prefix = homebrew ?? path.dirname(path.dirname(real));
    if (isPersonal(prefix)) installations.add(real);
    else if (isInstallation(prefix)) installations.add(prefix);
    else for (const part of [real, path.join(prefix, "lib")]) if (isRealEntry(part)) installations.add(part);
    searchPath.add(path.dirname(real));
  };

  const addLinked = (link: string): void => {
    const real = fs.realpathSync.native(link);
    if (isSystemPath(real) || !isTrusted(real) || isHidden(real)) return;
    if ([...installations].some((folder) => isInside(folder, real))) return;
    const prefix = path.dirname(path.dirname(real));
    installations.add(!isPersonal(prefix) && isInstallation(prefix) ? prefix : real);
  };

  const addSet = (folder: string, set: ProgramSet): void => {
    for (const named of set.folders.filter((part) => fs.existsSync(part))) {
      const real = fs.realpathSync.native(named);
      // Cargo's programs are in a hidden folder and may be shown. A link that leads into a hidden folder may not.
      const isAllowed = real === named || !(isHidden(real) || isPersonal(real));
      if (isAllowed && isTrusted(named) && isTrusted(real)) installations.add(real);
    }
    for (const link of set.links) addLinked(link);
    Object.assign(variables, set.env);
    searchPath.add(folder);
  };

  for (const entry of new Set((env.PATH ?? "").split(path.delimiter))) {
    if (!path.isAbsolute(entry) || !isTrusted(entry) || !fs.existsSync(entry)) continue;
    const folder = fs.realpathSync.native(entry);
    const prefix = path.dirname(folder);
    if (isSystemPath(folder) || shown.some((outer) => isInside(outer, folder))) searchPath.add(folder);
    if (isSystemPath(folder) || !isTrusted(folder)) continue;
    const set = programSetOf(folder, env, homeDir);
    if (set !== undefined) addSet(folder, set);
    const isManager = path.basename(folder) === "shims" && fs.existsSync(path.join(prefix, "versions"));
    if (!isPersonal(prefix) && (isManager || isInstallation(prefix))) {
      installations.add(prefix);
      searchPath.add(folder);
    }
    // A manager's shims are scripts that lead into its own folder.
    if ((isManager && installations.has(prefix)) || (set !== undefined && path.basename(folder) === "shims")) continue;
    for (const name of [...INTERPRETERS, ...MANAGERS])
      if (isExecutableFile(path.join(folder, name))) addInterpreter(path.join(folder, name));
  }
  addInterpreter(process.execPath);

  const all = [...installations];
  return {
    installations: all.filter((inner) => !all.some((outer) => outer !== inner && isInside(outer, inner))),
    searchPath: [...new Set([...searchPath, ...SYSTEM_PATH])],
    env: variables,
  };
}

function isInstallation(prefix: string): boolean {
  return /\/versions\/(node\/)?[^/]+$/.test(prefix) || INSTALLATION_MARKS.some((mark) => fs.existsSync(path.join(prefix, mark)));
}

function isRealEntry(file: string): boolean {
  return statIfReachable(file)?.isSymbolicLink() === false;
}
