import type { Context } from "../context/context.js";
import { loadSkills } from "../skills/load.js";
import { hostPlace } from "../skills/place.js";
import { skillJudge } from "../skills/status.js";

/** The folders of the skills that the agent may use. Gates play no part: they are judged by what the sandbox holds. */
export async function allowedSkillFolders(context: Context): Promise<string[]> {
  const judge = skillJudge(context, { ...hostPlace(context), hasProgram: () => true });
  const { skills } = await loadSkills(context);
  return skills
    .map(judge)
    .flatMap((status) =>
      status.disabled || status.blockedByAllowlist || status.blockedByAgentFilter ? [] : [status.skill.baseDir],
    );
}
