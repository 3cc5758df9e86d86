// The output of a finished command, prepared for the hints to read.

import path from "node:path";
import { realPathOf, resolveUserPath } from "../../../core/base/paths.js";
import type { Outside, SandboxProfile } from "../profile/profile.js";

const MAX_NAMES = 40;
const MAX_NAME_LENGTH = 1024;

export interface Evidence {
  profile: SandboxProfile;
  outside: Outside;
  argv: readonly string[];
  exitCode: number;
  /** The last part of stderr and of stdout. */
  output: string;
}

export const NAME_A_FOLDER = "in `folders` (`--folder`)";

export function linesWith(pattern: RegExp, { output }: Evidence): string[] {
  return output.split("\n").filter((line) => pattern.test(line));
}

/** Possible file names in these texts: quoted parts first, then parts between colons, then single words. */
export function fileNamesIn(texts: readonly string[]): string[] {
  const quoted = texts.flatMap((text) => [...text.matchAll(/(?<!\w)['"‘`]([^'"’\n]+)['"’]/g)].map((match) => match[1] ?? ""));
  const parts = texts.flatMap((text) => text.split(": ").slice(1));
  const single = texts.flatMap((text) => text.split(/[\s'"‘’`=<>|;&(),]+/)).map((word) => word.replace(/[:.]$/, ""));
  const whole = texts.filter((text) => /^[/~][^:]*$/.test(text));
  const names = [...quoted, ...whole, ...parts, ...single.filter((word) => /[/.]/.test(word))];
  const usable = names.filter((name) => name !== "" && name.length < MAX_NAME_LENGTH && !/[\0\n]/.test(name));
  return [...new Set(usable.map((name) => name.replace(/^file:\/\//, "")))].slice(0, MAX_NAMES);
}

export function pathInside(name: string, { profile, outside }: Evidence): string {
  return resolveUserPath(name.replace(/^\$HOME\b/, "~"), outside.homeDir, profile.cwd, path.posix);
}

export function scratchTarget({ profile }: Evidence): string | undefined {
  const scratch = profile.scope && realPathOf(profile.scope.scratch);
  return profile.mounts.find(({ source }) => source === scratch)?.target;
}

/** A command chose this text, so it is quoted. */
export function shown(name: string): string {
  return JSON.stringify(name);
}
