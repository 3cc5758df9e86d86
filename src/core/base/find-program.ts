import fs from "node:fs";
import path from "node:path";

export type Env = Readonly<Record<string, string | undefined>>;

/** The files that a bare program name may mean, in search order. Relative PATH entries never count. */
export function programCandidates(name: string, env: Env, platform: NodeJS.Platform): string[] {
  const paths = platform === "win32" ? path.win32 : path.posix;
  const folders = (env.PATH ?? env.Path ?? "").split(paths.delimiter).filter((folder) => paths.isAbsolute(folder));
  const endings = platform === "win32" ? (env.PATHEXT ?? ".COM;.EXE;.BAT;.CMD").toLowerCase().split(";") : [""];
  const names = endings.some((ending) => name.toLowerCase().endsWith(ending)) ? [name] : endings.map((ending) => name + ending);
  return folders.flatMap((folder) => names.map((file) => paths.join(folder, file)));
}

export function isExecutableFile(file: string): boolean {
  try {
    if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    fs.accessSync(file, fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Where a program is, given its bare name or its absolute path. Links are not resolved. */
export function findProgram(name: string, env: Env, platform: NodeJS.Platform = process.platform): string | undefined {
  if (path.isAbsolute(name)) return isExecutableFile(name) ? name : undefined;
  if (name === "" || /[\\/]/.test(name)) return undefined;
  return programCandidates(name, env, platform).find(isExecutableFile);
}
