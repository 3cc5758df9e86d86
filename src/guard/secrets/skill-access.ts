import { sha256 } from "../../core/base/digest.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { ownValue } from "../../core/base/records.js";
import { changesHowProgramsLoad, isVariableName } from "../../core/base/variable-names.js";
import type { SkillKey } from "../../core/config/schema.js";
import type { SecretSetting } from "../../core/config/value-types.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { skillEntry } from "../../skills/loading/status.js";
import type { Where } from "../sandbox/environment-target.js";
import type { Network } from "../sandbox/profile/profile.js";
import { sandboxSettings } from "../sandbox/profile/settings.js";
import { grantCommand, grantProblem, hasWholeNetwork, hostsOf, NO_GRANT, needsOf } from "./grants.js";
import { claimKeyOwnership } from "./key-owners.js";
import { isSecretVariable, unsandboxedEnv } from "./known-values.js";

/** What a command gets from the skill that it runs for. No secret is resolved yet, so policy can judge the command first. */
export interface SkillAccess {
  /** Where each variable's value will come from. */
  sources: Record<string, { text: string } | { secret: SecretSetting }>;
  /**
   * The keys that stay outside the sandbox, by variable. An unsandboxed command has no proxy, so its keys are in `sources`
   * instead.
   */
  guardedKeys: Record<string, SkillKey>;
  /** Whether the skill has a valid grant. Always false for an unsandboxed command, which needs none. */
  granted: boolean;
  network: Network;
  /** Everything that was withheld, with the reason and the fix. */
  notices: string[];
}

export interface SkillVariables {
  env: Record<string, string>;
  /** The values to redact. */
  secrets: string[];
  /** For the proxy. `env` has their placeholders. */
  keys: GuardedKey[];
}

/** A key that stays outside the sandbox, where a placeholder stands in for it. */
export interface GuardedKey {
  placeholder: string;
  value: string;
  hosts: readonly string[];
  /** If a header or a parameter is named, the key is inserted only there. */
  header?: string | undefined;
  parameter?: string | undefined;
}

const UNSET_PLACEHOLDER = /^\$\{[A-Z_][A-Z0-9_]*\}$/;

export async function skillAccess(context: Context, skill: Skill, where: Where): Promise<SkillAccess> {
  const { sources, notices } = configuredSources(context, skill);
  const needs = needsOf(skill);
  const wanted = [...new Set([...Object.keys(sources), ...needs.variables])];
  const nothing = (notice: string[]): SkillAccess => ({
    sources: {},
    guardedKeys: {},
    granted: false,
    network: "none",
    notices: [...notices, ...notice],
  });
  const declaredHosts = where === "sandbox" ? (skill.hosts ?? []) : [];
  if (wanted.length === 0 && (where === "machine" || (!needs.network && declaredHosts.length === 0))) return nothing([]);

  const problem = where === "sandbox" ? grantProblem(context, skill) : undefined;
  // The skill may not need the network at all. If a command does fail without it, that gets its own hint.
  const hasHosts = problem !== undefined && hostsOf(context, skill).length > 0;
  if (problem === NO_GRANT && wanted.length === 0 && (skill.manifest === undefined || hasHosts)) return nothing([]);
  if (problem !== undefined) {
    const network = needs.network ? ["the network", ...declaredHosts] : declaredHosts;
    const lacks = (hasHosts ? wanted : [...network, ...wanted]).join(", ");
    return nothing([
      `${skill.name} runs in the sandbox without ${lacks}: ${problem}. The operator can run ${grantCommand(skill)}.`,
    ]);
  }
  const otherOwner = Object.keys(sources).length > 0 ? await claimKeyOwnership(context, skill) : undefined;
  if (otherOwner !== undefined) {
    const confirm = where === "machine" ? grantCommand(skill, "--host-only") : grantCommand(skill);
    const withheld = `${Object.keys(sources).join(", ")} withheld from ${skill.path}`;
    return nothing([
      `${withheld}: skills.entries.${skill.key} belongs to ${otherOwner}. To trust this copy too, run ${confirm}.`,
    ]);
  }

  const inherited = unsandboxedEnv(context);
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
  if (where === "machine") return { sources, guardedKeys: {}, granted: false, network: "none", notices };

  const guarded = Object.entries(skillEntry(context, skill).keys ?? {}).filter(
    ([name, { hosts, reveal }]) => hosts !== undefined && !reveal && Object.hasOwn(sources, name),
  );
  for (const [name] of guarded) delete sources[name];
  // Placeholders work only behind the proxy, so a skill with guarded keys never gets the open network.
  const network = guarded.length === 0 && hasWholeNetwork(context, skill) ? "all" : "none";
  return { sources, guardedKeys: Object.fromEntries(guarded), granted: true, network, notices };
}

/**
 * Whether the command gets a value worth stealing. If its keys are placeholders, a plain setting such as a region doesn't count.
 */
export function holdsKey({ sources, guardedKeys }: SkillAccess): boolean {
  const hasPlaceholders = Object.keys(guardedKeys).length > 0;
  return Object.entries(sources).some(
    ([name, source]) => !hasPlaceholders || "secret" in source || isSecretVariable(name, source.text),
  );
}

/** The entry's `apiKey` under the skill's `primaryEnv`, then its `env`, then its `keys`. A later one wins. */
function configuredSources(context: Context, skill: Skill): Pick<SkillAccess, "sources" | "notices"> {
  const { env = {}, keys = {}, apiKey } = skillEntry(context, skill);
  const notices: string[] = [];
  const sources: SkillAccess["sources"] = {};
  const hasKey = apiKey !== undefined && apiKey !== "";
  if (hasKey && skill.primaryEnv === undefined) {
    notices.push(
      `skills.entries.${skill.key}.apiKey is not used: the skill has no primaryEnv. Store it with \`skillmoat secrets set ${shellQuote(skill.name)} --env VARIABLE\`.`,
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
  for (const [name, { secret }] of Object.entries(keys)) offer(name, { secret }, secret);
  return { sources, notices };
}

function variableProblem(name: string, value: string): string | undefined {
  if (!isVariableName(name)) return "it is not a valid variable name";
  if (value.includes("\0")) return "its value holds a NUL character";
  return UNSET_PLACEHOLDER.test(value) ? `its value names ${value}, which is not set` : undefined;
}

/** The variables of every sandboxed command: only `sandbox.docker.env`, and none of the machine's. */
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

/** The placeholder reveals nothing about the key and never changes, so a tool that saved it in its settings keeps working. */
export function placeholderFor(variable: string): string {
  return `skillmoat_placeholder_${sha256(variable).slice(0, 24)}`;
}
