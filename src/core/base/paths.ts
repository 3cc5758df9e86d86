import fs from "node:fs";
import path from "node:path";
import { errnoOf, isMissing } from "./errors.js";

/**
 * Whether `child` is `parent` or lies below it. Both must be absolute and normalised. Symlinks are not resolved, so pass real
 * paths if a link could lead outside.
 */
export function isInside(parent: string, child: string, platform: path.PlatformPath = path): boolean {
  const { sep } = platform;
  const outer = sep === "\\" ? parent.toLowerCase() : parent;
  const inner = sep === "\\" ? child.toLowerCase() : child;
  return inner.startsWith(outer) && (inner.length === outer.length || inner[outer.length] === sep || outer.endsWith(sep));
}

/** On Windows, letter case makes no difference. */
export function isSamePath(one: string, other: string): boolean {
  return one.length === other.length && isInside(one, other);
}

/** Makes a path that a person typed absolute, with `~` for the home folder. */
export function resolveUserPath(text: string, homeDir: string, baseDir: string, platform: path.PlatformPath = path): string {
  const fromHome = text === "~" || text.startsWith("~/") || text.startsWith(`~${platform.sep}`);
  return fromHome ? platform.resolve(homeDir, `.${text.slice(1)}`) : platform.resolve(baseDir, text);
}

export function shortenHome(file: string, homeDir: string): string {
  return homeDir.length > 1 && isInside(homeDir, file) ? `~${file.slice(homeDir.length)}` : file;
}

/** The real path of something that may not exist yet: links are resolved as far as the path exists. */
export function realPathOf(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch (error) {
    const parent = path.dirname(file);
    if (!isMissing(error) || parent === file) throw error;
    const candidate = path.join(realPathOf(parent), path.basename(file));
    // A dangling link still decides where a write would land.
    const isLink = statOf(candidate, "link")?.isSymbolicLink() ?? false;
    return isLink ? realPathOf(path.resolve(path.dirname(candidate), fs.readlinkSync(candidate))) : candidate;
  }
}

/** The status of a path, or undefined where it does not exist. `link` describes a link itself, not its target. */
export function statOf(file: string, subject: "target" | "link" = "target"): fs.Stats | undefined {
  try {
    return subject === "link" ? fs.lstatSync(file, { throwIfNoEntry: false }) : fs.statSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

type Ignored = "no access" | "any error";

/** Undefined if the folder is missing or this user may not list it. `any error` ignores other system errors too. */
export function ifListable<T>(list: () => T, ignored: Ignored = "no access"): T | undefined {
  try {
    return list();
  } catch (error) {
    const code = errnoOf(error);
    if (isMissing(error) || code === "EACCES") return undefined;
    if (ignored === "any error" && code !== undefined) return undefined;
    throw error;
  }
}

export function namesIn(folder: string, ignored?: Ignored): string[] | undefined {
  return ifListable(() => fs.readdirSync(folder), ignored);
}

/**
 * On Windows, normalises a command's argument to the path that a Windows program or Git Bash would open, with forward slashes.
 * Elsewhere the argument is returned unchanged.
 */
export function slashedPath(word: string, platform: NodeJS.Platform = process.platform): string {
  if (platform !== "win32") return word;
  const slashed = word.replaceAll("\\", "/");
  const withoutDevice = slashed.replace(/^\/\/[?.]\/(?=[a-z]:)/i, "");
  const withDrive = withoutDevice.replace(/^\/([a-z])\//i, "$1:/");
  // Windows drops the dots and spaces at the end of a name.
  return withDrive.replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, "");
}

/** Whether a file name was not valid UTF-8 on disk. Decoding lost its bytes, so the file can't be opened by this name. */
export function isMangled(name: string): boolean {
  return name.includes("\uFFFD");
}

/** The notice for a sandbox that works on copies, and so has to skip files with mangled names. */
export function mangledNotice(file: string): string {
  return `Names that are not UTF-8, such as ${file}, can't be copied, so to the command those files are missing.`;
}
