// Windows gives a program one command line, and cmd.exe, which runs every .cmd and .bat file, reads it by rules of its own.
import path from "node:path";
import { invalid } from "./errors.js";
import { msg } from "./message.js";

export interface Launch {
  program: string;
  args: string[];
  /** Whether the arguments are already quoted. */
  verbatim: boolean;
  /** Added to the child's variables. */
  env: Record<string, string>;
}

/** No AutoRun command, no `!variable!`, and only the outermost quotes are removed. */
const CMD_OPTIONS = ["/d", "/v:off", "/s", "/c"];
/** No quoting makes these characters safe, because a batch file may parse its arguments again any number of times. */
const UNSAFE_IN_BATCH = /["%!\r\n]/;
const NEEDS_NO_QUOTES = /^[\p{L}\p{N}_@+:./\\-]+$/u;

/** The system's own cmd.exe, since ComSpec may name any shell. The caller appends the shell text. */
export function cmdArgv(): string[] {
  return [path.win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32", "cmd.exe"), ...CMD_OPTIONS];
}

function batchWord(word: string): string {
  if (NEEDS_NO_QUOTES.test(word)) return word;
  // Double any trailing backslashes, or the program that finally gets the word would read one as escaping the closing quote.
  let backslashes = 0;
  while (word[word.length - 1 - backslashes] === "\\") backslashes++;
  return `"${word}${"\\".repeat(backslashes)}"`;
}

function throughCmd(text: string, cwd: string, env: Launch["env"]): Launch {
  if (cwd.startsWith("\\\\")) {
    const problem = msg`cmd.exe can't start in the network folder ${cwd}, and would run in the Windows folder instead.`;
    throw invalid("cwd_not_supported", problem, "Map it to a drive letter, or name another folder.");
  }
  const [program = ""] = cmdArgv();
  return { program, args: [...CMD_OPTIONS, `"${text}"`], verbatim: true, env };
}

function batchLaunch(argv: readonly string[], cwd: string): Launch {
  if (argv.some((word) => UNSAFE_IN_BATCH.test(word))) {
    throw invalid(
      "unsafe_argument",
      msg`${argv[0]} is a batch file, and cmd.exe would run or expand an argument that holds ", %, ! or a line break.`,
      "Leave those characters out, pass the text in a file, or run the program that the batch file starts.",
    );
  }
  // Stop cmd.exe from searching the working folder, or the `node` that npm.cmd calls could be a file planted there.
  return throughCmd(argv.map(batchWord).join(" "), cwd, { NoDefaultCurrentDirectoryInExePath: "1" });
}

/** How to start `argv` on Windows, so that the program gets exactly these arguments. */
export function windowsLaunch(argv: readonly string[], cwd: string): Launch {
  const [program = "", ...args] = argv;
  if (/\.(cmd|bat)$/i.test(program)) return batchLaunch(argv, cwd);
  const shell = cmdArgv();
  const isShellText = argv.length === shell.length + 1 && shell.every((word, index) => word === argv[index]);
  if (!isShellText) return { program, args, verbatim: false, env: {} };
  const text = (args.at(-1) ?? "").trim();
  if (/[\r\n]/.test(text)) {
    throw invalid("invalid_input", "cmd.exe runs only the first line of shell text.", "Join the lines with &&.");
  }
  return throughCmd(text, cwd, {});
}
