// Which files in a git folder may be applied. Hooks and many settings may not, since git runs them as commands.

import fs from "node:fs";
import path from "node:path";
import { sha256 } from "../../core/base/digest.js";
import { isInside } from "../../core/base/paths.js";
import type { Entry } from "../changes/entry.js";
import { entryAt, sizeOf } from "../changes/entry.js";
import type { Difference } from "./draft.js";

/** Git's data files, by their path in the git folder. Anything else there could make git run something, and is withheld. */
const DATA = new RegExp(
  "^(" +
    [
      "(objects|refs|logs|reftable|rr-cache|lfs|branches)(/.*)?",
      "([A-Z_]*HEAD|[A-Z_]+MSG|MERGE_MODE|MERGE_RR|AUTO_MERGE|index|packed-refs|shallow|description|locked|gc\\.log)",
      "sharedindex\\.\\w+",
      "info/(exclude|refs|sparse-checkout)",
    ].join("|") +
    ")$",
);
const BORROWED_OBJECTS = /^objects\/info\/(http-)?alternates$/i;

const PLAIN_SETTINGS = new RegExp(
  "^(" +
    [
      "core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol)",
      "user\\.(name|email)",
      "init\\.defaultbranch",
      "extensions\\.(objectformat|refstorage)",
      "branch\\.merge",
      "remote\\.fetch",
    ].join("|") +
    ")$",
);
/** Remote URLs that are safe to keep. Other kinds make git start a helper program. */
const PLAIN_ADDRESS = /^((https?|ssh|git):\/\/\w|\w[\w.-]*@\w[\w.-]*:(?!:))\S*$/;
const MAX_CONFIG_BYTES = 1024 * 1024;

export interface GitPath {
  gitDir: string;
  /** With `/` between its parts, and "" for the folder itself. */
  inside: string;
}

/** Where a path lies in a `.git` folder, or in one of `gitDirs`. */
export function gitPathOf(file: string, gitDirs: readonly string[] = []): GitPath | undefined {
  const named = /^.*?[\\/]\.git(?=[\\/]|$)/i.exec(file)?.[0];
  const gitDir = named ?? gitDirs.find((folder) => isInside(folder, file));
  return gitDir === undefined ? undefined : { gitDir, inside: file.slice(gitDir.length + 1).replaceAll(path.sep, "/") };
}

/** Whether git only reads this file as data. The same names count inside a linked worktree's `worktrees/NAME` folder. */
export function isGitData({ inside }: GitPath): boolean {
  const own = inside.replace(/^worktrees\/[^/]+\//, "");
  return DATA.test(own) && !BORROWED_OBJECTS.test(own);
}

const SETTING =
  /^((?:worktrees\/[^/]+|modules\/.+?)\/)?(config(\.worktree)?|commondir|gitdir|hooks\/.+|objects\/info\/alternates)$/i;

/** For a hook or a setting: the folder of the repository, worktree or submodule that it affects. */
export function affectedFolder({ gitDir, inside }: GitPath): string | undefined {
  const match = SETTING.exec(inside);
  return match ? path.resolve(gitDir, match[1] ?? "") : undefined;
}

export function isSampleHook({ inside }: GitPath): boolean {
  return /^(modules\/.+\/)?hooks\/[^/]+\.sample$/.test(inside);
}

function isPlain(section: string, key: string, value: string): boolean {
  if (/["\\\p{Cc}]/u.test(value)) return false;
  if (section === "remote" && key === "url") return PLAIN_ADDRESS.test(value);
  if (section === "branch" && key === "remote") return /^(\.|\w[\w.-]*)$/.test(value);
  return PLAIN_SETTINGS.test(`${section}.${key}`);
}

/** Rewrites a config with only its harmless settings, so that git can't parse it differently than we did. */
export function plainConfig(text: string): { text: string; dropped: string[] } {
  const lines: string[] = [];
  const dropped: string[] = [];
  let section = "";
  let heading: string | undefined;
  for (const line of text.split("\n").map((each) => each.trim())) {
    if (line === "" || /^[#;]/.test(line)) continue;
    if (line.startsWith("[")) {
      const match = /^\[([a-z]+)(?: "[^"\\\p{Cc}]+")?\]$/iu.exec(line);
      section = match?.[1]?.toLowerCase() ?? "";
      heading = line;
      if (!match) dropped.push(line.slice(0, 80));
      continue;
    }
    const [, key = line.slice(0, 80), value = ""] = /^([a-z][a-z\d-]*)\s*=\s*(.*)$/is.exec(line) ?? [];
    if (!isPlain(section, key.toLowerCase(), value)) {
      dropped.push(`${section}.${key}`);
      continue;
    }
    if (heading !== undefined) lines.push(heading);
    heading = undefined;
    lines.push(`\t${key} = ${value}`);
  }
  return { text: lines.map((line) => `${line}\n`).join(""), dropped };
}

/**
 * The sanitised config that is applied for a new repository. It is a separate file, so that the draft's version stays intact for
 * later commands and for recognising a repository that only moved.
 */
export function withPlainConfig(difference: Difference, draftDir: string): { plain: Difference; dropped: string[] } {
  const after = difference.after as Entry;
  const written = sizeOf(after) > MAX_CONFIG_BYTES ? undefined : fs.readFileSync(difference.content, "utf8");
  const { text, dropped } = plainConfig(written ?? "");
  if (text === written) return { plain: difference, dropped };
  const content = path.join(draftDir, `config-${sha256(difference.path).slice(0, 16)}`);
  // Remove an earlier one instead of overwriting it: it may be hard-linked into the real folder.
  fs.rmSync(content, { force: true });
  fs.writeFileSync(content, text, { flag: "wx", mode: after.mode });
  const plain = { ...difference, content, after: { ...(entryAt(content) as Entry), hash: sha256(text) } };
  return { plain, dropped: written === undefined ? ["all of it, as it is too large"] : dropped };
}
