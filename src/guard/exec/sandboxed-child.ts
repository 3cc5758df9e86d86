import type { Context } from "../../core/context/context.js";
import type { SandboxedCommand, SandboxProfile } from "../sandbox/profile/profile.js";
import { sandboxHost } from "../sandbox/profile/settings.js";
import { runProfile, type SandboxResult } from "../sandbox/run.js";
import { settleKilledRuns, withoutFiles } from "../sandbox/watch.js";
import { sandboxEnv } from "../secrets/skill-access.js";

/** Starts a program in a sandbox, with `sandbox.docker.env` under the command's own variables. */
export function runSandboxed(context: Context, profile: SandboxProfile, command: SandboxedCommand): Promise<SandboxResult> {
  const { env, notices } = sandboxEnv(context);
  for (const notice of notices) context.interaction.notice(notice);
  const left = settleKilledRuns(sandboxHost(context).sandboxesDir);
  for (const notice of left.notices) context.interaction.notice(notice);
  return runProfile(withoutFiles(profile, left.moved), { ...command, env: { ...env, ...command.env } }, sandboxHost(context));
}
