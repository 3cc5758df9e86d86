import { invalid } from "../../core/base/errors.js";
import { isAddress, splitHost } from "../../core/base/host-patterns.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { readTypedHosts } from "../../guard/network/typed-hosts.js";
import { allowHost, hostOwner } from "../../guard/secrets/allowed-hosts.js";
import { hostsOf, listGrants, revokeGrant, saveGrant } from "../../guard/secrets/grants.js";
import { confirmKeyOwner, otherKeyOwner, releaseKeyOwner } from "../../guard/secrets/key-owners.js";
import type { Skill } from "../../skills/format/skill.js";
import { requireSkill, skillNamed } from "../../skills/loading/find.js";
import { loadSkills } from "../../skills/loading/load.js";
import { skillEntry } from "../../skills/loading/status.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsGrant } from "./operations.js";

type Result = ResultOf<typeof skillsGrant>;

export async function grantSkill(
  context: Context,
  { name, allowHost: typed, hostOnly, revoke }: InputOf<typeof skillsGrant>,
): Promise<Result> {
  if ([typed?.length, hostOnly, revoke].filter(Boolean).length > 1) {
    throw invalid("invalid_input", "--allow-host, --host-only and --revoke contradict each other.", "Give one of them.");
  }
  if (revoke) return revokeByName(context, name);
  const typedHosts = await readTypedHosts(typed);
  const { skill } = await requireSkill(context, name);
  const otherOwner = await otherKeyOwner(context, skill);
  if (otherOwner !== undefined)
    context.interaction.notice(`Note: this is the copy in ${skill.path}, not the one in ${otherOwner}.`);
  if (hostOnly) return confirm(context, skill);
  if (typedHosts.length > 0) return grant(context, skill, typedHosts, []);
  const keyHosts = Object.values(skillEntry(context, skill).keys ?? {}).flatMap(({ hosts = [] }) => hosts);
  return grant(context, skill, await readTypedHosts(keyHosts), await declaredHosts(context, skill));
}

/** The hosts that the skill declares, without wildcards over a public suffix. A private address only gets a notice here. */
async function declaredHosts({ interaction }: Context, { hosts = [] }: Skill): Promise<string[]> {
  if (hosts.length === 0) return [];
  const { isTooWide } = await import("../../guard/network/wildcards.js");
  const { isPublicAddress } = await import("../../guard/network/address-rule.js");
  for (const host of hosts) {
    const { name } = splitHost(host);
    if (isTooWide(host)) interaction.notice(`${host} is not granted: it is a wildcard over a public suffix.`);
    else if (isAddress(name) && !isPublicAddress(name, [])) {
      interaction.notice(`${host} is a private address, so it stays closed until you type --allow-host ${host}.`);
    }
  }
  return hosts.filter((host) => !isTooWide(host));
}

/** Gives the skill its variables, and adds to its hosts. */
export function grant(context: Context, skill: Skill, typed: readonly string[], declared: readonly string[]): Result {
  return context.store.transaction(() => {
    confirmKeyOwner(context, skill);
    for (const host of [...typed, ...declared]) allowHost(context.store, hostOwner("", skill), host, typed.includes(host));
    const { network, variables: needed } = saveGrant(context, skill);
    const { env = {}, keys = {} } = skillEntry(context, skill);
    const variables = [...new Set([...needed, ...Object.keys(env), ...Object.keys(keys)])];
    const result = { name: skill.name, path: skill.baseDir, granted: true, network, hosts: hostsOf(context, skill), variables };
    appendEvent(context, { action: "skills.grant", outcome: "granted", skill: skill.name, details: result });
    return result;
  });
}

function confirm(context: Context, skill: Skill): Result {
  return context.store.transaction(() => {
    confirmKeyOwner(context, skill);
    const result = { name: skill.name, path: skill.baseDir, granted: false, network: false, hosts: [], variables: [] };
    appendEvent(context, { action: "skills.grant", outcome: "confirmed", skill: skill.name, details: result });
    return result;
  });
}

/** A grant can be taken back after its skill is gone. */
async function revokeByName(context: Context, typed: string): Promise<Result> {
  const skill = skillNamed((await loadSkills(context)).skills, typed);
  // Prefer a grant with exactly the typed name, since its skill may be gone.
  const name = listGrants(context).some((each) => each.skill === typed) ? typed : (skill?.name ?? typed);
  if (!revokeGrant(context, name) && skill === undefined) await requireSkill(context, name);
  if (skill?.name === name) releaseKeyOwner(context, skill);
  appendEvent(context, { action: "skills.grant", outcome: "revoked", skill: name });
  return { name, granted: false, network: false, hosts: [], variables: [] };
}
