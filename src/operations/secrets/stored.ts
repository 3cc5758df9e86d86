import { sha256 } from "../../core/base/digest.js";
import { invalid } from "../../core/base/errors.js";
import { didYouMean } from "../../core/base/suggest.js";
import type { Config } from "../../core/config/schema.js";
import type { Context } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import { appendEvent } from "../../guard/audit/events.js";
import { listGrants } from "../../guard/secrets/grants.js";
import { MIN_SECRET_LENGTH } from "../../guard/secrets/redactor.js";
import { deleteSecret, saveSecret, storedSecrets } from "../../guard/secrets/stored.js";
import { confirmTie } from "../../guard/secrets/ties.js";
import type { Skill } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { secretsList, secretsSet, secretsUnset } from "./operations.js";

const STORE_ID = /^[A-Z][A-Z0-9_]{0,127}$/;

/** An id is taken as it is. Anything else is a skill's name, whose key gets an id of its own. */
async function targetOf(context: Context, name: string): Promise<{ id: string; skill?: Skill }> {
  if (STORE_ID.test(name)) return { id: name };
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
  return { id: `SKILL_${readable}_${sha256(skill.key).slice(0, 6).toUpperCase()}`, skill };
}

/** The keys under `skills.entries` whose `apiKey` is this stored secret. */
function usersOf(config: Config, id: string): string[] {
  const entries = Object.entries(config.skills?.entries ?? {});
  return entries
    .filter(([, { apiKey }]) => typeof apiKey === "object" && apiKey.source === "store" && apiKey.id === id)
    .map(([key]) => key);
}

export async function setSecret(
  context: Context,
  { name, value }: InputOf<typeof secretsSet>,
): Promise<ResultOf<typeof secretsSet>> {
  const { id, skill } = await targetOf(context, name);
  if (skill && skill.primaryEnv === undefined) {
    const hint = `Set skills.entries.${skill.key}.env.NAME instead, or add primaryEnv to ${skill.filePath}.`;
    throw invalid("no_primary_env", `${skill.name} has no primaryEnv, so no variable would receive its key.`, hint);
  }
  saveSecret(context.store, id, value);
  if (skill) {
    await editConfig(context, ["skills", "entries", skill.key, "apiKey"], { source: "store", provider: "default", id });
    confirmTie(context, skill);
  }
  appendEvent(context, { action: "secrets.set", outcome: "done", subject: id, skill: skill?.name });
  if (value.length < MIN_SECRET_LENGTH)
    context.interaction.notice(`A value under ${MIN_SECRET_LENGTH} characters is not redacted from output.`);
  return skill ? { id, skill: skill.name, variable: skill.primaryEnv } : { id };
}

export function listSecrets(context: Context): ResultOf<typeof secretsList> {
  const secrets = storedSecrets(context.store).map(({ id, updatedAt }) => ({
    id,
    updatedAt,
    usedBy: usersOf(context.config, id),
  }));
  return { secrets, grants: listGrants(context) };
}

export async function unsetSecret(
  context: Context,
  { name }: InputOf<typeof secretsUnset>,
): Promise<ResultOf<typeof secretsUnset>> {
  const { id, skill } = await targetOf(context, name);
  const removed = deleteSecret(context.store, id);
  // Only the reference that `secrets set` wrote goes with it.
  if (skill && usersOf(context.settings.own, id).includes(skill.key)) {
    await editConfig(context, ["skills", "entries", skill.key, "apiKey"], undefined);
  }
  if (removed) appendEvent(context, { action: "secrets.unset", outcome: "done", subject: id, skill: skill?.name });
  return { id, removed };
}
