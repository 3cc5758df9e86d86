import type { Context } from "../../core/context/context.js";
import { commandEnv, hostCwd, hostShell, judge, machineFor, subjectOf } from "../../guard/rules/judge.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { approvalsCheck } from "./operations.js";

export async function checkCommand(
  context: Context,
  input: InputOf<typeof approvalsCheck>,
): Promise<ResultOf<typeof approvalsCheck>> {
  const cwd = hostCwd(context, input.cwd);
  // Nothing runs, so no secret needs to be taken out of the environment.
  const machine = machineFor(context, commandEnv(context, cwd, context.env));
  const { verdict } = await judge(context, {
    subject: subjectOf(input),
    cwd,
    machine,
    dialect: hostShell(context).dialect,
    place: "host",
    checkOnly: true,
  });
  return { decision: verdict.decision, reason: verdict.reason };
}
