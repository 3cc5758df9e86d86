import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import { type Env, findProgram } from "../../core/base/find-program.js";
import { msg } from "../../core/base/message.js";
import { realPathOf, resolveUserPath, statOf } from "../../core/base/paths.js";
import { cmdArgv } from "../../core/base/windows-command.js";
import type { Context } from "../../core/context/context.js";
import type { ShellLanguage, Subject, SystemView } from "../policy/analysis.js";
import { execConfig } from "./effective-policy.js";

export interface Shell {
  /** The shell's command line, to which the shell text is appended. */
  argv: string[];
  dialect: ShellLanguage;
}

/** Variables that would make a shell run code, or find programs, that policy never saw. */
const SHELL_HOOKS =
  /^(BASH_ENV|ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|CDPATH|GLOBIGNORE|EXECIGNORE|POSIXLY_CORRECT|PS4|IFS|OLDPWD)$/;

export function subjectOf({ argv, command }: { argv?: readonly string[] | undefined; command?: string | undefined }): Subject {
  if (argv?.[0] && command === undefined) return { argv };
  if (!argv?.length && command?.trim()) return { text: command };
  throw invalid(
    "invalid_input",
    "Give either a program with its arguments, or shell text.",
    'Write `-- git status`, or `--command "git status | head"`.',
  );
}

/** The real folder that an unsandboxed command runs in. The workspace need not exist yet. */
export function unsandboxedCwd({ workspaceDir, machine }: Context, named: string | undefined): string {
  const folder = named === undefined ? workspaceDir : resolveUserPath(named, machine.homeDir, workspaceDir);
  if (named === undefined || statOf(folder)?.isDirectory()) return realPathOf(folder);
  throw invalid("cwd_not_found", msg`${folder} is not a folder.`, "Create it, or name another one.");
}

/**
 * The variables of `env` that an unsandboxed command keeps. Relative PATH entries are dropped, so that a shell finds the same
 * programs as policy did.
 */
export function commandEnv(context: Context, cwd: string, env: Env): Record<string, string> {
  const { PATH, Path, ...inherited } = env;
  const folders = [...(execConfig(context).pathPrepend ?? []), ...(PATH ?? Path ?? "").split(path.delimiter)].filter(
    path.isAbsolute,
  );
  const kept = Object.entries(inherited).flatMap(([name, value]) =>
    value === undefined || SHELL_HOOKS.test(name) ? [] : [[name, value]],
  );
  return {
    ...Object.fromEntries(kept),
    PATH: folders.join(path.delimiter) || "/usr/bin:/bin",
    PWD: cwd,
    HOME: context.machine.homeDir,
  };
}

export const POSIX_SHELL: Shell = { argv: ["/bin/sh", "-c", "--"], dialect: "posix" };

/** The system's own bash comes first: a `bash` earlier on PATH could be anything. */
export function machineShell(context: Context): Shell {
  if (process.platform === "win32") return { argv: cmdArgv(), dialect: "unparsed" };
  const bash = findProgram("/bin/bash", {}) ?? findProgram("bash", context.machine.env);
  return bash === undefined ? POSIX_SHELL : { argv: [bash, "--noprofile", "--norc", "-c", "--"], dialect: "bash" };
}

/** Text that is only a plain program call is judged and run as that call. Anything else, including a builtin, needs the shell. */
export function withoutShell(subject: Subject, cwd: string, systemView: SystemView): Subject {
  const argv = "text" in subject ? plainWords(subject.text) : undefined;
  const isProgram = argv?.[0] !== undefined && systemView.locate(argv[0], cwd) !== undefined;
  return isProgram ? { argv } : subject;
}

const BARE = String.raw`[\p{L}\p{N}_@+=:,./\\*?~-]`;
/** A backslash before the closing quote would escape it, for most programs. */
const QUOTED = String.raw`"[^"%!$\x60\p{Cc}]*(?<!\\)"`;
const WORD = new RegExp(String.raw`(?:${BARE}|(?<![\\"])${QUOTED})+`, "gu");

/**
 * The words of text that has no operator, variable or escape in it. Undefined for all other text. cmd.exe's language is not
 * parsed, but such text is only a program and its arguments, and can run without a shell.
 */
export function plainWords(text: string): string[] | undefined {
  const line = text.trim();
  const between = line.replace(WORD, "");
  if (!/^[ \t]*$/.test(between)) return undefined;
  return line.match(WORD)?.map((word) => word.replaceAll('"', ""));
}
