import { execTargetFor } from "../../agents/sessions/exec-target.js";
import type { Context } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import { appendEvent } from "../../guard/audit/events.js";
import { requireSkill } from "../../skills/loading/find.js";
import { obstaclesOf } from "../../skills/loading/obstacles.js";
import { updateAgentHosts } from "../connect/update-agent-hosts.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsEnable } from "./operations.js";

type Switched = Promise<ResultOf<typeof skillsEnable>>;

async function switchSkill(context: Context, name: string, enabled: boolean): Switched {
  const execTarget = await execTargetFor(context);
  const status = await requireSkill(context, name, execTarget);
  const { key } = status.skill;
  await editConfig(context, ["skills", "entries", key, "enabled"], enabled);
  const action = enabled ? "skills.enable" : "skills.disable";
  appendEvent(context, { action, outcome: "done", subject: status.skill.name, skill: status.skill.name, details: { key } });
  await updateAgentHosts(context);
  return { name, key, enabled, obstacles: obstaclesOf({ ...status, disabled: !enabled }, context, execTarget) };
}

export function enableSkill(context: Context, { name }: InputOf<typeof skillsEnable>): Switched {
  return switchSkill(context, name, true);
}

export function disableSkill(context: Context, { name }: InputOf<typeof skillsEnable>): Switched {
  return switchSkill(context, name, false);
}
