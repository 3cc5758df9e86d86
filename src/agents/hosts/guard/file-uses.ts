import { namesIn, slashedPath } from "../../../core/base/paths.js";
import { matchesName } from "../../../guard/policy/glob.js";

export interface FileUse {
  /** A full path, with its links unresolved. */
  file: string;
  /** `list` sees only names. `unknown` is an argument of a program that may do anything with it. */
  access: "list" | "read" | "write" | "unknown";
  /** Whether the use is recursive, as with `rm -r` and `grep -r`. */
  whole?: boolean;
}

const WILDCARD = /[*?]/;
const MAX_MATCHES = 500;

/** The files that a full path with wildcards matches now, plus the pattern itself, so that its fixed folder is checked too. */
export function matchingFiles(pattern: string): string[] {
  if (!WILDCARD.test(pattern)) return [pattern];
  // `root` is "" on POSIX, and a drive such as "C:" on Windows.
  const [root = "", ...parts] = slashedPath(pattern).split("/");
  let found = [root];
  for (const part of parts.filter(Boolean)) {
    const matches = (name: string): boolean => matchesName(part, name);
    const namesBelow = (folder: string): string[] => {
      if (!WILDCARD.test(part)) return [part];
      return namesIn(`${folder}/`, "any error")?.filter(matches) ?? [];
    };
    found = found.flatMap((folder) => namesBelow(folder).map((name) => `${folder}/${name}`)).slice(0, MAX_MATCHES);
  }
  return [pattern, ...found];
}

const PATCHED_FILE = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+)$/gm;

/** The files that a patch in Codex's format names. */
export function patchedFiles(patch: string): string[] {
  return [...patch.matchAll(PATCHED_FILE)].map(([, file = ""]) => file.trim());
}
