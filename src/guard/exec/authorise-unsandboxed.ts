import type { Env } from "../../core/base/find-program.js";
import type { Context } from "../../core/context/context.js";
import type { Policy } from "../policy/decide.js";
import {
  commandEnv,
  judge,
  machineShell,
  type Shell,
  subjectOf,
  systemViewFor,
  unsandboxedCwd,
  withoutShell,
} from "../rules/judge.js";
import type { SkillRuntime } from "../sandbox/profile/profile.js";
import type { Authorised, PreparedSkill } from "./prepared.js";
import { variableNames, wholeArgv } from "./prepared.js";
import { withRuntime } from "./runtime.js";

export interface UnsandboxedCall {
  argv?: readonly string[] | undefined;
  command?: string | undefined;
  cwd?: string | undefined;
  /** The variables that it would inherit. */
  inherited: Env;
  skill?: PreparedSkill | undefined;
  runtime?: SkillRuntime | undefined;
  leavesSandbox?: boolean;
  /** The shell of an agent host that runs the text itself. Default: the one that skillmoat would use. */
  shell?: Shell | undefined;
  /** The command will not be run, whatever the verdict. */
  checkOnly?: boolean;
}

/** Settles how a command would run on the host, and judges it. It runs nothing, so a check or a hook can call it alone. */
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
  const place = leavesSandbox ? "escape" : "host";
  const question = { subject, cwd, systemView, dialect: shell.dialect, place, keyHolder: skill?.keyHolder, checkOnly } as const;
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
