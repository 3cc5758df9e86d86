import fs from "node:fs";
import path from "node:path";
import { invalid, refusal } from "../base/errors.js";
import { findProgram, isExecutableFile } from "../base/find-program.js";
import { statOf } from "../base/paths.js";
import { containedPath } from "../base/read-file.js";
import { ownValue } from "../base/records.js";
import type { Context } from "../context/context.js";
import type { TypedSkill } from "../skills/skill.js";

/** By file ending, the programs that can run a file. The first one installed is used. */
const INTERPRETERS: Record<string, string[]> = {
  ".js": ["node"],
  ".mjs": ["node"],
  ".cjs": ["node"],
  ".py": ["python3", "python"],
  ".sh": ["bash", "sh"],
  ".bash": ["bash"],
  ".rb": ["ruby"],
  ".pl": ["perl"],
  ".php": ["php"],
  ".lua": ["lua"],
  ".r": ["Rscript"],
  ".ps1": ["pwsh"],
  ".ts": Reflect.get(process.features, "typescript") ? ["node"] : ["tsx", "bun"],
};

const SET_ENTRY = "Set `entry` in the manifest to a file, or to a command such as [python3, src/main.py].";

/** The command line that starts a typed skill, in its own folder. */
export function entryCommand(context: Context, skill: TypedSkill): string[] {
  const entry = skill.manifest.entry ?? defaultEntry(skill);
  const isOwnFile = (word: string): boolean =>
    !path.isAbsolute(word) && statOf(path.join(skill.baseDir, word))?.isFile() === true;
  const words = typeof entry !== "string" ? entry : isOwnFile(entry) ? [entry] : entry.split(/\s+/);
  const [first = "", ...args] = words.map((word) => word.replaceAll("{baseDir}", () => skill.baseDir));
  if (isOwnFile(first)) return [...commandForFile(context, skill, containedPath(skill.baseDir, first)), ...args];
  if (!path.isAbsolute(first) && (/[\\/]/.test(first) || ownValue(INTERPRETERS, path.extname(first)))) {
    throw invalid("entry_not_found", `${skill.name} has no file ${first}.`, SET_ENTRY);
  }
  return [requireProgram(context, skill, [first]), ...args];
}

function requireProgram({ env, host }: Context, skill: TypedSkill, names: string[]): string {
  // JavaScript runs on the Node that runs skillmoat, so it needs nothing installed.
  const found = names.map((name) => (name === "node" ? process.execPath : findProgram(name, env, host.platform))).find(Boolean);
  if (found) return found;
  throw refusal(
    "skill_not_ready",
    `${skill.name} needs ${names.join(" or ")}, which is not on PATH.`,
    "Install it, then run the skill again.",
  );
}

function commandForFile(context: Context, skill: TypedSkill, file: string): string[] {
  const [named = "", ...options] = interpreterLine(file);
  const byEnding = ownValue(INTERPRETERS, path.extname(file).toLowerCase()) ?? [];
  if (named === "" && byEnding.length === 0) {
    if (isExecutableFile(file)) return [file];
    throw invalid("unknown_entry", `It is not clear what runs ${file}.`, `Give it a #! line. ${SET_ENTRY}`);
  }
  return [requireProgram(context, skill, named === "" ? byEnding : [named, path.basename(named), ...byEnding]), ...options, file];
}

/** The words of a `#!` line without `env`. Reading it here spares a script its run bit and survives CRLF. */
function interpreterLine(file: string): string[] {
  const start = Buffer.alloc(256);
  const descriptor = fs.openSync(file, "r");
  try {
    const line = /^\uFEFF?#!(.*)/.exec(start.toString("utf8", 0, fs.readSync(descriptor, start)))?.[1] ?? "";
    return line
      .trim()
      .replace(/^\S*\/env\s+(-S\s+)?/, "")
      .split(/\s+/);
  } finally {
    fs.closeSync(descriptor);
  }
}

function defaultEntry({ baseDir, name }: TypedSkill): string {
  const filesIn = (folder: string): string[] =>
    statOf(path.join(baseDir, folder))?.isDirectory()
      ? fs
          .readdirSync(path.join(baseDir, folder), { withFileTypes: true })
          .flatMap((entry) => (entry.isDirectory() ? [] : path.join(folder, entry.name)))
      : [];
  const isSource = (file: string): boolean =>
    !/^(\.|__init__\.py$)/.test(path.basename(file)) &&
    (Object.hasOwn(INTERPRETERS, path.extname(file).toLowerCase()) || isExecutableFile(path.join(baseDir, file)));
  const isMain = (file: string): boolean => path.parse(file).name === "main";
  const sources = filesIn("src").filter(isSource);
  const candidates =
    [sources.filter(isMain), filesIn(".").filter(isMain).filter(isSource), sources].find((files) => files.length > 0) ?? [];
  if (candidates.length === 1 && candidates[0] !== undefined) return candidates[0];
  const found =
    candidates.length === 0 ? "has no src/main.*, main.* or source file in src/" : `could start from ${candidates.join(" or ")}`;
  throw invalid("entry_not_found", `${name} ${found}.`, SET_ENTRY);
}
