import { type Argument, baseName, type Invocation, isBareName, type Program, textOf } from "./analysis.js";
import { carriesCode } from "./code-options.js";
import { type Dialect, interpreterInput, isInterpreter, isStream, runsOtherCode, shellDialect } from "./interpreters.js";
import { type Launch, launchOf } from "./launchers.js";
import { readOptions } from "./options.js";
import { doubt, doubtUnnamed, type Folders, type Walk } from "./walk.js";

export const MAX_DEPTH = 8;
const MAX_INVOCATIONS = 1000;
const UNPARSED_SHELLS = new Set(["cmd", "powershell", "pwsh"]);
const INERT_PROGRAMS = new Set(["true", "false", "pwd", "test", "["]);

/** Records a call of a program, and whatever that program would start in turn. */
export function visitProgramCall(walk: Walk, words: readonly Argument[], cwds: Folders): void {
  const [head, ...args] = words;
  if (head === undefined) return;
  const name = head.value;
  if (name === undefined) {
    doubtUnnamed(walk, head.source, "names a program only when it runs");
  } else if (walk.depth > MAX_DEPTH || walk.found.invocations.length >= MAX_INVOCATIONS) {
    doubtUnnamed(walk, name, `lies beyond ${MAX_DEPTH} wrappers or ${MAX_INVOCATIONS} commands`);
  } else {
    const calls = cwds.map(
      (cwd): Invocation => ({ name, args, cwd, program: walk.systemView.locate(name, cwd), role: "program" }),
    );
    // After `cd a; ./b`, the `cd` may have failed, but that case matters only if the old folder has a ./b too.
    const possible = calls.filter((call) => call.program !== undefined || call.cwd === undefined);
    for (const call of possible.length > 0 ? possible : calls.slice(0, 1)) visitInvocation(walk, call);
  }
}

/** A link to an interpreter is still that interpreter, whatever the link is called. */
function kindOf(name: string, program: Program | undefined, platform: NodeJS.Platform): string {
  const typed = baseName(name, platform);
  const real = program === undefined ? typed : baseName(program.realPath, platform);
  if (program?.system && runsOtherCode(typed)) return typed;
  return runsOtherCode(real) && real !== "busybox" && real !== "toybox" ? real : typed;
}

function visitInvocation(walk: Walk, call: Invocation): void {
  walk.found.invocations.push(call);
  if (call.cwd === undefined && call.program === undefined && !isBareName(call.name)) {
    doubt(walk, "hidden", call.name, "is looked for in a folder that can't be told");
  }
  const kind = kindOf(call.name, call.program, walk.systemView.platform);
  const dialect = shellDialect(kind);
  const launch = launchOf(kind, call.args);
  if (dialect !== undefined) visitShell(walk, call, dialect);
  else if (launch !== undefined) visitLaunch(walk, call, launch);
  else if (isInterpreter(kind)) visitInterpreter(walk, call, kind);
  else if (kind === "git" && call.args.some(({ value }) => /^(--config-env=)?alias\..*=/is.test(value ?? "")))
    doubtUnnamed(walk, textOf(call), "defines an alias, which can stand for any command");
  else if (carriesCode(kind, call.args)) doubt(walk, "inline", textOf(call), "hands the program code or a command to run");
  else if (INERT_PROGRAMS.has(kind) && call.program?.system) call.role = "carrier";
}

function visitLaunch(walk: Walk, call: Invocation, launch: Launch): void {
  call.role = call.program?.system && !launch.acts ? "carrier" : "launcher";
  if (launch.doubt !== undefined) doubtUnnamed(walk, textOf(call), launch.doubt);
  for (const variable of launch.variables ?? []) walk.assignments.push({ ...variable, exported: true, cwds: [call.cwd] });
  const inner = { ...walk, depth: walk.depth + 1 };
  for (const command of launch.commands) visitProgramCall(inner, command, [launch.elsewhere ? undefined : call.cwd]);
}

function visitInterpreter(walk: Walk, call: Invocation, kind: string): void {
  call.role = "interpreter";
  const input = interpreterInput(kind, call.args);
  if (input === "inline" && UNPARSED_SHELLS.has(kind)) {
    doubtUnnamed(walk, textOf(call), "gives a shell commands that can't be read beforehand");
  } else if (input === "inline" || (input !== undefined && !attachScript(walk, call, input))) {
    doubt(walk, "inline", textOf(call), "gives an interpreter inline code, or options that may hold some");
  }
}

/** Records the script that the call runs. Returns false if the operand is a stream, or its value or folder is unknown. */
function attachScript(walk: Walk, call: Invocation, [file, ...args]: readonly Argument[]): boolean {
  if (file?.value === undefined || call.cwd === undefined || isStream(file.value)) return false;
  const realPath = walk.systemView.resolve(file.value, call.cwd);
  if (realPath !== undefined) call.script = { realPath, args };
  return realPath === undefined || !isStream(realPath);
}

export const PLAIN_SHELL_OPTIONS = /^(errexit|nounset|pipefail|xtrace|noglob|noclobber)$/;

function visitShell(walk: Walk, call: Invocation, dialect: Dialect): void {
  call.role = "shell";
  const read = readOptions(call.args, { flags: "-c -e -f -l -n -u -v -x --login --noprofile --norc --version", valued: "-o" });
  const has = (name: string): boolean => read?.options.some((option) => option.name === name) ?? false;
  const first = read?.operands[0]?.value;
  if (has("--version") && call.args.length === 1) return;
  if (
    !read ||
    first === undefined ||
    /^[-+]/.test(first) ||
    !read.options.every(({ value }) => !value || PLAIN_SHELL_OPTIONS.test(value))
  ) {
    doubtUnnamed(walk, textOf(call), "gives a shell commands or options that can't be read beforehand");
  } else if (has("-c")) {
    if (call.program?.system) call.role = "carrier";
    if (dialect === "foreign") doubt(walk, "hidden", call.name, "is a shell whose language is not parsed");
    // On Windows the shell may be Git's or WSL's, and each has its own PATH and file system.
    else if (walk.systemView.platform === "win32") doubt(walk, "hidden", call.name, "finds other programs than Windows does");
    walk.scripts.push({ text: first, dialect, cwds: [call.cwd], depth: walk.depth + 1 });
  } else if (!attachScript(walk, call, read.operands)) {
    doubtUnnamed(walk, textOf(call), "gives a shell commands that can't be read beforehand");
  }
}
