import type { Context } from "../../core/context/context.js";
import { machinePlace } from "../../skills/loading/place.js";
import { buildPrompt, promptBudget } from "../../skills/loading/prompt.js";
import { skillJudge } from "../../skills/loading/status.js";
import type { SkillView } from "../sessions/view.js";
import { AGENT_HOSTS } from "./agent-hosts.js";
import type { AgentHostName } from "./names.js";
import { ownCopyFinder } from "./own-skills.js";

/** `lead`, then the block of those skills that the host does not list by itself, within what the host passes on whole. */
export function skillListFor(context: Context, agentHost: AgentHostName, view: SkillView, lead: string): string {
  const copiesOf = ownCopyFinder(context, agentHost);
  const judgeOnMachine = skillJudge(context, machinePlace(context));
  // A skill that is ready only in the sandbox is switched off in the host.
  const skills = view.visible.filter((skill) => copiesOf(skill).length === 0 || !judgeOnMachine(skill).usable);
  const { maxContextBytes } = AGENT_HOSTS[agentHost];
  const maxBytes = maxContextBytes && maxContextBytes - Buffer.byteLength(lead);
  // A host's own tools would read a location past skillmoat's notes on packages and keys, and skill_read gives it anyway.
  const { prompt } = buildPrompt(skills, view.place, { ...promptBudget(context), maxBytes, omitsLocations: true });
  return `${lead}\n\n${prompt}`.trim();
}
