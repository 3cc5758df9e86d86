// The hosts that a skill's sandboxed commands may reach. Commands that name no skill use their agent's list.

import type { Store } from "../../core/store/store.js";

/** Hosts are allowed per skill folder, since any other skill could take the name. Fields that don't apply are empty. */
export interface HostOwner {
  agent: string;
  skill: string;
  folder: string;
}

export interface AllowedHost extends HostOwner {
  host: string;
  /**
   * True if the operator typed the host, false if they only approved a request for it. Only a typed host may be a private
   * address.
   */
  typed: boolean;
  grantedAt: string;
}

export function hostOwner(agent: string, skill: { name: string; baseDir: string } | undefined): HostOwner {
  return skill === undefined ? { agent, skill: "", folder: "" } : { agent: "", skill: skill.name, folder: skill.baseDir };
}

const OF_OWNER = "agent = ? AND skill = ? AND folder = ?";

/** The allowed hosts of `owner`, or of all owners if none is given. */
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
