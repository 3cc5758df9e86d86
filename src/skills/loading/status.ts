import fs from "node:fs";
import { ownValue } from "../../core/base/records.js";
import { valueAt } from "../../core/config/key-path.js";
import type { SkillEntry } from "../../core/config/schema.js";
import { providerOf } from "../../core/config/secret-providers.js";
import type { SecretSetting } from "../../core/config/value-types.js";
import { referencedVariable } from "../../core/config/variables.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../format/skill.js";
import type { Environment } from "./environments.js";
import { listEnvironments } from "./environments.js";
import type { ExecTarget } from "./exec-target.js";

/** The gates that a skill fails. If `anyBins` or `os` fails, all of its alternatives are listed. */
export type Missing = Record<"bins" | "anyBins" | "env" | "config" | "os", string[]>;

export interface SkillStatus {
  skill: Skill;
  /** It is enabled and passes its gates. An agent's allowlist plays no part in this. */
  eligible: boolean;
  disabled: boolean;
  /** Left out of `skills.allowBundled`. */
  blockedByAllowlist: boolean;
  blockedByAgentFilter: boolean;
  /** Eligible, and allowed to this agent. */
  usable: boolean;
  modelVisible: boolean;
  commandVisible: boolean;
  missing: Missing;
}

const PLATFORM_ALIASES: Record<string, string> = {
  macos: "darwin",
  mac: "darwin",
  osx: "darwin",
  windows: "win32",
  win: "win32",
};
const NOTHING_MISSING: Missing = { bins: [], anyBins: [], env: [], config: [], os: [] };
const ON_BY_DEFAULT = new Set(["browser.enabled", "browser.evaluateEnabled"]);

export function platformId(written: string): string {
  return ownValue(PLATFORM_ALIASES, written.toLowerCase()) ?? written.toLowerCase();
}

export function skillEntry(context: Context, skill: Skill): SkillEntry {
  return ownValue(context.config.skills?.entries, skill.key) ?? {};
}

/** The names that the agent may use, or undefined for all. An agent's own list replaces the default; it is never merged. */
export function agentAllowlist(context: Context): string[] | undefined {
  return (context.agent.skills ?? context.config.agents?.defaults?.skills)?.map((name) => name.trim());
}

/** Returns a function that gives a skill's status, checking it against the config and against `execTarget`. */
export function skillJudge(context: Context, execTarget: ExecTarget): (skill: Skill) => SkillStatus {
  const allowlist = agentAllowlist(context);
  const allowed = allowlist && new Set(allowlist);
  const allowBundled = context.config.skills?.allowBundled ?? [];
  const withOwnPrograms = withEnvironments(context, execTarget);
  return (skill) => {
    const entry = skillEntry(context, skill);
    const missing = missingFor(context, withOwnPrograms, skill, entry);
    const disabled = entry.enabled === false;
    const blockedByAllowlist =
      skill.bundled && allowBundled.length > 0 && !allowBundled.includes(skill.name) && !allowBundled.includes(skill.key);
    const blockedByAgentFilter = allowed !== undefined && !allowed.has(skill.name);
    const unmet = missing.bins.length + missing.anyBins.length + missing.env.length + missing.config.length + missing.os.length;
    const eligible = !disabled && !blockedByAllowlist && unmet === 0 && skill.gates.unreadable === undefined;
    const usable = eligible && !blockedByAgentFilter;
    const modelVisible = usable && skill.modelInvocable;
    const commandVisible = usable && skill.userInvocable;
    return { skill, eligible, disabled, blockedByAllowlist, blockedByAgentFilter, usable, modelVisible, commandVisible, missing };
  };
}

/** Extends `execTarget` so that each skill also finds the programs of its own environment. */
export function withEnvironments(context: Context, execTarget: ExecTarget): ExecTarget {
  let environments: Environment[] | undefined;
  const hasOwn = (name: string, skill: Skill): boolean => {
    environments ??= listEnvironments(context);
    // A typed skill runs in its own sandbox whatever the session's target is, so an environment for any target counts.
    const wanted = skill.manifest ? undefined : execTarget.environmentTarget;
    return environments.some(
      ({ baseDir, target, programs }) => baseDir === skill.baseDir && (wanted ?? target) === target && programs.includes(name),
    );
  };
  return { ...execTarget, hasProgram: (name, skill) => execTarget.hasProgram(name, skill) || hasOwn(name, skill) };
}

function missingFor(context: Context, execTarget: ExecTarget, skill: Skill, entry: SkillEntry): Missing {
  const { bins, anyBins, env, config, os, always } = skill.gates;
  if (bins.length + anyBins.length + env.length + config.length + os.length === 0) return NOTHING_MISSING;
  const missing: Missing = { bins: [], anyBins: [], env: [], config: [], os: [] };
  if (os.length > 0 && !os.some((name) => execTarget.hasPlatform(platformId(name), skill))) missing.os = [...os];
  if (always) return missing;
  if (bins.length > 0) missing.bins = bins.filter((name) => !execTarget.hasProgram(name, skill));
  if (anyBins.length > 0 && !anyBins.some((name) => execTarget.hasProgram(name, skill))) missing.anyBins = [...anyBins];
  if (env.length > 0) missing.env = env.filter((name) => !hasVariable(context, name, skill, entry));
  if (config.length > 0) missing.config = config.filter((key) => !isTurnedOn(context.settings.document, key));
  return missing;
}

function hasVariable(context: Context, name: string, skill: Skill, entry: SkillEntry): boolean {
  if (ownValue(context.env, name)?.trim()) return true;
  const key = ownValue(entry.keys, name);
  if (key !== undefined) return mayResolve(context, key.secret);
  const own = ownValue(entry.env, name);
  if (own?.trim() && !/^\$\{[A-Z_][A-Z0-9_]*\}$/.test(own.trim())) return true;
  return name === skill.primaryEnv && entry.apiKey !== undefined && mayResolve(context, entry.apiKey);
}

/** Whether a secret is likely to resolve, without reading it or starting a provider. If it then fails, the run reports that. */
function mayResolve(context: Context, secret: SecretSetting): boolean {
  const isSet = (name: string): boolean => Boolean(ownValue(context.env, name)?.trim());
  if (typeof secret === "string") {
    const variable = referencedVariable(secret);
    return variable === undefined ? secret.trim() !== "" : isSet(variable);
  }
  if (secret.source === "env") return isSet(secret.id);
  const provider = providerOf(context.config, secret);
  if (secret.source === "file") return provider?.path !== undefined && fs.existsSync(provider.path);
  if (secret.source === "store") return context.store.get("SELECT 1 FROM secrets WHERE id = ?", secret.id) !== undefined;
  return provider?.command !== undefined;
}

function isTurnedOn(document: Record<string, unknown>, key: string): boolean {
  const value = valueAt(document, key.split("."));
  if (value === undefined) return ON_BY_DEFAULT.has(key);
  return typeof value === "string" ? value.trim() !== "" : Boolean(value);
}
