import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { machineExecTarget } from "../../skills/loading/exec-target.js";
import { skillJudge } from "../../skills/loading/status.js";
import { recentSkills } from "../../skills/loading/watched.js";

interface Judged {
  skills?: Skill[];
  settings?: Context["settings"];
  folders: readonly string[];
}

/**
 * The folders of the skills that the agent may use. It returns the same array while skills and config are unchanged. Gates are
 * not checked, since they depend on what the sandbox holds.
 */
export async function allowedSkillFolders(context: Context): Promise<readonly string[]> {
  const skills = await recentSkills(context);
  const last = context.shared<Judged>(`allowed-skills:${context.agentId}:${context.workspaceDir}`, () => ({ folders: [] }));
  if (last.skills === skills && last.settings === context.settings) return last.folders;
  const judge = skillJudge(context, { ...machineExecTarget(context), hasProgram: () => true });
  const allowed = skills.map(judge).filter((each) => !each.disabled && !each.blockedByAllowlist && !each.blockedByAgentFilter);
  Object.assign(last, { skills, settings: context.settings, folders: allowed.map(({ skill }) => skill.baseDir) });
  return last.folders;
}
