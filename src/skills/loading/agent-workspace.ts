import path from "node:path";
import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { holdsSkill, workspaceSkillRoots } from "./discover.js";

/**
 * With several agents, OpenClaw gives each an implicit workspace. Tells the user if that folder has skills that are not loaded.
 */
export function noticeUnusedAgentWorkspace({ settings, locations, agentId, agent, workspaceDir, interaction }: Context): void {
  const { entries = {}, defaults } = settings.inherited.agents ?? {};
  if (agent.workspace !== undefined || Object.keys(entries).length < 2 || !Object.hasOwn(entries, agentId)) return;
  const folder = defaults?.workspace
    ? path.join(defaults.workspace, agentId)
    : path.join(locations.openclaw.stateDir, `workspace-${agentId}`);
  if (folder === workspaceDir || !workspaceSkillRoots(folder).some((root) => holdsSkill(root))) return;
  const command = `skillmoat config set agents.entries.${agentId}.workspace ${shellQuote(folder)}`;
  interaction.notice(`The skills in ${folder}, OpenClaw's folder for this agent, are not loaded. To load them: \`${command}\``);
}
