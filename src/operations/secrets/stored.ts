import { sha256 } from "../../core/base/digest.js";
import { invalid } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { ownValue } from "../../core/base/records.js";
import { didYouMean } from "../../core/base/suggest.js";
import { changesHowProgramsLoad, isVariableName } from "../../core/base/variable-names.js";
import type { Config, SkillEntry, SkillKey } from "../../core/config/schema.js";
import type { SecretSetting } from "../../core/config/value-types.js";
import type { Context } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import { appendEvent } from "../../guard/audit/events.js";
import { readTypedHosts } from "../../guard/network/typed-hosts.js";
import { listAllowedHosts } from "../../guard/secrets/allowed-hosts.js";
import { listGrants } from "../../guard/secrets/grants.js";
import { confirmKeyOwner } from "../../guard/secrets/key-owners.js";
import { MIN_SECRET_LENGTH } from "../../guard/secrets/redactor.js";
import { deleteSecret, saveSecret, storedSecrets } from "../../guard/secrets/stored.js";
import type { Skill } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";
import { skillEntry } from "../../skills/loading/status.js";
import type { InputOf, ResultOf } from "../operation.js";
import { grant } from "./grant.js";
import type { secretsList, secretsSet, secretsUnset } from "./operations.js";

type SetInput = InputOf<typeof secretsSet>;

const STORE_ID = /^[A-Z][A-Z0-9_]{0,127}$/;

/** `name` is either a secret's id, used as it is, or a skill's name, from which an id is derived. */
async function targetOf(context: Context, name: string, variable: string | undefined): Promise<{ id: string; skill?: Skill }> {
  if (STORE_ID.test(name) && variable === undefined) return { id: name };
  const { skills } = await loadSkills(context);
  const skill = skills.find((candidate) => candidate.name === name) ?? skills.find(({ key }) => key === name);
  if (skill === undefined) {
    const hint = `${didYouMean(
      name,
      skills.map((candidate) => candidate.name),
    )}An id has capitals, digits and _, such as GITHUB_TOKEN.`;
    throw invalid("invalid_secret_name", `"${name}" is neither a skill nor a secret's id.`, hint);
  }
  const readable = skill.key
    .toUpperCase()
    .replace(/[^A-Z0-9]+/g, "_")
    .slice(0, 64);
  const identity = variable === undefined || variable === skill.primaryEnv ? skill.key : `${skill.key}\n${variable}`;
  return { id: `SKILL_${readable}_${sha256(identity).slice(0, 6).toUpperCase()}`, skill };
}

function refersTo(setting: SecretSetting | undefined, id: string): boolean {
  return typeof setting === "object" && setting.source === "store" && setting.id === id;
}

/** The keys under `skills.entries` that use this stored secret. */
function usersOf(config: Config, id: string): string[] {
  const uses = ({ apiKey, keys = {} }: SkillEntry): boolean =>
    refersTo(apiKey, id) || Object.values(keys).some(({ secret }) => refersTo(secret, id));
  return Object.entries(config.skills?.entries ?? {}).flatMap(([key, entry]) => (uses(entry) ? [key] : []));
}

function variableOf(skill: Skill, typed: string | undefined): string {
  const variable = typed ?? skill.primaryEnv;
  if (variable === undefined) {
    const hint = `Name the variable: skillmoat secrets set ${shellQuote(skill.name)} --env ${skill.gates.env[0] ?? "VARIABLE"}`;
    throw invalid("no_primary_env", `${skill.name} has no primaryEnv, so no variable would receive its key.`, hint);
  }
  if (typed === undefined || (isVariableName(variable) && !changesHowProgramsLoad(variable))) return variable;
  // Don't quote the value: people type `NAME=secret` here.
  const message = "--env is not a variable's name, or names one that changes how programs load.";
  throw invalid("invalid_variable", message, "Give a name such as GITHUB_TOKEN. The key itself is asked for.");
}

/** A new value keeps the limits of the one that it replaces, unless hosts are given again. */
async function limitsOf(input: SetInput, earlier: SkillKey | undefined): Promise<Omit<SkillKey, "secret">> {
  const typed = await readTypedHosts(input.allowHost);
  const kept = typed.length > 0 ? undefined : earlier;
  const limits = {
    hosts: typed.length > 0 ? typed : earlier?.hosts,
    reveal: (input.reveal ?? kept?.reveal) || undefined,
    header: input.header ?? kept?.header,
    parameter: input.parameter ?? kept?.parameter,
  };
  if ((limits.header ?? limits.parameter) === undefined || (limits.hosts !== undefined && !limits.reveal)) return limits;
  const message = "--header and --parameter limit the proxy, and a key goes through it only with hosts and without --reveal.";
  throw invalid("invalid_input", message, "Add --allow-host HOST, and leave out --reveal.");
}

async function setSkillKey(context: Context, skill: Skill, id: string, input: SetInput): Promise<ResultOf<typeof secretsSet>> {
  const variable = variableOf(skill, input.env);
  const earlier = ownValue(skillEntry(context, skill).keys, variable);
  const limits = await limitsOf(input, earlier);
  const { hosts, reveal } = limits;
  const secret = { source: "store", provider: "default", id };
  const entry = ["skills", "entries", skill.key];
  // The limits are saved first: a key must never be usable without them.
  if (variable === skill.primaryEnv && hosts === undefined && earlier === undefined) {
    await editConfig(context, [...entry, "apiKey"], secret);
  } else {
    await editConfig(context, [...entry, "keys", variable], { secret, ...limits });
    await dropApiKey(context, skill, id);
  }
  saveSecret(context.store, id, input.value);
  confirmKeyOwner(context, skill);
  if (hosts !== undefined && input.allowHost?.length) grant(context, skill, hosts, []);
  const result = { id, skill: skill.name, variable };
  return hosts ? { ...result, hosts, placeholder: !reveal } : result;
}

/** Removes the skill's `apiKey` setting, but only if it is the reference that `secrets set` wrote. */
async function dropApiKey(context: Context, skill: Skill, id: string): Promise<void> {
  if (!refersTo(ownValue(context.settings.own.skills?.entries, skill.key)?.apiKey, id)) return;
  await editConfig(context, ["skills", "entries", skill.key, "apiKey"], undefined);
}

export async function setSecret(context: Context, input: SetInput): Promise<ResultOf<typeof secretsSet>> {
  const { id, skill } = await targetOf(context, input.name, input.env);
  if (skill === undefined && (input.allowHost?.length || input.reveal || input.header || input.parameter)) {
    throw invalid(
      "invalid_input",
      `${id} is a secret's id, and only a skill's key has hosts.`,
      "Name the skill, and add --env VARIABLE.",
    );
  }
  if (skill === undefined) saveSecret(context.store, id, input.value);
  const result = skill === undefined ? { id } : await setSkillKey(context, skill, id, input);
  appendEvent(context, { action: "secrets.set", outcome: "done", subject: id, skill: skill?.name });
  if (input.value.length < MIN_SECRET_LENGTH)
    context.interaction.notice(`A value under ${MIN_SECRET_LENGTH} characters is not redacted from output.`);
  return result;
}

export function listSecrets(context: Context): ResultOf<typeof secretsList> {
  const { store, config } = context;
  const secrets = storedSecrets(store).map(({ id, updatedAt }) => ({ id, updatedAt, usedBy: usersOf(config, id) }));
  const allowed = listAllowedHosts(store).map(({ host, agent, skill, folder, grantedAt }) => ({
    host,
    agent: agent || null,
    skill: skill || null,
    folder: folder || null,
    grantedAt,
  }));
  const keys = Object.entries(config.skills?.entries ?? {}).flatMap(([skill, entry]) =>
    Object.entries(entry.keys ?? {}).map(([variable, { hosts, reveal }]) => ({
      skill,
      variable,
      hosts: hosts ?? [],
      placeholder: hosts !== undefined && !reveal,
    })),
  );
  return { secrets, grants: listGrants(context), hosts: allowed, keys };
}

export async function unsetSecret(
  context: Context,
  { name, env }: InputOf<typeof secretsUnset>,
): Promise<ResultOf<typeof secretsUnset>> {
  const { id, skill } = await targetOf(context, name, env);
  const removed = deleteSecret(context.store, id);
  if (skill !== undefined) {
    await dropApiKey(context, skill, id);
    const keys = Object.entries(ownValue(context.settings.own.skills?.entries, skill.key)?.keys ?? {});
    for (const [variable, { secret }] of keys) {
      if (refersTo(secret, id)) await editConfig(context, ["skills", "entries", skill.key, "keys", variable], undefined);
    }
  }
  if (removed) appendEvent(context, { action: "secrets.unset", outcome: "done", subject: id, skill: skill?.name });
  return { id, removed };
}
