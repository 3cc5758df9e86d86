import { shellQuote } from "../../core/base/inert-text.js";
import { changesHowProgramsLoad } from "../../core/base/variable-names.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { hostOwner, listAllowedHosts } from "./allowed-hosts.js";

/** The access that a skill declares it needs inside a sandbox. */
export interface Needs {
  /** Unrestricted network access. */
  network: boolean;
  variables: string[];
}

export interface Grant extends Needs {
  skill: string;
  folder: string;
  grantedAt: string;
}

/** A skill with only instructions is assumed to need the network unless it declares hosts, since most of them do. */
export function needsOf({ manifest, primaryEnv, gates, hosts }: Skill): Needs {
  const declared = new Set(primaryEnv === undefined ? gates.env : [primaryEnv, ...gates.env]);
  return {
    network: hosts === undefined && (manifest?.permissions.network ?? true),
    variables: [...declared].filter((name) => !changesHowProgramsLoad(name)),
  };
}

export function listGrants({ store }: Context): Grant[] {
  type Row = Omit<Grant, keyof Needs> & { network: number; variables: string };
  const rows = store.all<Row>(
    "SELECT skill, folder, network, variables, granted_at AS grantedAt FROM skill_grants ORDER BY skill",
  );
  return rows.map((row) => ({ ...row, network: row.network === 1, variables: JSON.parse(row.variables) as string[] }));
}

export function hostsOf({ store }: Context, skill: Skill): string[] {
  return listAllowedHosts(store, hostOwner("", skill)).map(({ host }) => host);
}

/** Grants what the skill currently asks for. If it has allowed hosts, it gets those instead of the whole network. */
export function saveGrant(context: Context, skill: Skill): Needs {
  const { store } = context;
  const asked = needsOf(skill);
  const needs = { ...asked, network: asked.network && hostsOf(context, skill).length === 0 };
  const row = [skill.name, skill.baseDir, needs.network, JSON.stringify(needs.variables), new Date().toISOString()];
  store.run("INSERT OR REPLACE INTO skill_grants VALUES (?, ?, ?, ?, ?)", ...row);
  return needs;
}

/** Removes the skill's allowed hosts too. Returns whether it had a grant or any hosts. */
export function revokeGrant({ store }: Context, name: string): boolean {
  const hostCount = store.run("DELETE FROM allowed_hosts WHERE skill = ? AND agent = ''", name);
  return store.run("DELETE FROM skill_grants WHERE skill = ?", name) + hostCount > 0;
}

/**
 * Whether the skill is granted the whole network. This holds even after an update declares hosts, until the operator narrows it.
 */
export function hasWholeNetwork(context: Context, skill: Skill): boolean {
  const usesNetwork = needsOf(skill).network || (skill.hosts?.length ?? 0) > 0;
  return usesNetwork && listGrants(context).some((grant) => grant.skill === skill.name && grant.network);
}

export const NO_GRANT = "it has no grant";

/** Why the skill has no valid grant, or undefined if it has one. */
export function grantProblem(context: Context, skill: Skill): string | undefined {
  const grant = listGrants(context).find((candidate) => candidate.skill === skill.name);
  if (grant === undefined) return NO_GRANT;
  if (grant.folder !== skill.baseDir) return `its grant was given to the copy in ${grant.folder}`;
  const { network, variables } = needsOf(skill);
  const more = variables.filter((name) => !grant.variables.includes(name));
  if (network && !grant.network && hostsOf(context, skill).length === 0) more.unshift("the network");
  return more.length === 0 ? undefined : `it now asks for more than it was granted (${more.join(", ")})`;
}

export function grantCommand(skill: Skill, ...flags: string[]): string {
  return `\`${["skillmoat skills grant", shellQuote(skill.name), ...flags].join(" ")}\``;
}
