// Guesses which host a key belongs to. A skill's files mention many hosts, and a wrong suggestion would send the key to a
// stranger.

import { ownValue } from "../../core/base/records.js";
import type { Skill } from "../../skills/format/skill.js";

/** Skills call these through a library, so their files seldom name the host. */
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

function wordsOf(name: string): string[] {
  const words = name.toLowerCase().split(/[^a-z\d]+/);
  return words.filter((word) => word.length >= 3 && !COMMON_WORD.test(word));
}

/** Undefined where nothing ties any of the mentioned hosts to the key. */
export function hostOfKey(
  variable: string,
  mentioned: readonly string[],
  skill: Pick<Skill, "name" | "hosts">,
): string | undefined {
  const known = ownValue(KNOWN_KEYS, variable);
  if (known !== undefined) return known;
  const ownWords = wordsOf(variable);
  // A bare API_KEY is taken to belong to the service that the skill is named after.
  const words = ownWords.length > 0 ? ownWords : wordsOf(skill.name);
  const isNamed = (host: string): boolean => words.some((word) => host.replaceAll("-", "").includes(word));
  return mentioned.find(isNamed) ?? (skill.hosts?.length === 1 ? skill.hosts[0] : undefined);
}
