import type { Context } from "../../core/context/context.js";
import { machineExecTarget } from "../../skills/loading/exec-target.js";
import { buildPrompt, promptBudget } from "../../skills/loading/prompt.js";
import { skillJudge } from "../../skills/loading/status.js";
import type { SkillView } from "../sessions/view.js";
import { AGENT_HOSTS } from "./agent-hosts.js";
import type { AgentHostName } from "./names.js";
import { ownCopyFinder } from "./own-skills.js";

/** `lead`, followed by the skills that the agent host does not list itself, within the agent host's size limit. */
export function skillListFor(context: Context, agentHost: AgentHostName, view: SkillView, lead: string): string {
  const copiesOf = ownCopyFinder(context, agentHost);
  const judgeOnMachine = skillJudge(context, machineExecTarget(context));
  // Also list a skill that is ready only in the sandbox, since it is switched off in the agent host.
  const skills = view.visible.filter((skill) => copiesOf(skill).length === 0 || !judgeOnMachine(skill).usable);
  const { maxContextBytes } = AGENT_HOSTS[agentHost];
  const maxBytes = maxContextBytes && maxContextBytes - Buffer.byteLength(lead);
  // Omit locations, or the agent host's own tools would read the file directly and miss the notes on packages and keys that
  // skill_read adds.
  const { prompt } = buildPrompt(skills, view.execTarget, { ...promptBudget(context), maxBytes, omitsLocations: true });
  return `${lead}\n\n${prompt}`.trim();
}
