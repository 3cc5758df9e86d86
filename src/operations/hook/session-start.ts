import { AGENT_HOSTS } from "../../agents/hosts/agent-hosts.js";
import type { AgentHostName } from "../../agents/hosts/names.js";
import { skillListFor } from "../../agents/hosts/skill-list.js";
import { viewOf } from "../../agents/sessions/view.js";
import type { Context } from "../../core/context/context.js";
import { chainQueuedEvents } from "../../guard/audit/queue.js";
import { agentHostGuidance } from "../agent-tools/guidance.js";
import { updateAgentHosts } from "../connect/update-agent-hosts.js";

/** Updates the agent host's config, and returns guidance for its model if the MCP server's instructions won't reach it. */
export async function startSession(context: Context, agentHost: AgentHostName): Promise<string | undefined> {
  await updateAgentHosts(context, agentHost);
  await chainQueuedEvents(context);
  if (AGENT_HOSTS[agentHost].skillsRoute !== "hook") return undefined;
  return skillListFor(context, agentHost, await viewOf(context, 0), agentHostGuidance(context));
}
