import { invalid } from "../../core/base/errors.js";
import { ownValue } from "../../core/base/records.js";
import { parseKeyPath, valueAt } from "../../core/config/key-path.js";
import { loadSettings } from "../../core/config/settings.js";
import type { Context } from "../../core/context/context.js";
import { contextWith } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import { appendEvent } from "../../guard/audit/events.js";
import { loadSkills } from "../../skills/loading/load.js";
import { misspeltSkillSettings } from "../../skills/loading/near-names.js";
import { updateAgentHosts } from "../connect/update-agent-hosts.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { configSet, configUnset } from "./operations.js";

async function noticeMisspelling(context: Context, key: string): Promise<void> {
  const settings = await loadSettings(context.machine, context.locations);
  const { config } = settings;
  const edited = contextWith(context, { settings, config, agent: ownValue(config.agents?.entries, context.agentId) ?? {} });
  for (const warning of misspeltSkillSettings(edited, (await loadSkills(edited)).skills)) {
    if (key.startsWith(warning.key) || warning.key.startsWith(key)) context.interaction.notice(`warning: ${warning.message}`);
  }
}

export async function setSetting(
  context: Context,
  { key, value }: InputOf<typeof configSet>,
): Promise<ResultOf<typeof configSet>> {
  if (value === undefined) throw invalid("invalid_input", "value is required.", "To remove a key, use `config unset`.");
  const steps = parseKeyPath(key);
  const changed = await editConfig(context, steps, value);
  // The value may be a secret, so only the key is logged.
  if (changed) appendEvent(context, { action: "config.set", outcome: "done", subject: key });
  if (steps[0] === "skills" || steps[0] === "agents") await noticeMisspelling(context, key);
  if (changed) await updateAgentHosts(context);
  return { key, file: context.locations.configFile, changed };
}

export async function unsetSetting(
  context: Context,
  { key }: InputOf<typeof configUnset>,
): Promise<ResultOf<typeof configUnset>> {
  const steps = parseKeyPath(key);
  const changed = await editConfig(context, steps, undefined);
  if (changed) appendEvent(context, { action: "config.unset", outcome: "done", subject: key });
  if (changed) await updateAgentHosts(context);
  const { document } = await loadSettings(context.machine, context.locations);
  if (valueAt(document, steps) !== undefined && !Array.isArray(valueAt(document, steps.slice(0, -1)))) {
    const elsewhere = `${context.locations.openclaw.configFile} or an included file`;
    context.interaction.notice(
      `${key} is still set in ${elsewhere}, which skillmoat does not edit. \`config set\` overrides it.`,
    );
  }
  return { key, file: context.locations.configFile, changed };
}
