import fs from "node:fs";
import path from "node:path";

export type Env = Readonly<Record<string, string | undefined>>;

/** The extensions that count as programs. Others in PATHEXT, such as .js, open in whatever program is registered for them. */
const WINDOWS_ENDINGS = [".com", ".exe", ".bat", ".cmd"];

/** The files that a bare program name may mean, in search order. Relative PATH entries never count. */
export function programCandidates(name: string, env: Env, platform: NodeJS.Platform): string[] {
  const paths = platform === "win32" ? path.win32 : path.posix;
  const folders = (env.PATH ?? env.Path ?? "").split(paths.delimiter).filter((folder) => paths.isAbsolute(folder));
  const names = withEndings(name, env, platform);
  return folders.flatMap((folder) => names.map((file) => paths.join(folder, file)));
}

/** On Windows only the extension makes a file a program. For example, `npm` is a shell script, and `npm.cmd` is what runs. */
function withEndings(name: string, env: Env, platform: NodeJS.Platform): string[] {
  if (platform !== "win32" || WINDOWS_ENDINGS.some((ending) => name.toLowerCase().endsWith(ending))) return [name];
  const endings = env.PATHEXT?.toLowerCase().split(";") ?? WINDOWS_ENDINGS;
  return endings.filter((ending) => WINDOWS_ENDINGS.includes(ending)).map((ending) => name + ending);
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
  if (path.isAbsolute(name)) return withEndings(name, env, platform).find(isExecutableFile);
  if (name === "" || /[\\/]/.test(name)) return undefined;
  return programCandidates(name, env, platform).find(isExecutableFile);
}
