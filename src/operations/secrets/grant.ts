import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { listGrants, revokeGrant, saveGrant } from "../../guard/secrets/grants.js";
import { confirmTie, releaseTie, rivalOf } from "../../guard/secrets/ties.js";
import { requireSkill, skillNamed } from "../../skills/loading/find.js";
import { loadSkills } from "../../skills/loading/load.js";
import { skillEntry } from "../../skills/loading/status.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsGrant } from "./operations.js";

type Result = ResultOf<typeof skillsGrant>;

export async function grantSkill(context: Context, { name, hostOnly, revoke }: InputOf<typeof skillsGrant>): Promise<Result> {
  if (hostOnly && revoke) throw invalid("invalid_input", "--host-only and --revoke contradict each other.", "Give one of them.");
  if (revoke) return takeBack(context, name);
  const { skill } = await requireSkill(context, name);
  const rival = await rivalOf(context, skill);
  if (rival !== undefined) context.interaction.notice(`Note: this is the copy in ${skill.path}, not the one in ${rival}.`);
  return context.store.transaction(() => {
    confirmTie(context, skill);
    const needs = hostOnly ? { network: false, variables: [] } : saveGrant(context, skill);
    const variables = [...new Set([...needs.variables, ...(hostOnly ? [] : Object.keys(skillEntry(context, skill).env ?? {}))])];
    const result = { name: skill.name, path: skill.baseDir, granted: !hostOnly, network: needs.network, variables };
    appendEvent(context, {
      action: "skills.grant",
      outcome: hostOnly ? "confirmed" : "granted",
      skill: skill.name,
      details: result,
    });
    return result;
  });
}

/** A grant can be taken back after its skill is gone. */
async function takeBack(context: Context, typed: string): Promise<Result> {
  const skill = skillNamed((await loadSkills(context)).skills, typed);
  // A grant under exactly that name comes first, as its skill may be gone.
  const name = listGrants(context).some((grant) => grant.skill === typed) ? typed : (skill?.name ?? typed);
  if (!revokeGrant(context, name) && skill === undefined) await requireSkill(context, name);
  if (skill?.name === name) releaseTie(context, skill);
  appendEvent(context, { action: "skills.grant", outcome: "revoked", skill: name });
  return { name, granted: false, network: false, variables: [] };
}
