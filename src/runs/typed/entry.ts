import fs from "node:fs";
import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { findProgram, isExecutableFile } from "../../core/base/find-program.js";
import { msg } from "../../core/base/message.js";
import { statOf } from "../../core/base/paths.js";
import { containedPath } from "../../core/base/read-file.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import type { Manifest, TypedSkill } from "../../skills/format/skill.js";
import { setupCall } from "../../skills/loading/environment-status.js";
import { listEnvironments } from "../../skills/loading/environments.js";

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

interface OwnFile {
  /** Relative to the skill's folder, with `/` between its parts. */
  path: string;
  executable: boolean;
}

/** The manifest's entry as words, or the default file. Throws where that names a file that `files` lacks. */
export function entryWords(
  name: string,
  { entry: declared }: Manifest,
  files: readonly OwnFile[],
): { words: string[]; startsWithFile: boolean } {
  const entry = declared ?? defaultEntry(name, files);
  const isOwnFile = (word: string): boolean =>
    files.some((file) => file.path === path.posix.normalize(word.replace(/^\{baseDir\}\//, "").replaceAll("\\", "/")));
  const wordsIn = (text: string): string[] => (isOwnFile(text) ? [text] : text.split(/\s+/));
  const words = typeof entry === "string" ? wordsIn(entry) : entry;
  const [first = ""] = words;
  if (!isOwnFile(first) && !path.isAbsolute(first) && (/[\\/]/.test(first) || ownValue(INTERPRETERS, path.extname(first)))) {
    throw invalid("entry_not_found", msg`${name} has no file ${first}.`, SET_ENTRY);
  }
  return { words, startsWithFile: isOwnFile(first) };
}

/** The files that an entry could be: those in the skill's folder, in `src/`, and beside whatever the manifest names. */
function entryCandidates({ baseDir, manifest }: TypedSkill): OwnFile[] {
  const [named = ""] = [manifest.entry ?? []].flat();
  const folders = new Set([".", "src", path.posix.dirname(named.replace(/^\{baseDir\}\//, "").replaceAll("\\", "/"))]);
  return [...folders].flatMap((folder) => {
    const real = path.join(baseDir, folder);
    const entries = statOf(real)?.isDirectory() ? fs.readdirSync(real, { withFileTypes: true }) : [];
    const files = entries.filter((entry) => !entry.isDirectory());
    return files.map(({ name }) => ({
      path: path.posix.join(folder, name),
      executable: isExecutableFile(path.join(real, name)),
    }));
  });
}

/** The command line that starts a typed skill, in its own folder. */
export function entryCommand(context: Context, skill: TypedSkill): string[] {
  const { words, startsWithFile } = entryWords(skill.name, skill.manifest, entryCandidates(skill));
  const [first = "", ...args] = words.map((word) => word.replaceAll("{baseDir}", () => skill.baseDir));
  if (!startsWithFile) return [requireProgram(context, skill, [first]), ...args];
  return [...commandForFile(context, skill, containedPath(skill.baseDir, first.replaceAll("\\", "/"))), ...args];
}

function requireProgram(context: Context, skill: TypedSkill, names: string[]): string {
  const { env, machine } = context;
  // A bare name is looked up where the skill runs, with the skill's environment first on PATH.
  const own = listEnvironments(context).flatMap(({ baseDir, programs }) => (baseDir === skill.baseDir ? programs : []));
  const provided = names.find((name) => own.includes(name));
  if (provided !== undefined) return provided;
  // JavaScript runs on the Node that runs skillmoat, so it needs nothing installed.
  const found = names
    .map((name) => (name === "node" ? process.execPath : findProgram(name, env, machine.platform)))
    .find(Boolean);
  if (found) return found;
  throw refusal(
    "skill_not_ready",
    msg`${skill.name} needs ${names.join(" or ")}, which is not on PATH.`,
    msg`Install it, then run the skill again. If one of the skill's packages provides it, ask with ${setupCall(context, skill.name)}.`,
  );
}

function commandForFile(context: Context, skill: TypedSkill, file: string): string[] {
  const [named = "", ...options] = interpreterLine(file);
  const byEnding = ownValue(INTERPRETERS, path.extname(file).toLowerCase()) ?? [];
  if (named === "" && byEnding.length === 0) {
    if (isExecutableFile(file)) return [file];
    throw invalid("unknown_entry", msg`It is not clear what runs ${file}.`, msg`Give it a #! line. ${SET_ENTRY}`);
  }
  return [requireProgram(context, skill, named === "" ? byEnding : [named, path.basename(named), ...byEnding]), ...options, file];
}

/**
 * The words of a `#!` line, without `env`. Parsing it here means that a script needs no execute bit, and may have CRLF endings.
 */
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

function defaultEntry(name: string, files: readonly OwnFile[]): string {
  const isSource = ({ path: file, executable }: OwnFile): boolean =>
    !/^(\.|__init__\.py$)/.test(path.basename(file)) &&
    (executable || Object.hasOwn(INTERPRETERS, path.extname(file).toLowerCase()));
  const sources = files.filter(isSource).map((file) => file.path);
  const patterns = [/^src\/main(\.[^./]+)?$/, /^main(\.[^./]+)?$/, /^src\/[^/]+$/];
  const [only, ...others] =
    patterns.map((pattern) => sources.filter((file) => pattern.test(file))).find((found) => found.length > 0) ?? [];
  if (only !== undefined && others.length === 0) return only;
  const found =
    only === undefined
      ? "has no src/main.*, main.* or source file in src/"
      : `could start from ${[only, ...others].join(" or ")}`;
  throw invalid("entry_not_found", msg`${name} ${found}.`, SET_ENTRY);
}
