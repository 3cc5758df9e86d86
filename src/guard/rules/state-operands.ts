// Stops an allowlisted `cp` or `tee` from silently rewriting the allowlist, and `cat` from reading the keys.

import path from "node:path";
import { isInside, realPathOf, slashedPath } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import {
  type Analysis,
  type Argument,
  baseName,
  type Doubt,
  type Invocation,
  type SystemView,
  textOf,
} from "../policy/analysis.js";
import { gitOperands } from "../policy/code-options.js";
import { ANYTHING, possibleWords } from "../policy/expansions.js";
import { matchesGlob, matchesName } from "../policy/glob.js";
import { operandsIn } from "./binding.js";

/** These open no file, whatever their arguments. */
const ONLY_TEXT = /^(echo|printf|test|\[|tr|basename|dirname|seq|sleep|expr|true|false|pwd)$/;
/** These show only names, sizes and counts. */
const ONLY_FACTS = /^(wc|ls|du|stat|realpath|readlink)$/;
const WILDCARD = /[*?]/;
/** The file endings of what the state folder holds. */
const STATE_ENDING = /^$|\.(json5?|db|db-wal|db-shm|env|key|pem)$/i;
/** Tools that work on whole trees reach the state through any folder above it, without naming it. */
const ARCHIVERS = /^(g?tar|bsdtar|zip|unzip|cpio|pax|7z[ar]?|unar|unrar|rsync|ditto|robocopy|xcopy)$/;
const RECURSIVE = /^(-[a-zA-Z]*[rRa]|--(rec|ar))/;
/** With these options, a source's content lands directly in the destination, or under the source's full path. */
const MERGES = /^(-[a-zA-Z]*[Tt]|--(no-t|pa|t))/;

interface State {
  /** Each folder is listed both by its real path and as configured. */
  dirs: string[];
  files: string[];
  /** Workspaces and skill roots, which never count as state. */
  open: string[];
}

function stateOf(context: Context): State {
  const { locations, config, workspaceDir } = context;
  const spellings = (file: string): string[] => [...new Set([file, realPathOf(file)])];
  const dirs = spellings(locations.stateDir);
  const agents = [config.agents?.defaults, ...Object.values(config.agents?.entries ?? {})];
  const workspaces = [
    workspaceDir,
    path.join(locations.stateDir, "workspace"),
    ...agents.flatMap((agent) => agent?.workspace ?? []),
  ];
  // Installed programs and packages don't count as state either, since ordinary commands name them.
  const programs = ["tools", "environments"].map((name) => path.join(locations.stateDir, name));
  const open = [...workspaces, locations.managedSkillsDir, ...programs].flatMap(spellings);
  return {
    dirs,
    files: [locations.configFile, locations.openclaw.configFile].flatMap(spellings),
    open: open.filter((folder) => dirs.some((dir) => dir !== folder && isInside(dir, folder))),
  };
}

function isState({ dirs, files, open }: State, file: string): boolean {
  return files.includes(file) || (dirs.some((dir) => isInside(dir, file)) && !open.some((folder) => isInside(folder, file)));
}

/** Resolves the part of the path that exists as the kernel would: `link/..` is the parent of the link's target. */
function resolvedPath(systemView: SystemView, file: string, cwd: string): string {
  const parts = file.split("/");
  for (let count = Math.min(parts.length, 64); count > 0; count--) {
    const real = systemView.resolve(parts.slice(0, count).join("/") || "/", cwd);
    if (real !== undefined) return path.join(real, parts.slice(count).join("/"), ".");
  }
  return path.resolve(systemView.resolve(cwd, "") ?? cwd, file);
}

/** Whether a pattern below the real folder `base` can match `target` or, if that is a folder, something in it. */
function mayMatch(base: string, pattern: readonly string[], target: string): boolean {
  if (!isInside(base, target)) return false;
  const names = path.relative(base, target).split(path.sep).filter(Boolean);
  for (const [at, name] of names.entries()) {
    const part = pattern[at];
    if (part === "**") return true;
    if (part === undefined || !matchesName(part, name)) return false;
  }
  return true;
}

/** Whether a word, which may be a pattern, can name a folder that holds `dir`. */
function mayHold(systemView: SystemView, word: string, cwd: string, dir: string): boolean {
  const parts = word.split("/");
  const wild = parts.findIndex((part) => WILDCARD.test(part));
  if (wild < 0) return isInside(resolvedPath(systemView, word, cwd), dir);
  const base = resolvedPath(systemView, `${parts.slice(0, wild).join("/")}${wild > 0 ? "/" : "."}`, cwd);
  const pattern = parts.slice(wild).filter((part) => part !== "" && part !== ".");
  return mayMatch(base, [...pattern, "**"], dir);
}

function mayNameState(state: State, systemView: SystemView, word: string, cwd: string): boolean {
  if (word.includes(ANYTHING)) {
    const ending = word.slice(word.lastIndexOf(ANYTHING) + 1);
    return !/^[^/*?]*\.\w+$/.test(ending.split("/").at(-1) ?? "") || STATE_ENDING.test(ending);
  }
  const parts = word.split("/");
  const wild = parts.findIndex((part) => WILDCARD.test(part));
  const real = resolvedPath(systemView, wild < 0 ? word : `${parts.slice(0, wild).join("/")}${wild > 0 ? "/" : "."}`, cwd);
  if (isState(state, real)) return true;
  // Also flag a path outside the state folder that contains that folder's name: it could be copied over the state folder, or lead
  // there through a link made later.
  const isSpelt = (dir: string): boolean => parts.some((part) => /^\.[^.]/.test(part) && matchesName(part, path.basename(dir)));
  if (wild !== parts.length - 1 && state.dirs.some(isSpelt) && !state.dirs.some((dir) => isInside(dir, real))) return true;
  if (wild < 0) return false;
  const pattern = parts.slice(wild).filter((part) => part !== "" && part !== ".");
  const climbs = pattern.some(
    (part, at) => part === ".." || (at < pattern.length - 1 && part.startsWith(".") && matchesGlob(part, "..")),
  );
  return climbs || [...state.dirs, ...state.files].some((target) => mayMatch(real, pattern, target));
}

/** Git's subcommand and a commit's message name no file. */
function isOnlyText({ name, args }: Invocation, at: number): boolean {
  const subcommand = name === "git" ? gitOperands(args)?.[0] : undefined;
  if (subcommand?.value === undefined) return false;
  const takesMessage = /^(commit|tag|stash|merge)$/.test(subcommand.value);
  const isMessage = takesMessage && args[at]?.splits === false && /^(-a?m|--message)$/.test(args[at - 1]?.value ?? "");
  return isMessage || args[at] === subcommand;
}

function whyAsked({ value }: Argument, cwd: string | undefined): string {
  if (value === undefined) return "has an argument that is known only when it runs, and could name skillmoat's own settings";
  const isLost = cwd === undefined && !path.isAbsolute(value);
  return isLost
    ? "runs in a folder that is known only then, and could reach skillmoat's own settings"
    : "reaches skillmoat's own settings";
}

export function stateOperands(context: Context, analysis: Analysis, systemView: SystemView): Doubt[] {
  const state = stateOf(context);
  const doubts: Doubt[] = [];
  for (const invocation of analysis.invocations) {
    const { name, args, cwd, role, program } = invocation;
    if (role === "carrier" || (program?.system && ONLY_TEXT.test(name))) continue;
    const doubt = (why: string): void => void doubts.push({ kind: "effect", part: textOf(invocation), why });
    const from = cwd ?? path.sep;
    const stateBelow = (word: string): string | undefined => state.dirs.find((dir) => mayHold(systemView, word, from, dir));
    if (cwd !== undefined && isState(state, resolvedPath(systemView, cwd, ""))) doubt("runs in skillmoat's own state folder");
    else if (unpacks(invocation) && stateBelow(".") !== undefined)
      doubt("unpacks in a folder that may hold skillmoat's own settings");
    for (const [at, argument] of args.entries()) {
      if (isOnlyText(invocation, at) || (argument.value === undefined && program?.system && ONLY_FACTS.test(name))) continue;
      const operands = possibleWords(argument, analysis, systemView, cwd).flatMap(operandsIn);
      const words = operands.map((word) => slashedPath(word));
      // In a folder that can't be told, a relative path may lead anywhere.
      const suspects = words.map((word) =>
        cwd !== undefined || path.isAbsolute(word) || word.startsWith("-") ? word : `${ANYTHING}/${word}`,
      );
      const reachesFromAbove = (word: string): boolean => {
        const dir = word === "" ? undefined : stateBelow(word);
        // A link to a parent of the state folder would give the state a path that later checks don't recognise.
        return dir !== undefined && (name === "ln" ? at < args.length - 1 : reachesBelow(invocation, at, dir));
      };
      if (suspects.some((word) => mayNameState(state, systemView, word, from) || reachesFromAbove(word)))
        doubt(whyAsked(argument, cwd));
    }
  }
  return doubts;
}

const isOption = (word: string | undefined): boolean => word?.startsWith("-") === true;

/** Whether the call unpacks an archive, by default into its working folder. */
function unpacks({ name, args }: Invocation): boolean {
  const tool = baseName(name, process.platform);
  if (!/tar$/.test(tool)) return ARCHIVERS.test(tool) && !/^(zip|rsync|ditto)$/.test(tool);
  return args.some(({ value = "x" }, at) => /^(-[a-zA-Z]*x|--(ext|get))/.test(at === 0 ? value.replace(/^-?/, "-") : value));
}

/** Whether the call may read or replace files deep inside argument `at`, a folder that contains `stateDir`. */
function reachesBelow({ name, args }: Invocation, at: number, stateDir: string): boolean {
  const tool = baseName(name, process.platform);
  if (ARCHIVERS.test(tool)) return true;
  const words = args.map(({ value }) => value);
  const has = (option: RegExp): boolean => words.some((word) => word !== undefined && option.test(word));
  if (tool !== "mv" && !(tool === "cp" && has(RECURSIVE))) return false;
  if (at !== words.findLastIndex((word) => !isOption(word)) || has(MERGES)) return true;
  // As the destination, a folder only receives each source under the source's own name.
  const onTheWay = new Set([".", "..", ...stateDir.split(path.sep)]);
  return words.some((word, index) => index !== at && (word === undefined || onTheWay.has(path.basename(word))));
}
