import type { SqlValue, Store } from "../../core/store/store.js";
import type { EventRow } from "./events.js";

export interface AuditEvent extends Omit<EventRow, "details"> {
  details: unknown;
}

export interface EventFilter {
  skill?: string | undefined;
  outcome?: string | undefined;
  action?: string | undefined;
  actor?: string | undefined;
  agent?: string | undefined;
  /** Only events that policy or a person refused. */
  refused?: boolean | undefined;
  /** An ISO time. */
  since?: string | undefined;
  /** Only events older than this one, for the next page. */
  before?: number | undefined;
  limit: number;
}

export interface SkillUsage {
  skill: string;
  uses: number;
  lastUsedAt: string;
}

const COMMON_OUTCOMES = ["started", "ran"];
const REFUSALS = ["denied", "deny", "refused", "blocked", "rejected", "quarantined"];

/** Newest first. The most selective filter uses its index; a leading `+` stops SQLite from using the indexes of the others. */
export function listEvents(store: Store, filter: EventFilter): AuditEvent[] {
  const broad = ["skill", "action", "actor", "agent"] as const;
  const byRarity = COMMON_OUTCOMES.includes(filter.outcome ?? "")
    ? [...broad, "outcome" as const]
    : ["outcome" as const, ...broad];
  const keys = byRarity.filter((key) => filter[key] !== undefined);
  const conditions: [sql: string, value: SqlValue][] = [
    ...keys.map((key, rank): [string, SqlValue] => [`${rank === 0 ? "" : "+"}${key} = ?`, filter[key]]),
    // The clock may have been set back, so start from the lowest `seq` in range, not from the earliest time.
    ["seq >= (SELECT min(+seq) FROM audit_events WHERE at >= ?)", filter.since],
    ["seq < ?", filter.before],
    ["outcome IN (SELECT value FROM json_each(?))", filter.refused ? JSON.stringify(REFUSALS) : undefined],
  ];
  const used = conditions.filter(([, value]) => value !== undefined);
  const where = ["1", ...used.map(([sql]) => sql)].join(" AND ");
  const values = used.map(([, value]) => value);
  const rows = store.all<EventRow>(
    `SELECT * FROM audit_events WHERE ${where} ORDER BY seq DESC LIMIT ?`,
    ...values,
    filter.limit,
  );
  return rows.map((row) => ({ ...row, details: parseDetails(row.details) }));
}

/** Falls back to the raw text, so that a log that was tampered with is still readable. */
function parseDetails(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function listUsage(store: Store): SkillUsage[] {
  return store.all<SkillUsage>("SELECT skill, uses, last_used_at AS lastUsedAt FROM skill_usage ORDER BY uses DESC, skill");
}

export interface HostUsage {
  /** Null for commands that named no skill. */
  skill: string | null;
  host: string;
  connections: number;
  blocked: number;
  sent: number;
  received: number;
  lastUsedAt: string;
}

export function listHostUsage(store: Store): HostUsage[] {
  return store.all<HostUsage>(
    `SELECT skill, subject AS host, sum(outcome = 'allowed') AS connections, sum(outcome = 'blocked') AS blocked,
       total(details ->> 'sent') AS sent, total(details ->> 'received') AS received, max(at) AS lastUsedAt
     FROM audit_events WHERE action = 'network' AND json_valid(details) AND details ->> 'host' IS NOT NULL
     GROUP BY skill, subject ORDER BY skill, connections DESC, subject`,
  );
}
