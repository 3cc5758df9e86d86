import { AGENT_HOSTS } from "../../agents/hosts/agent-hosts.js";
import type { AgentHostName } from "../../agents/hosts/names.js";
import { skillListFor } from "../../agents/hosts/skill-list.js";
import type { Snapshot } from "../../agents/sessions/snapshot.js";
import { inertLine } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { agentHostGuidance, TOOL_GUIDANCE } from "../../operations/agent-tools/guidance.js";
import { sessionDraftOf } from "../../runs/drafts/sessions.js";

const SHORT_GUIDANCE = "Skills, and commands whose changes the user can preview and undo. Find a skill with skills_search.";

/** The server's instructions. They omit the guidance and the skill list if a hook already gives those to the model. */
export function instructionsFor(context: Context, snapshot: Snapshot, agentHost: AgentHostName | undefined): string {
  const start = sessionDraftOf(context)?.start;
  const where = start === undefined ? "" : `\nYour commands start in a draft of ${inertLine(start)}, which needs no \`folders\`.`;
  if (agentHost === undefined) return `${TOOL_GUIDANCE}${where}\n\n${snapshot.prompt}`.trim();
  if (AGENT_HOSTS[agentHost].skillsRoute === "hook") return SHORT_GUIDANCE + where;
  return skillListFor(context, agentHost, snapshot.view, agentHostGuidance(context) + where);
}
