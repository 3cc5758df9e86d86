import { errnoOf } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { listAllowedHosts } from "../../guard/secrets/allowed-hosts.js";
import { listGrants } from "../../guard/secrets/grants.js";
import { type Mentions, mentionsOf } from "../../skills/format/mentions.js";
import type { Skill } from "../../skills/format/skill.js";
import { hostOfKey } from "./key-host.js";

export interface Suggestion extends Mentions {
  name: string;
  /** The command that would set up the likeliest of them. */
  command: string;
}

/** A folder that can't be read is reported where skills are loaded. */
export function readableMentions(skill: Skill): Mentions {
  try {
    return mentionsOf(skill);
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return { variables: [], hosts: [] };
  }
}

function commandFor(skill: Skill, { variables: [variable], hosts }: Mentions): string {
  const name = shellQuote(skill.name);
  const host = variable === undefined ? hosts[0] : hostOfKey(variable, hosts, skill);
  const allow = `--allow-host ${host === undefined ? "HOST" : shellQuote(host)}`;
  if (variable !== undefined) return `skillmoat secrets set ${name} --env ${shellQuote(variable)} ${allow}`;
  return skill.hosts?.length ? `skillmoat skills grant ${name}` : `skillmoat skills grant ${name} ${allow}`;
}

/** For each skill that mentions a key or a host and was granted nothing yet. Those with keys come first. */
export function suggestAccess(context: Context, skills: readonly Skill[]): Suggestion[] {
  const granted = new Set([...listGrants(context), ...listAllowedHosts(context.store)].map(({ folder }) => folder));
  const suggestions = skills.flatMap((skill) => {
    if (granted.has(skill.baseDir) || skill.source === "skillmoat-bundled" || skill.remoteText !== undefined) return [];
    const mentions = readableMentions(skill);
    if (mentions.variables.length + mentions.hosts.length === 0) return [];
    return [{ name: skill.name, ...mentions, command: commandFor(skill, mentions) }];
  });
  return suggestions.sort((a, b) => Math.sign(b.variables.length) - Math.sign(a.variables.length));
}
