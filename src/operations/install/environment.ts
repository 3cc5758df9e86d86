// A skill's environment, for `skill_setup`, `skills deps` and `skills sync`.

import { refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { defaultBackend } from "../../guard/sandbox/profile/settings.js";
import { specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { setupCall } from "../../skills/loading/environment-status.js";
import { requireSkill } from "../../skills/loading/find.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { type Setup, setUpEnvironment } from "../../supply/environments/set-up.js";
import { suggestPackages } from "../../supply/environments/suggestions.js";
import { scanWithWaivers } from "../../supply/install/waivers.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsSetup } from "./operations.js";

/** The same context with the machine's native sandbox back end, whose environments also work unsandboxed. */
export function withMachineTools(context: Context): Context {
  const sandbox = { ...context.agent.sandbox, backend: defaultBackend(context.machine.platform) };
  return contextWith(context, { agent: { ...context.agent, sandbox } });
}

export function refuseCriticalSkill(context: Context, skill: Skill): void {
  if (scanWithWaivers(context, readFolder(skill.baseDir)).verdict !== "critical") return;
  const hint = "The operator can read the findings with `skillmoat scan`, and accept them with `skillmoat skills waive`.";
  throw refusal("critical_findings", msg`${skill.name} gets no packages: its scan is critical.`, hint);
}

/** The skill's gates are not checked, since a package may be what provides a missing program. */
export async function setUpSkill(context: Context, input: InputOf<typeof skillsSetup>): Promise<ResultOf<typeof skillsSetup>> {
  const { skill, disabled, blockedByAllowlist } = await requireSkill(context, input.name);
  if (disabled || blockedByAllowlist)
    throw refusal(
      "skill_not_allowed",
      msg`${skill.name} is turned off.`,
      "The operator can see why with `skillmoat skills check`.",
    );
  refuseCriticalSkill(context, skill);
  // Ignore cancellation: a client gives up on a long call, but the build continues, so that the model's retry finds it done.
  const uncancellable = context.interaction.ask ? context : contextWith(context, { signal: undefined });
  const setup = await setUpEnvironment(uncancellable, skill, { pip: input.pip, npm: input.npm });
  const { packages, approvalId } = setup;
  const suggestions = await suggestPackages(context, skill);
  const status = setup.status === "needs_approval" || setup.status === "denied" ? setup.status : "ready";
  const isBare = setup.status === "none" && specsKey(suggestions) !== "";
  const hint = isBare
    ? `It declares no packages, so none were installed. For those that it mentions, call ${setupCall(context, skill.name, suggestions)}.`
    : nextStep(skill, setup);
  return { name: skill.name, status, approvalId, packages, suggestions, hint };
}

function nextStep({ name, manifest }: Skill, { status, approvalId }: Setup): string {
  if (status === "needs_approval")
    return `The operator can run \`skillmoat approvals resolve ${approvalId} allow-once\`. Then call skill_setup again in the same way.`;
  if (status === "denied") return "The operator denied these packages.";
  return manifest ? "Run the skill." : `Give exec skill: "${name}", and leave out any install step.`;
}
