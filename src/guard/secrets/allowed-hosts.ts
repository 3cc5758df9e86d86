// The hosts that a skill's sandboxed commands may reach, or an agent's where they name no skill.

import type { Store } from "../../core/store/store.js";

/** A skill's hosts belong to its folder, since any other can take its name. The fields that don't apply are empty. */
export interface HostOwner {
  agent: string;
  skill: string;
  folder: string;
}

export interface AllowedHost extends HostOwner {
  host: string;
  /** Whether the operator typed it, as opposed to agreeing to it. Only then may it be a private address. */
  typed: boolean;
  grantedAt: string;
}

export function hostOwner(agent: string, skill: { name: string; baseDir: string } | undefined): HostOwner {
  return skill === undefined ? { agent, skill: "", folder: "" } : { agent: "", skill: skill.name, folder: skill.baseDir };
}

const OF_OWNER = "agent = ? AND skill = ? AND folder = ?";

/** Everyone's, or one owner's. */
export function listAllowedHosts(store: Store, owner?: HostOwner): AllowedHost[] {
  const columns = "agent, skill, folder, host, typed, granted_at AS grantedAt";
  const sql = `SELECT ${columns} FROM allowed_hosts WHERE ${owner ? OF_OWNER : "1"} ORDER BY agent, skill, host`;
  const values = owner ? [owner.agent, owner.skill, owner.folder] : [];
  const rows = store.all<Omit<AllowedHost, "typed"> & { typed: number }>(sql, ...values);
  return rows.map((row) => ({ ...row, typed: row.typed === 1 }));
}

export function allowHost(store: Store, { agent, skill, folder }: HostOwner, host: string, typed: boolean): void {
  const sql = "INSERT INTO allowed_hosts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET typed = max(typed, excluded.typed)";
  store.run(sql, agent, skill, folder, host, typed, new Date().toISOString());
}

export function revokeHost(store: Store, { agent, skill, folder, host }: AllowedHost): void {
  store.run(`DELETE FROM allowed_hosts WHERE ${OF_OWNER} AND host = ?`, agent, skill, folder, host);
}
