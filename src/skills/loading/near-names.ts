import { closestName } from "../../core/base/suggest.js";
import { formatKeyPath, valueAt } from "../../core/config/key-path.js";
import type { ConfigWarning } from "../../core/config/known-keys.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../format/skill.js";

/**
 * Warns of settings whose skill name looks like a typo. A name that resembles no skill is ignored, since it may be for another
 * workspace.
 */
export function misspeltSkillSettings(context: Context, skills: readonly Skill[]): ConfigWarning[] {
  const { config, settings, locations, agent, agentId } = context;
  const warnings: ConfigWarning[] = [];

  function check(steps: string[], written: string[], namesOf: (skill: Skill) => string[]): void {
    if (written.length === 0) return;
    const known = new Set(skills.flatMap(namesOf));
    for (const name of written.filter((each) => !known.has(each))) {
      const namesake = skills.find((skill) => skill.name === name || skill.key === name);
      const meant = namesake ? namesOf(namesake)[0] : closestName(name, known);
      if (meant === undefined) continue;
      const isEntry = steps.at(-1) === "entries";
      const keySteps = isEntry ? [...steps, name] : steps;
      const key = formatKeyPath(keySteps);
      const file = valueAt(settings.own, keySteps) === undefined ? locations.openclaw.configFile : locations.configFile;
      const subject = isEntry ? key : `"${name}" in ${key}`;
      warnings.push({ file, key, message: `${subject} matches no skill, so it does nothing. Did you mean "${meant}"?` });
    }
  }

  check(["skills", "entries"], Object.keys(config.skills?.entries ?? {}), ({ key }) => [key]);
  check(["skills", "allowBundled"], config.skills?.allowBundled ?? [], ({ name, key }) => [name, key]);
  const allowlistSteps = agent.skills ? ["agents", "entries", agentId, "skills"] : ["agents", "defaults", "skills"];
  const allowlist = (agent.skills ?? config.agents?.defaults?.skills ?? []).map((name) => name.trim());
  check(allowlistSteps, allowlist, ({ name }) => [name]);
  return warnings;
}

/** Only for the operator: an agent must not learn of skills outside its allowlist. */
export function noticeMisspeltSkillSettings(context: Context, skills: readonly Skill[]): void {
  if (context.principal.kind !== "operator") return;
  for (const { file, message } of misspeltSkillSettings(context, skills))
    context.interaction.notice(`warning: ${file}: ${message}`);
}
