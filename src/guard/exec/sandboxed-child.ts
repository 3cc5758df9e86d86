import type { Context } from "../../core/context/context.js";
import { type CommandNetwork, runWithNetwork } from "../network/command-network.js";
import type { SandboxedCommand, SandboxProfile } from "../sandbox/profile/profile.js";
import { backendMachine } from "../sandbox/profile/settings.js";
import { runProfile } from "../sandbox/run.js";
import { settleKilledRuns, withoutFiles } from "../sandbox/watch.js";
import { sandboxEnv } from "../secrets/skill-access.js";
import type { Start } from "./execution.js";

/** Starts a program in a sandbox, with `sandbox.docker.env` under the command's own variables. Without `network` it has no proxy. */
export function runSandboxed(
  context: Context,
  profile: SandboxProfile,
  command: SandboxedCommand,
  network: CommandNetwork | undefined,
): ReturnType<Start["start"]> {
  const machine = backendMachine(context);
  const { env, notices } = sandboxEnv(context);
  for (const notice of notices) context.interaction.notice(notice);
  const left = settleKilledRuns(machine.sandboxesDir);
  for (const notice of left.notices) context.interaction.notice(notice);
  const settled = withoutFiles(profile, left.moved);
  const whole = { ...command, env: { ...env, ...command.env } };
  if (network === undefined) return runProfile(settled, whole, machine);
  return runWithNetwork(context, network, settled, whole, (ready, child) => runProfile(ready, child, machine));
}
