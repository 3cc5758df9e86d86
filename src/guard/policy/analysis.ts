import path from "node:path";
import type { Env } from "../../core/base/find-program.js";
import { inertLine } from "../../core/base/inert-text.js";

/** What is to be run: a program with its arguments, or text for a shell. */
export type Subject = { argv: readonly string[] } | { text: string };

/** The language of shell text. Text for cmd.exe or PowerShell is `unparsed`. */
export type ShellLanguage = "bash" | "posix" | "unparsed";

export interface Argument {
  /** As it was written, for messages. */
  source: string;
  /** Undefined if the value is known only at run time, as with `$x` or `*.txt`. */
  value: string | undefined;
  /** Whether it may become several arguments, or none. */
  splits: boolean;
  /** What is known about the argument when `value` is undefined. If absent, the argument could be anything. */
  pieces?: readonly Piece[] | undefined;
}

/** A part of a word: text that matches one of several patterns, a variable's value, or text known only at run time. */
export type Piece = { patterns: readonly string[] } | { variable: string } | { unknown: true };

export interface Assignment {
  name: string;
  value: string | undefined;
  /** The words that may be assigned, if `value` is unknown. If absent, it could be anything. */
  words?: readonly Argument[] | undefined;
  exported: boolean;
  cwds: readonly (string | undefined)[];
}

export interface Program {
  /** The path at which the program was found, which may be a symlink. */
  path: string;
  realPath: string;
  /** Whether it was found in a system folder, where a program's name can be trusted. */
  system: boolean;
  /** Other paths of the same system program, such as /bin/ls for /usr/bin/ls. */
  aliases: readonly string[];
}

/** All that policy knows about the machine. It is passed in, so that policy itself touches no file. */
export interface SystemView {
  env: Env;
  homeDir: string;
  platform: NodeJS.Platform;
  /** Finds the program that a name or a path would run from `cwd`. */
  locate(name: string, cwd: string | undefined): Program | undefined;
  /** The real path of something that exists. */
  resolve(file: string, cwd: string): string | undefined;
  /** Identifies the content of a regular file. */
  fingerprint(realPath: string): string | undefined;
}

/** One program that the command would start. */
export interface Invocation {
  /** The name or path as typed. */
  name: string;
  args: readonly Argument[];
  /** Undefined after a `cd` that could not be followed. */
  cwd: string | undefined;
  program: Program | undefined;
  /** A `carrier` (`env`, `sh -c`, `true`) only starts other invocations, which are judged themselves, so it needs no rule. */
  role: "program" | "shell" | "interpreter" | "launcher" | "carrier";
  /** The file that a shell or an interpreter is told to run, with the arguments that it gets. */
  script?: { realPath: string; args: readonly Argument[] };
}

/** A part of the command that no allowlist can vouch for. */
export interface Doubt {
  /** `hidden`: it may start a program that the analysis cannot name. `inline`: code for an interpreter. */
  kind: "hidden" | "inline" | "effect";
  part: string;
  why: string;
  /** For a `hidden` doubt: it certainly runs commands, and not even their names are known. */
  runsUnnamed?: true;
}

/** A file or folder that the shell itself opens, for a redirection, `source` or `cd`. */
export interface ShellOperand {
  word: Argument;
  cwd: string | undefined;
  use: "read" | "write" | "enter";
}

export interface Analysis {
  invocations: Invocation[];
  doubts: Doubt[];
  /** Files that redirections and `source` read, as real paths. */
  inputs: string[];
  shellOperands: ShellOperand[];
  assignments: readonly Assignment[];
}

export function literal(value: string): Argument {
  return { source: value, value, splits: false };
}

/** The values of the arguments, if all are known. */
export function valuesOf(args: readonly Argument[]): string[] | undefined {
  const values = args.map((argument) => argument.value);
  return values.every((value) => value !== undefined) ? values : undefined;
}

export function isBareName(name: string): boolean {
  return !name.includes("/") && !name.includes(path.sep);
}

/** A program's name without its folder and, on Windows, without its ending and case. */
export function baseName(file: string, platform: NodeJS.Platform): string {
  if (platform !== "win32") return path.posix.basename(file);
  return path.win32.basename(file.toLowerCase()).replace(/\.(exe|com|bat|cmd)$/, "");
}

export function textOf({ name, args }: Pick<Invocation, "name" | "args">): string {
  return [name, ...args.map((argument) => argument.source)].join(" ");
}

const QUOTED_LENGTH = 100;

/** A part of a command for a one-line message. It is cut between words, since half a secret would escape redaction. */
export function quoted(part: string): string {
  const end = part.indexOf(" ", QUOTED_LENGTH);
  return `\`${inertLine(end < 0 ? part : `${part.slice(0, end)} …`)}\``;
}
