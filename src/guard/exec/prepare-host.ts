import fs from "node:fs";
import type { Context } from "../../core/context/context.js";
import { commandEnv, hostCwd, hostShell, judge, machineFor, subjectOf } from "../rules/judge.js";
import { hostEnv } from "../secrets/known-values.js";
import { runOnHost } from "./host-child.js";
import { type Prepared, type PreparedSkill, variableNames, wholeArgv } from "./prepared.js";
import type { CommandRequest, InstallerRequest } from "./request.js";

export async function prepareOnHost(
  context: Context,
  request: CommandRequest | InstallerRequest,
  skill: PreparedSkill | undefined,
  leavesSandbox: boolean,
): Promise<Prepared> {
  const subject = subjectOf(request);
  const cwd = hostCwd(context, request.cwd);
  const env = commandEnv(context, cwd, hostEnv(context));
  const [shell, machine] = [hostShell(context), machineFor(context, { ...env, ...variableNames(skill) })];
  const isInstaller = request.kind === "installer";
  const call = {
    subject,
    cwd,
    machine,
    dialect: shell.dialect,
    place: leavesSandbox ? "escape" : "host",
    keyHolder: skill?.keyHolder,
  } as const;
  const { verdict, analysis } = await judge(
    context,
    call,
    isInstaller ? { security: "full", ask: "always", askFallback: "deny" } : {},
  );
  const argv = wholeArgv(subject, shell);
  return {
    argv,
    cwd,
    env,
    skill,
    leavesSandbox,
    profile: undefined,
    verdict:
      isInstaller && verdict.decision === "ask" ? { decision: "ask", reason: "An installer always needs an approval." } : verdict,
    judged: { analysis, machine },
    start(controls, skillEnv): ReturnType<Prepared["start"]> {
      // The default workspace is made when it is first needed.
      if (request.cwd === undefined) fs.mkdirSync(cwd, { recursive: true, mode: 0o700 });
      return runOnHost({ argv, cwd, env: { ...env, ...skillEnv } }, controls);
    },
  };
}
