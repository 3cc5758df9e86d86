import fs from "node:fs";
import { connectionsFile } from "../../agents/hosts/connections.js";
import type { AgentHostName } from "../../agents/hosts/names.js";
import { toSkillmoatError } from "../../core/base/errors.js";
import { loadSettings } from "../../core/config/settings.js";
import { type Context, contextWith } from "../../core/context/context.js";

/**
 * Tells connected agent hosts which of their skills the config now turns off. An error, such as a broken config file, ends the
 * update with a warning instead of failing the caller.
 */
export async function updateAgentHosts(context: Context, agentHost?: AgentHostName): Promise<void> {
  if (!fs.existsSync(connectionsFile(context))) return;
  try {
    const { syncHiddenSkills } = await import("../../agents/hosts/set-up.js");
    const settings = await loadSettings(context.machine, context.locations);
    await syncHiddenSkills(contextWith(context, { settings, config: settings.config, env: settings.env }), agentHost);
  } catch (thrown) {
    const { message, hint } = toSkillmoatError(thrown);
    context.interaction.notice(`warning: A connected host may still offer skills that are off. ${message} ${hint}`);
  }
}
