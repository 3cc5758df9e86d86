import { errnoOf } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { listAllowedHosts } from "../../guard/secrets/allowed-hosts.js";
import { listGrants } from "../../guard/secrets/grants.js";
import { type Mentions, mentionsOf } from "../../skills/format/mentions.js";
import type { Skill } from "../../skills/format/skill.js";

/** The hosts of well-known keys. Skills call these services through a library, so their files seldom name the host. */
const KNOWN_KEYS: Record<string, string> = {
  ANTHROPIC_API_KEY: "api.anthropic.com",
  DASHSCOPE_API_KEY: "dashscope.aliyuncs.com",
  DEEPSEEK_API_KEY: "api.deepseek.com",
  ELEVENLABS_API_KEY: "api.elevenlabs.io",
  GEMINI_API_KEY: "generativelanguage.googleapis.com",
  GH_TOKEN: "api.github.com",
  GITHUB_TOKEN: "api.github.com",
  NOTION_API_KEY: "api.notion.com",
  OPENAI_API_KEY: "api.openai.com",
  OPENROUTER_API_KEY: "openrouter.ai",
  PERPLEXITY_API_KEY: "api.perplexity.ai",
  TAVILY_API_KEY: "api.tavily.com",
  XAI_API_KEY: "api.x.ai",
};
/** Words in a variable's name that don't identify a service. */
const COMMON_WORD = /^(api|apikey|key|token|secret|password|pat|access|refresh|client|auth|app|bot|private|session|web|com)$/;

export interface Suggestion extends Mentions {
  name: string;
  /** The command that would set up the likeliest of the mentioned keys and hosts. */
  command: string;
}

/** An unreadable folder counts as mentioning nothing. Loading skills already reports it as a problem. */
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

function wordsOf(name: string): string[] {
  const words = name.toLowerCase().split(/[^a-z\d]+/);
  return words.filter((word) => word.length >= 3 && !COMMON_WORD.test(word));
}

/**
 * Guesses which host a key belongs to, or gives undefined if nothing ties any mentioned host to it. A wrong guess would send the
 * key to a stranger.
 */
function hostOfKey(variable: string, mentioned: readonly string[], skill: Pick<Skill, "name" | "hosts">): string | undefined {
  const known = ownValue(KNOWN_KEYS, variable);
  if (known !== undefined) return known;
  const ownWords = wordsOf(variable);
  // A bare API_KEY is taken to belong to the service that the skill is named after.
  const words = ownWords.length > 0 ? ownWords : wordsOf(skill.name);
  const isNamed = (host: string): boolean => words.some((word) => host.replaceAll("-", "").includes(word));
  return mentioned.find(isNamed) ?? (skill.hosts?.length === 1 ? skill.hosts[0] : undefined);
}
