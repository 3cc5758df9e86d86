import fs from "node:fs";
import path from "node:path";
import { shellQuote } from "../../core/base/inert-text.js";
import { msg } from "../../core/base/message.js";
import { realPathOf } from "../../core/base/paths.js";
import { type Context, notify } from "../../core/context/context.js";
import { holdsSkill, workspaceSkillRoots } from "./discover.js";
import { skillRoots } from "./roots.js";

/** Tells the user about skills that they may expect to load, but that are outside the workspace. */
export function noticeUntrustedSkills(context: Context): void {
  noticeUnusedAgentWorkspace(context);
  const { cwd } = context.machine;
  const present = workspaceSkillRoots(cwd);
  if (present.length === 0 || context.settings.trustedFolder === realPathOf(cwd)) return;
  const roots = skillRoots(context).flatMap(({ dir }) => (fs.existsSync(dir) ? [realPathOf(dir)] : []));
  const unloaded = present.find((folder) => !roots.includes(realPathOf(folder)) && holdsSkill(folder));
  if (unloaded === undefined) return;
  const command = `skillmoat trust ${shellQuote(cwd)}`;
  notify(
    context,
    msg`The skills in ${unloaded} are not loaded, because this folder is not trusted. To load them: \`${command}\``,
  );
}

/**
 * With several agents, OpenClaw gives each an implicit workspace. Tells the user if that folder has skills that are not loaded.
 */
function noticeUnusedAgentWorkspace({ settings, locations, agentId, agent, workspaceDir, interaction }: Context): void {
  const { entries = {}, defaults } = settings.inherited.agents ?? {};
  if (agent.workspace !== undefined || Object.keys(entries).length < 2 || !Object.hasOwn(entries, agentId)) return;
  const folder = defaults?.workspace
    ? path.join(defaults.workspace, agentId)
    : path.join(locations.openclaw.stateDir, `workspace-${agentId}`);
  if (folder === workspaceDir || !workspaceSkillRoots(folder).some((root) => holdsSkill(root))) return;
  const command = `skillmoat config set agents.entries.${agentId}.workspace ${shellQuote(folder)}`;
  interaction.notice(`The skills in ${folder}, OpenClaw's folder for this agent, are not loaded. To load them: \`${command}\``);
}
