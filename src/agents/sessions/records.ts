import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { expiryCutoff } from "../../core/store/settled-time.js";
import type { Store } from "../../core/store/store.js";
import type { SavedSnapshot, Snapshot } from "./snapshot.js";

export interface SessionRecord {
  key: string;
  agent: string;
  workspace: string;
  version: string;
  startedAt: string;
  refreshedAt: string;
  usedAt: string;
}

interface Row extends Pick<SessionRecord, "key" | "agent" | "workspace" | "version"> {
  started_at: number;
  refreshed_at: number;
  used_at: number;
}

const KEEP_MS = 30 * 24 * 3_600_000;
/** The time of last use is kept to this precision, so that a busy session seldom writes. */
const TOUCH_MS = 60_000;

function fromRow({ key, agent, workspace, version, ...times }: Row): SessionRecord {
  const iso = (time: number): string => new Date(time).toISOString();
  return {
    key,
    agent,
    workspace,
    version,
    startedAt: iso(times.started_at),
    refreshedAt: iso(times.refreshed_at),
    usedAt: iso(times.used_at),
  };
}

function dropUnusedSnapshots(store: Store): void {
  store.run("DELETE FROM snapshots WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.version = snapshots.version)");
}

/** Notes that the context's session uses this snapshot. */
export function saveSession({ store, agentId, sessionKey, workspaceDir }: Context, { view: _view, ...saved }: Snapshot): void {
  const now = Date.now();
  const row = store.get<Row>("SELECT * FROM sessions WHERE agent = ? AND key = ?", agentId, sessionKey);
  if (row?.version === saved.version && now - row.used_at < TOUCH_MS) return;
  store.transaction(() => {
    if (store.get("SELECT 1 FROM snapshots WHERE version = ?", saved.version) === undefined) {
      store.run("INSERT INTO snapshots (version, json) VALUES (?, ?)", saved.version, JSON.stringify(saved));
    }
    store.run(
      `INSERT INTO sessions (agent, key, workspace, version, started_at, refreshed_at, used_at) VALUES (?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET workspace = excluded.workspace, version = excluded.version, used_at = excluded.used_at,
         refreshed_at = iif(version = excluded.version, refreshed_at, excluded.refreshed_at)`,
      agentId,
      sessionKey,
      workspaceDir,
      saved.version,
      now,
      now,
      now,
    );
    store.run("DELETE FROM sessions WHERE used_at < ?", expiryCutoff(store, KEEP_MS));
    dropUnusedSnapshots(store);
  });
}

/** Most recently used first. */
export function listSessions(store: Store, limit: number, agent?: string): SessionRecord[] {
  const sql = "SELECT * FROM sessions WHERE agent = coalesce(?, agent) ORDER BY used_at DESC, rowid DESC LIMIT ?";
  return store.all<Row>(sql, agent, limit).map(fromRow);
}

/** Two agents may use one key; the context's own comes first. `main` is short for the agent's main session. */
export function findSession({ store, agentId }: Context, key: string): SessionRecord | undefined {
  const sql = "SELECT * FROM sessions WHERE key = ? ORDER BY agent = ? DESC, used_at DESC";
  const row = store.get<Row>(sql, key === "main" ? `agent:${agentId}:main` : key, agentId);
  return row && fromRow(row);
}

export function requireSession(context: Context, key: string): SessionRecord {
  const session = findSession(context, key);
  if (session !== undefined) return session;
  throw invalid("session_not_found", msg`There is no session "${key}".`, "`skillmoat sessions list` shows them.");
}

export function savedSnapshot(store: Store, { version }: SessionRecord): SavedSnapshot {
  return JSON.parse(
    store.get<{ json: string }>("SELECT json FROM snapshots WHERE version = ?", version)?.json ?? "{}",
  ) as SavedSnapshot;
}

export function deleteSession(store: Store, { agent, key }: SessionRecord): void {
  store.transaction(() => {
    store.run("DELETE FROM sessions WHERE agent = ? AND key = ?", agent, key);
    dropUnusedSnapshots(store);
  });
}
