import type { ChildControls } from "../../core/base/child-process.js";
import type { Env } from "../../core/base/find-program.js";
import type { Context } from "../../core/context/context.js";
import type { Analysis, Subject, SystemView } from "../policy/analysis.js";
import type { Policy, Verdict } from "../policy/decide.js";
import type { KeyHolder } from "../policy/rules.js";
import type { Shell } from "../rules/command-setup.js";
import { commandEnv, machineShell, subjectOf, unsandboxedCwd, withoutShell } from "../rules/command-setup.js";
import { judge, systemViewFor } from "../rules/judge.js";
import type { SandboxProfile, SkillRuntime } from "../sandbox/profile/profile.js";
import type { SkillAccess, SkillVariables } from "../secrets/skill-access.js";
import type { Execution, Start } from "./execution.js";
import { withRuntime } from "./runtime.js";

export interface PreparedSkill {
  name: string;
  baseDir: string;
  access: SkillAccess;
  /** Set if the command would get a secret. */
  keyHolder: KeyHolder | undefined;
}

/** A command that is fully resolved and has been judged by policy. An approval is bound to exactly this. */
export interface Authorised {
  argv: readonly string[];
  cwd: string;
  /** Without the skill's variables, which are fetched only once the command may run. */
  env: Readonly<Record<string, string>>;
  skill: PreparedSkill | undefined;
  /** Undefined for an unsandboxed command. */
  profile: SandboxProfile | undefined;
  leavesSandbox: boolean;
  verdict: Verdict;
  /** Undefined if policy was not consulted. */
  judged: { analysis: Analysis; systemView: SystemView } | undefined;
}

export interface Prepared extends Authorised {
  /** The real folder of the skill that the command runs for, whether the call named the skill or only used its files. */
  skillFolder: string | undefined;
  start(controls: ChildControls, variables: SkillVariables, execution: Execution): ReturnType<Start["start"]>;
}

export interface UnsandboxedCall {
  argv?: readonly string[] | undefined;
  command?: string | undefined;
  cwd?: string | undefined;
  /** The variables that the command would inherit. */
  inherited: Env;
  skill?: PreparedSkill | undefined;
  runtime?: SkillRuntime | undefined;
  leavesSandbox?: boolean;
  /** Set when an agent host will run the text in its own shell. Default: the shell that skillmoat would use. */
  shell?: Shell | undefined;
  /** The command will not be run, whatever the verdict. */
  checkOnly?: boolean;
}

/** Policy needs to know which variables a command has, not what they hold. */
export function variableNames(skill: PreparedSkill | undefined): Record<string, string> {
  return Object.fromEntries(Object.keys({ ...skill?.access.sources, ...skill?.access.guardedKeys }).map((name) => [name, ""]));
}

export function wholeArgv(subject: Subject, shell: Shell): readonly string[] {
  return "argv" in subject ? subject.argv : [...shell.argv, subject.text];
}

/**
 * Resolves how a command would run unsandboxed, and asks policy. It runs nothing, so `approvals check` and the hook use it too.
 */
export async function authoriseUnsandboxed(
  context: Context,
  call: UnsandboxedCall,
  overrides: Partial<Policy> = {},
): Promise<Authorised> {
  const { skill, leavesSandbox = false, checkOnly = false } = call;
  const given = subjectOf(call);
  const cwd = unsandboxedCwd(context, call.cwd);
  const env = withRuntime(commandEnv(context, cwd, call.inherited), call.runtime);
  const shell = call.shell ?? machineShell(context);
  const systemView = systemViewFor(context, { ...env, ...variableNames(skill) });
  const avoidsShell = shell.dialect === "unparsed" && call.shell === undefined;
  const subject = avoidsShell ? withoutShell(given, cwd, systemView) : given;
  const confinement = leavesSandbox ? "escape" : "none";
  const question = {
    subject,
    cwd,
    systemView,
    dialect: shell.dialect,
    confinement,
    keyHolder: skill?.keyHolder,
    checkOnly,
  } as const;
  const { verdict, analysis } = await judge(context, question, overrides);
  return {
    argv: wholeArgv(subject, shell),
    cwd,
    env,
    skill,
    leavesSandbox,
    profile: undefined,
    verdict,
    judged: { analysis, systemView },
  };
}
