import path from "node:path";
import { type Argument, textOf, valuesOf } from "./analysis.js";
import type { Dialect } from "./interpreters.js";
import { readOptions } from "./options.js";
import { PLAIN_SHELL_OPTIONS, visitProgramCall } from "./program-call.js";
import { anyOf, doubt, doubtUnnamed, type Folders, noteOperand, type Walk } from "./walk.js";

/** The folders that the shell may be in after a command: one list if it succeeded, and one if it failed. */
export interface Flow {
  ok: Folders;
  failed: Folders;
}

const INERT = new Set([":", "true", "false", "pwd", "exit", "shift", "break", "continue"]);
/** Builtins that can run code or redefine later commands. The shell always prefers them to a program of that name on PATH. */
const UNFOLLOWED = new Set(
  `. source eval trap alias unalias bind builtin command exec enable hash declare typeset local readonly let unset shopt set
  export read mapfile readarray getopts pushd popd dirs fc history compgen complete compopt jobs fg bg disown wait ulimit umask
  caller help logout return suspend times chdir`.split(/\s+/),
);

/** Records one simple command of a shell, where a name may mean a builtin. */
export function visitShellCall(walk: Walk, words: readonly Argument[], cwds: Folders, dialect: Dialect): Flow {
  const [head, ...args] = words;
  const name = head?.value ?? "";
  const stays = { ok: cwds, failed: cwds };
  if (name === "cd" || name === "pushd") noteOperand(walk, args.at(-1), cwds, "enter");
  if (name === "cd") return { ok: anyOf(cwds.map((cwd) => destination(walk, args, cwd))), failed: cwds };
  if (INERT.has(name) || isHarmless(walk, name, args, cwds)) return stays;
  if (name === "test" || name === "[" || name === "printf") {
    if (mayNameVariable(name, args))
      doubt(walk, "hidden", textOf({ name, args }), "may evaluate an array subscript, which can run code");
    if (name !== "printf") return stays;
  }
  const inner = /^(command|builtin|exec)$/.test(name) && words.length < 1000 ? readOptions(args, {})?.operands : undefined;
  if (inner !== undefined && name !== "exec") return visitShellCall(walk, inner, cwds, dialect);
  if (inner !== undefined || !UNFOLLOWED.has(name)) {
    visitProgramCall(walk, inner ?? words, cwds);
    return stays;
  }
  const values = valuesOf(args);
  const why = "is a shell builtin whose effect is not followed";
  if (name === "eval" && !values) doubtUnnamed(walk, textOf({ name, args }), why);
  else doubt(walk, "hidden", textOf({ name, args }), why);
  // The code that `eval` and `source` would run is still recorded, so that the denylist and the approval cover it.
  if (name === "eval" && values) walk.scripts.push({ text: values.join(" "), dialect, cwds, depth: walk.depth + 1 });
  if (name === "." || name === "source") visitInput(walk, args[0], cwds);
  return stays;
}

export function visitInput(walk: Walk, file: Argument | undefined, cwds: Folders): void {
  noteOperand(walk, file, cwds, "read");
  for (const cwd of cwds) {
    const realPath = cwd !== undefined && file?.value ? walk.systemView.resolve(file.value, cwd) : undefined;
    if (realPath !== undefined) walk.found.inputs.push(realPath);
  }
}

function destination({ systemView }: Walk, args: readonly Argument[], cwd: string | undefined): string | undefined {
  if (args.length > 1) return undefined;
  const target = args.length === 0 ? systemView.homeDir : args[0]?.value;
  if (target === undefined || target.startsWith("-")) return undefined;
  const base = path.isAbsolute(target) ? target : cwd;
  if (base === undefined) return undefined;
  // The shell resolves `..` against the path as typed, and the kernel against the real path. The folder is known only if both
  // agree.
  const folder = path.resolve(base, target);
  return systemView.resolve(target, base) === systemView.resolve(folder, base) && systemView.resolve(folder, base)
    ? folder
    : undefined;
}

function isHarmless(walk: Walk, name: string, args: readonly Argument[], cwds: Folders): boolean {
  const values = valuesOf(args);
  if (values === undefined) return false;
  if (name === "wait") return values.length === 0;
  if (name === "command") return /^-[vV]$/.test(values[0] ?? "");
  if (name === "set") {
    const namesOption = (at: number): boolean => values[at]?.endsWith("o") ?? false;
    const isPlain = (value: string, at: number): boolean =>
      namesOption(at - 1) ? PLAIN_SHELL_OPTIONS.test(value) : /^[-+][eufx]*o?$/.test(value) && value.length > 1;
    return values.length > 0 && values.every(isPlain);
  }
  if (name !== "read") return false;
  const names = values.filter((value) => value !== "-r");
  if (!names.every((variable) => /^[A-Za-z_]\w*$/.test(variable))) return false;
  for (const variable of names) walk.assignments.push({ name: variable, value: undefined, exported: false, cwds });
  return true;
}

/** `test -v 'a[$(cmd)]'` and `printf -v 'a[$(cmd)]'` run `cmd`. An expansion could supply the `-v` or the subscript. */
function mayNameVariable(name: string, args: readonly Argument[]): boolean {
  if (name === "printf") return args.length > 0 && /^-v|%[^a-zA-Z%]{0,20}n/.test(args[0]?.value ?? "-v");
  return args.some((argument, at) => {
    const next = args[at + 1];
    return argument.splits || ((argument.value ?? "-v") === "-v" && next !== undefined && (next.value ?? "[").includes("["));
  });
}
