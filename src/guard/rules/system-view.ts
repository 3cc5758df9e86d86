import fs from "node:fs";
import path from "node:path";
import { sha256 } from "../../core/base/digest.js";
import { errnoOf } from "../../core/base/errors.js";
import { type Env, findProgram } from "../../core/base/find-program.js";
import { readBytes } from "../../core/base/read-file.js";
import { isBareName, type Program, type SystemView } from "../policy/analysis.js";

const SYSTEM_FOLDERS = ["/bin", "/usr/bin"];
/** A larger file is identified by its inode and change time, which an ordinary user cannot set. */
const MAX_HASHED_BYTES = 32 * 1024 * 1024;

/** This machine as a child with `env` would find it. Look-ups are remembered, so make a new one for each decision. */
export function localSystemView(env: Env, homeDir: string, trustedFolders: readonly string[] = []): SystemView {
  const systemFolders = [...SYSTEM_FOLDERS, ...trustedFolders];
  const realPaths = new Map<string, string | undefined>();
  const resolve: SystemView["resolve"] = (file, cwd) => {
    // The path is handed to the kernel as typed, because `link/..` is not the folder that holds the link.
    const typed = path.isAbsolute(file) ? file : `${cwd}${path.sep}${file}`;
    if (!realPaths.has(typed)) realPaths.set(typed, realPathIfPresent(typed));
    return realPaths.get(typed);
  };
  const programs = new Map<string, Program | undefined>();
  return {
    env,
    homeDir,
    platform: process.platform,
    resolve,
    fingerprint,
    locate(name, cwd): Program | undefined {
      const isRelative = !isBareName(name) && !path.isAbsolute(name);
      if (isRelative && cwd === undefined) return undefined;
      const wanted = isRelative ? `${cwd}${path.sep}${name}` : name;
      if (!programs.has(wanted)) programs.set(wanted, describe(findProgram(wanted, env), systemFolders, resolve));
      return programs.get(wanted);
    },
  };
}

function describe(
  found: string | undefined,
  systemFolders: readonly string[],
  resolve: SystemView["resolve"],
): Program | undefined {
  const realPath = found && resolve(found, "");
  if (found === undefined || realPath === undefined) return undefined;
  const folder = resolve(path.dirname(found), "") ?? "";
  const name = path.basename(found);
  const aliases = systemFolders.filter((system) => resolve(system, "") === folder).map((system) => path.join(system, name));
  return { path: path.join(folder, name), realPath, system: aliases.length > 0, aliases };
}

function realPathIfPresent(file: string): string | undefined {
  try {
    // Most arguments are not files, and asking first is far cheaper than an exception.
    return fs.existsSync(file) ? fs.realpathSync.native(file) : undefined;
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return undefined;
  }
}

function fingerprint(realPath: string): string | undefined {
  const stats = fs.statSync(realPath, { bigint: true, throwIfNoEntry: false });
  // What the kernel makes up under /proc and /sys differs at every reading.
  if (!stats?.isFile() || /^\/(proc|sys)\//.test(realPath)) return undefined;
  const identity = `inode:${stats.dev}:${stats.ino}:${stats.size}:${stats.ctimeNs}`;
  if (stats.size > MAX_HASHED_BYTES) return identity;
  try {
    return `sha256:${sha256(readBytes(realPath, MAX_HASHED_BYTES))}`;
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return identity;
  }
}
