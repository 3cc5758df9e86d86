import { execTargetFor } from "../../agents/sessions/exec-target.js";
import type { Context } from "../../core/context/context.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import type { EnvironmentStatus } from "../../skills/loading/environment-status.js";
import { environmentJudge } from "../../skills/loading/environment-status.js";
import { judgeSkills } from "../../skills/loading/find.js";
import { loadSkills } from "../../skills/loading/load.js";
import { noticeMisspeltSkillSettings } from "../../skills/loading/near-names.js";
import type { SkillStatus } from "../../skills/loading/status.js";
import { noticeUntrustedSkills } from "../../skills/loading/untrusted.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsList } from "./operations.js";

export type SkillRow = ResultOf<typeof skillsList>["skills"][number];

export function rowOf(status: SkillStatus, environment: EnvironmentStatus): SkillRow {
  const { skill } = status;
  return {
    name: skill.name,
    description: skill.description,
    whenToUse: skill.whenToUse,
    eligible: status.eligible,
    disabled: status.disabled,
    blockedByAllowlist: status.blockedByAllowlist,
    blockedByAgentFilter: status.blockedByAgentFilter,
    modelVisible: status.modelVisible,
    userInvocable: skill.userInvocable,
    commandVisible: status.commandVisible,
    source: skill.source,
    bundled: skill.bundled,
    emoji: skill.emoji,
    homepage: skill.homepage,
    primaryEnv: skill.primaryEnv,
    missing: status.missing,
    kind: skill.manifest ? "typed" : "instructions",
    path: skill.path,
    environment,
  };
}

export async function listSkills(context: Context, input: InputOf<typeof skillsList>): Promise<ResultOf<typeof skillsList>> {
  noticeUntrustedSkills(context);
  const { skills, problems } = await loadSkills(context);
  noticeMisspeltSkillSettings(context, skills);
  const isOperator = context.principal.kind === "operator";
  const statuses = await judgeSkills(context, await execTargetFor(context), skills);
  // An agent learns nothing of skills that are not its own.
  const shown = statuses.filter((status) => (isOperator || !status.blockedByAgentFilter) && (status.eligible || !input.eligible));
  const environmentOf = await environmentJudge(context, skills, environmentTarget(context, "sandbox"));
  const rows = shown.map((status) => rowOf(status, environmentOf(status.skill)));
  return { workspaceDir: context.workspaceDir, skills: rows, problems: isOperator ? problems : [] };
}
