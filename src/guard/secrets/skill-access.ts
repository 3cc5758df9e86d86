import { ownValue } from "../../core/base/records.js";
import { changesHowProgramsLoad, isVariableName } from "../../core/base/variable-names.js";
import type { SecretSetting } from "../../core/config/value-types.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { skillEntry } from "../../skills/loading/status.js";
import type { Network } from "../sandbox/profile/profile.js";
import { sandboxSettings } from "../sandbox/profile/settings.js";
import { grantCommand, grantProblem, NO_GRANT, needsOf } from "./grants.js";
import { hostEnv } from "./known-values.js";
import { claimTie } from "./ties.js";

/** What a command gets because it runs for a skill. It is decided first and holds no resolved secret, so policy can judge it. */
export interface SkillAccess {
  /** Where each variable's value will come from. */
  sources: Record<string, { text: string } | { secret: SecretSetting }>;
  /** Whether a grant holds. Always false on the host, which needs none. */
  granted: boolean;
  network: Network;
  /** Everything that was withheld, with the reason and the fix. */
  notices: string[];
}

export interface SkillVariables {
  env: Record<string, string>;
  /** The values to redact. */
  secrets: string[];
}

const UNSET_PLACEHOLDER = /^\$\{[A-Z_][A-Z0-9_]*\}$/;

export async function skillAccess(context: Context, skill: Skill, where: "host" | "sandbox"): Promise<SkillAccess> {
  const { sources, notices } = configuredSources(context, skill);
  const needs = needsOf(skill);
  const wanted = [...new Set([...Object.keys(sources), ...needs.variables])];
  const nothing = (notice: string[]): SkillAccess => ({
    sources: {},
    granted: false,
    network: "none",
    notices: [...notices, ...notice],
  });
  if (wanted.length === 0 && (where === "host" || !needs.network)) return nothing([]);

  const problem = where === "sandbox" ? grantProblem(context, skill) : undefined;
  // Instructions may not need the network at all. A command that fails for want of it gets a hint of its own.
  if (problem === NO_GRANT && wanted.length === 0 && skill.manifest === undefined) return nothing([]);
  if (problem !== undefined) {
    const lacks = [...(needs.network ? ["the network"] : []), ...wanted].join(", ");
    return nothing([
      `${skill.name} runs in the sandbox without ${lacks}: ${problem}. The operator can run ${grantCommand(skill)}.`,
    ]);
  }
  const rival = Object.keys(sources).length > 0 ? await claimTie(context, skill) : undefined;
  if (rival !== undefined) {
    const confirm = grantCommand(skill, ...(where === "host" ? ["--host-only"] : []));
    const withheld = `${Object.keys(sources).join(", ")} withheld from ${skill.path}`;
    return nothing([`${withheld}: skills.entries.${skill.key} belongs to ${rival}. To trust this copy too, run ${confirm}.`]);
  }

  const inherited = hostEnv(context);
  for (const name of wanted) {
    const value = ownValue(inherited, name);
    const isConfigured = Object.hasOwn(sources, name);
    if (!value?.trim()) {
      if (!isConfigured && context.env[name])
        notices.push(`${name} withheld: it holds another skill's key. Set skills.entries.${skill.key}.env.${name}.`);
    } else if (where === "sandbox") {
      if (!isConfigured) sources[name] = { text: value };
    } else if (isConfigured) {
      // As in OpenClaw, a variable that is already set wins.
      notices.push(`${name} is already set in the environment, so the value in skills.entries.${skill.key} is not used.`);
      delete sources[name];
    }
  }
  return { sources, granted: where === "sandbox", network: where === "sandbox" && needs.network ? "all" : "none", notices };
}

/** The entry's `env`, and its `apiKey` under the skill's `primaryEnv` unless `env` sets that too. */
function configuredSources(context: Context, skill: Skill): Pick<SkillAccess, "sources" | "notices"> {
  const { env = {}, apiKey } = skillEntry(context, skill);
  const notices: string[] = [];
  const sources: SkillAccess["sources"] = {};
  const hasKey = apiKey !== undefined && apiKey !== "";
  if (hasKey && skill.primaryEnv === undefined) {
    notices.push(
      `skills.entries.${skill.key}.apiKey is not used: the skill has no primaryEnv. Name the variable under .env instead.`,
    );
  }
  const offer = (name: string, source: SkillAccess["sources"][string], text: unknown): void => {
    const problem = changesHowProgramsLoad(name)
      ? "it changes how programs load"
      : variableProblem(name, typeof text === "string" ? text : "");
    if (problem === undefined) sources[name] = source;
    else notices.push(`${name} withheld from ${skill.name}: ${problem}.`);
  };
  if (hasKey && skill.primaryEnv !== undefined) offer(skill.primaryEnv, { secret: apiKey }, apiKey);
  for (const [name, text] of Object.entries(env)) if (text !== "" || !Object.hasOwn(sources, name)) offer(name, { text }, text);
  return { sources, notices };
}

function variableProblem(name: string, value: string): string | undefined {
  if (!isVariableName(name)) return "it is not a valid variable name";
  if (value.includes("\0")) return "its value holds a NUL character";
  return UNSET_PLACEHOLDER.test(value) ? `its value names ${value}, which is not set` : undefined;
}

/** What every sandboxed command gets: `sandbox.docker.env` as the operator set it, and nothing of the host's. */
export function sandboxEnv(context: Context): { env: Record<string, string>; notices: string[] } {
  const entries = Object.entries(sandboxSettings(context).docker.env ?? {});
  const problems = entries.map(([name, value]) => variableProblem(name, value));
  return {
    env: Object.fromEntries(entries.filter((_, index) => problems[index] === undefined)),
    notices: entries.flatMap(([name], index) =>
      problems[index] ? [`${name} of sandbox.docker.env withheld: ${problems[index]}.`] : [],
    ),
  };
}
