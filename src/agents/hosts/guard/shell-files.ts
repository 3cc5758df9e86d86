// The files that a shell command plainly names, and what it would do with each.
import path from "node:path";
import { slashedPath } from "../../../core/base/paths.js";
import { ownValue } from "../../../core/base/records.js";
import { type Analysis, type Argument, baseName, type Invocation, type SystemView } from "../../../guard/policy/analysis.js";
import { gitOperands } from "../../../guard/policy/code-options.js";
import { ANYTHING, possibleWords } from "../../../guard/policy/expansions.js";
import { operandsIn } from "../../../guard/rules/binding.js";
import { type FileUse, matchingFiles } from "./file-uses.js";

type Access = Pick<FileUse, "access" | "whole">;

const names = (text: string): Set<string> => new Set(text.split(" "));

const ONLY_TEXT = names("echo printf tr basename dirname seq sleep expr which ssh-add");
const LISTS = names("ls du stat realpath readlink tree find fd");
const READS = names("cat head tail less more nl wc cut file cmp diff bat od xxd strings base64 md5sum shasum sha256sum");
const SEARCHES = names("grep egrep fgrep rg");
/** Programs whose first operand is a script, and whose other operands are files to read. */
const FILTERS = names("sed awk gawk jq yq");
const EDITS_IN_PLACE = names("sed perl yq");
const WRITES = names("tee touch mkdir rmdir truncate chmod chown chattr shred unlink patch sponge ed ex vi vim nvim nano");
const REMOVES = names("rm trash trash-put");
const COPIES = names("cp mv ln install rsync scp ditto");
const ARCHIVES = names("tar gtar bsdtar zip 7z 7za 7zr");
const GIT_WRITES = names("clone init checkout restore rm mv apply pull reset clean submodule");
/** Options whose value is a file that the program writes. */
const OUTPUT_OPTIONS: Record<string, RegExp> = {
  curl: /^(-[a-zA-Z]*o|--output(-dir)?)$/,
  wget: /^(-[a-zA-Z]*[OP]|--output-document|--directory-prefix)$/,
  unzip: /^-d$/,
  sort: /^-o$/,
};
/** Options that name a credential for the program to log in with. That use reveals the credential to nobody. */
const LOGIN_OPTIONS: Record<string, RegExp> = { ssh: /^-[iF]$/, scp: /^-[iF]$/, sftp: /^-[iF]$/, kubectl: /^--kubeconfig$/ };
const MAX_PATH_LENGTH = 4096;
const MAX_NAME_BYTES = 255;

const isOption = ({ source }: Argument): boolean => source.startsWith("-");

/** What a program does with its argument at `index`. Undefined if the argument is not a file. */
function accessTo({ name, args }: Invocation, index: number): Access | undefined {
  const tool = baseName(name, process.platform);
  const has = (option: RegExp): boolean => args.some(({ source }) => option.test(source));
  const previous = args[index - 1]?.source ?? "";
  if (ONLY_TEXT.has(tool) || ownValue(LOGIN_OPTIONS, tool)?.test(previous)) return undefined;
  if (ownValue(OUTPUT_OPTIONS, tool)?.test(previous) || (tool === "dd" && args[index]?.source.startsWith("of=")))
    return { access: "write" };
  if (REMOVES.has(tool)) return { access: "write", whole: true };
  if (WRITES.has(tool) || (tool === "find" && has(/^-delete$/))) return { access: "write" };
  if (tool === "find" && has(/^-(exec|ok)/)) return { access: "unknown" };
  if (LISTS.has(tool)) return { access: "list" };
  if (READS.has(tool)) return { access: "read" };
  const takesScript = SEARCHES.has(tool) || FILTERS.has(tool);
  const isFirstOperand = index === args.findIndex((each) => !isOption(each));
  if (takesScript && isFirstOperand && !has(/^(-[a-zA-Z]*[ef]|--(file|regexp|expression))/)) return undefined;
  if (EDITS_IN_PLACE.has(tool) && has(/^(-[a-zA-Z]*i|--in-?place)/)) return { access: "write" };
  if (takesScript) return { access: "read", whole: SEARCHES.has(tool) && has(/^(-[a-zA-Z]*[rR]|--(rec|hidden))/) };
  if (ARCHIVES.has(tool)) {
    const unpacks = /^(-?[a-zA-Z]*x|--extract)/.test(args[0]?.source ?? "") && tool !== "zip";
    return unpacks && previous === "-C" ? { access: "write" } : { access: "read", whole: !unpacks && previous !== "-C" };
  }
  if (COPIES.has(tool)) {
    if (index === destinationIndex(args)) return { access: "write" };
    return { access: tool === "mv" ? "write" : "read", whole: true };
  }
  if (tool !== "git") return { access: "unknown" };
  if (["-m", "-am", "--message"].includes(previous)) return undefined;
  return { access: GIT_WRITES.has(gitOperands(args)?.[0]?.value ?? "") ? "write" : "read" };
}

function destinationIndex(args: readonly Argument[]): number {
  const named = args.findIndex(({ source }) => source === "-t" || source === "--target-directory");
  return named < 0 ? args.findLastIndex((each) => !isOption(each)) : named + 1;
}

/**
 * A best guess at the paths in a word that policy can't evaluate. The first `{a,b}` is expanded, each `[…]` becomes `?`, and the
 * path is cut off at the first segment that holds a variable or a substitution.
 */
function guessedWords(source: string, homeDir: string): string[] {
  const text = source.replace(/["']/g, "").replace(/(?<=^|=)(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => homeDir);
  const known = text.replace(/[^/]*[$`].*$/s, (unknown) => (unknown === text ? "" : "_")).replace(/\[[^\]/]*\]/g, "?");
  const [, before = known, choices = "", after = ""] = /^([^{]*)\{([^{}]*)\}(.*)$/.exec(known) ?? [];
  return choices.split(",").map((choice) => before + choice + after);
}

export function wordReader(analysis: Analysis, systemView: SystemView): (word: Argument, cwd: string | undefined) => string[] {
  // A variable that the command sets is not also assumed to be empty, or `d=out; rm -r "$d/"` would seem to remove the root.
  const assigned = analysis.assignments.map(({ name, value }) => [name, value ?? ANYTHING]);
  const withAssigned = { ...systemView, env: { ...Object.fromEntries(assigned), ...systemView.env } };
  return (word, cwd) => possibleWords(word, analysis, withAssigned, cwd);
}

export function usesOfWord(typed: string, folders: readonly string[], access: Access): FileUse[] {
  const word = slashedPath(typed);
  const isPath = word.length < MAX_PATH_LENGTH && !/[\0\n]/.test(word);
  if (word === "" || !isPath || word.split("/").some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) return [];
  const files = path.isAbsolute(word) ? [word] : folders.map((folder) => `${folder}/${word}`);
  return files.flatMap(matchingFiles).map((file) => ({ file, ...access }));
}

export function filesUsedBy(analysis: Analysis, systemView: SystemView, startDir: string): FileUse[] {
  const read = wordReader(analysis, systemView);
  const wordsOf = (word: Argument, cwd: string | undefined): string[] =>
    read(word, cwd).flatMap((each) => {
      if (!each.includes(ANYTHING)) return each;
      const folder = each.slice(0, each.lastIndexOf("/", each.indexOf(ANYTHING)) + 1);
      return folder === "" ? guessedWords(word.source, systemView.homeDir) : `${folder}_`;
    });
  // If a `cd` could not be followed, assume that a command may run in any folder that some `cd` names.
  const entered = analysis.shellOperands.filter(({ use }) => use === "enter").flatMap(({ word, cwd }) => wordsOf(word, cwd));
  const anyFolder = [startDir, ...entered.map((folder) => path.resolve(startDir, folder))];
  const foldersOf = (cwd: string | undefined): string[] => (cwd === undefined ? anyFolder : [cwd]);
  const uses: FileUse[] = [];
  const add = (words: string[], cwd: string | undefined, access: Access): void => {
    for (const word of words) for (const use of usesOfWord(word, foldersOf(cwd), access)) uses.push(use);
  };

  for (const { word, cwd, use } of analysis.shellOperands)
    add(wordsOf(word, cwd), cwd, { access: use === "enter" ? "list" : use });
  for (const invocation of analysis.invocations) {
    const { name, args, cwd, role } = invocation;
    if (role === "carrier") continue;
    if (name.includes("/")) add([name], cwd, { access: "read" });
    for (const [index, argument] of args.entries()) {
      // Skip a launcher's arguments: the command that it starts is judged as an invocation of its own.
      const access = role === "launcher" && path.basename(name) !== "find" ? undefined : accessTo(invocation, index);
      if (access === undefined) continue;
      const words = wordsOf(argument, cwd).flatMap(operandsIn);
      add(
        words.filter((word) => !word.startsWith("-")),
        cwd,
        access,
      );
    }
    if (COPIES.has(path.basename(name)))
      add(
        copyDestinations(args, (word) => wordsOf(word, cwd)),
        cwd,
        { access: "write" },
      );
  }
  return uses;
}

/** The paths that a copy writes if its destination is a folder: one for each source, under that source's name. */
function copyDestinations(args: readonly Argument[], wordsOf: (word: Argument) => string[]): string[] {
  const destination = args[destinationIndex(args)];
  if (destination === undefined) return [];
  const sources = args.filter((each) => each !== destination && !isOption(each)).flatMap(wordsOf);
  return wordsOf(destination).flatMap((folder) =>
    folder === "" ? [] : sources.map((name) => `${folder}/${path.basename(name)}`),
  );
}
