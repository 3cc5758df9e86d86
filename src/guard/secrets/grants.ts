import { shellQuote } from "../../core/base/inert-text.js";
import { changesHowProgramsLoad } from "../../core/base/variable-names.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";

/** What a skill's own files ask to have inside a sandbox. */
export interface Needs {
  network: boolean;
  variables: string[];
}

export interface Grant extends Needs {
  skill: string;
  folder: string;
  grantedAt: string;
}

/** Instructions have no way to declare the network, and the commands that they describe mostly need it. */
export function needsOf({ manifest, primaryEnv, gates }: Skill): Needs {
  const declared = new Set([...(primaryEnv === undefined ? [] : [primaryEnv]), ...gates.env]);
  return {
    network: manifest?.permissions.network ?? true,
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

/** Grants what the skill asks for now. */
export function saveGrant({ store }: Context, skill: Skill): Needs {
  const needs = needsOf(skill);
  const row = [skill.name, skill.baseDir, needs.network, JSON.stringify(needs.variables), new Date().toISOString()];
  store.run("INSERT OR REPLACE INTO skill_grants VALUES (?, ?, ?, ?, ?)", ...row);
  return needs;
}

/** Returns whether there was one. */
export function revokeGrant({ store }: Context, name: string): boolean {
  return store.run("DELETE FROM skill_grants WHERE skill = ?", name) > 0;
}

export const NO_GRANT = "it has no grant";

/** Why the skill has no grant that holds, or undefined where it has one. */
export function grantProblem(context: Context, skill: Skill): string | undefined {
  const grant = listGrants(context).find((candidate) => candidate.skill === skill.name);
  if (grant === undefined) return NO_GRANT;
  if (grant.folder !== skill.baseDir) return `its grant was given to the copy in ${grant.folder}`;
  const { network, variables } = needsOf(skill);
  const more = [
    ...(network && !grant.network ? ["the network"] : []),
    ...variables.filter((name) => !grant.variables.includes(name)),
  ];
  return more.length === 0 ? undefined : `it now asks for more than it was granted (${more.join(", ")})`;
}

export function grantCommand(skill: Skill, ...flags: string[]): string {
  return `\`${["skillmoat skills grant", shellQuote(skill.name), ...flags].join(" ")}\``;
}
