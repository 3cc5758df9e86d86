import type { Context } from "../../core/context/context.js";
import { loadSkills } from "../../skills/loading/load.js";
import { hostPlace } from "../../skills/loading/place.js";
import { skillJudge } from "../../skills/loading/status.js";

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
