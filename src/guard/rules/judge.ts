import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import { type Env, findProgram } from "../../core/base/find-program.js";
import { msg } from "../../core/base/message.js";
import { realPathOf, resolveUserPath, statOf } from "../../core/base/paths.js";
import { cmdArgv } from "../../core/base/windows-command.js";
import type { Context } from "../../core/context/context.js";
import { analyse } from "../policy/analyse.js";
import type { Analysis, ShellLanguage, Subject, SystemView } from "../policy/analysis.js";
import type { Policy, Verdict } from "../policy/decide.js";
import { decide } from "../policy/decide.js";
import { plainWords } from "../policy/plain-command.js";
import type { KeyHolder, PolicyContext } from "../policy/rules.js";
import { effectivePolicy, execConfig } from "./effective-policy.js";
import { stateOperands } from "./state-operands.js";
import { localSystemView } from "./system-view.js";

export interface Shell {
  /** What goes before the text. */
  argv: string[];
  dialect: ShellLanguage;
}

export interface Call {
  subject: Subject;
  cwd: string;
  systemView: SystemView;
  dialect: Shell["dialect"];
  place: PolicyContext["place"];
  keyHolder?: KeyHolder | undefined;
  /** The command will not be run, whatever the verdict. */
  checkOnly?: boolean;
}

/** With these, a shell would run code or find programs that policy never saw. */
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

/** The real folder that a host command runs in. The workspace need not exist yet. */
export function unsandboxedCwd({ workspaceDir, machine }: Context, named: string | undefined): string {
  const folder = named === undefined ? workspaceDir : resolveUserPath(named, machine.homeDir, workspaceDir);
  if (named === undefined || statOf(folder)?.isDirectory()) return realPathOf(folder);
  throw invalid("cwd_not_found", msg`${folder} is not a folder.`, "Create it, or name another one.");
}

/** What a host command keeps of `env`. Its PATH has only absolute folders, so a shell finds the programs that policy found. */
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

export function systemViewFor(context: Context, env: Env): SystemView {
  return localSystemView(env, context.machine.homeDir, execConfig(context).safeBinTrustedDirs);
}

export const POSIX_SHELL: Shell = { argv: ["/bin/sh", "-c", "--"], dialect: "posix" };

/** The system's own bash comes first: a `bash` earlier on PATH could be anything. */
export function machineShell(context: Context): Shell {
  if (process.platform === "win32") return { argv: cmdArgv(), dialect: "unparsed" };
  const bash = findProgram("/bin/bash", {}) ?? findProgram("bash", context.machine.env);
  return bash === undefined ? POSIX_SHELL : { argv: [bash, "--noprofile", "--norc", "-c", "--"], dialect: "bash" };
}

/** Text that only calls a program is judged, and run, as that call. The rest needs the shell, as its built-in commands do. */
export function withoutShell(subject: Subject, cwd: string, systemView: SystemView): Subject {
  const argv = "text" in subject ? plainWords(subject.text) : undefined;
  const isProgram = argv?.[0] !== undefined && systemView.locate(argv[0], cwd) !== undefined;
  return isProgram ? { argv } : subject;
}

export function policyContextOf(context: Context, systemView: SystemView): PolicyContext {
  return {
    systemView,
    workspaceDir: systemView.resolve(context.workspaceDir, "") ?? context.workspaceDir,
    ownFiles: ["dist/cli.cjs", "dist/main.cjs", "scripts/start.mjs"].map((file) => path.join(context.machine.packageDir, file)),
    onlyReads: context.hooks?.onlyReads,
  };
}

/** Applies the agent's policy to a command. It runs nothing. */
export async function judge(
  context: Context,
  call: Call,
  overrides: Partial<Policy> = {},
): Promise<{ verdict: Verdict; analysis: Analysis }> {
  const { systemView, place = "host", keyHolder } = call;
  const policy = { ...effectivePolicy(context), ...overrides };
  const analysis = await analyse(call.subject, call.cwd, systemView, call.dialect);
  if (place !== "sandbox") analysis.doubts.push(...stateOperands(context, analysis, systemView));
  const names = analysis.invocations.map(({ name }) => name);
  const verdict = await decide(analysis, policy, {
    ...policyContextOf(context, systemView),
    place,
    keyHolder,
    skillPrograms: policy.autoAllowSkills
      ? await (await import("./skill-programs.js")).autoAllowedPrograms(context, names, !call.checkOnly)
      : [],
  });
  return { verdict, analysis };
}
