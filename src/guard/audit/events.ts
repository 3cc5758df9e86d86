import { sha256 } from "../../core/base/digest.js";
import { actorName } from "../../core/base/principal.js";
import type { Context } from "../../core/context/context.js";

/** An event to log. The caller must redact secrets from every field. */
export interface NewEvent {
  /** Such as `exec` or `approval.resolve`. */
  action: string;
  /** Such as `ran`, `denied` or `done`. */
  outcome: string;
  /** One line on what was acted on. */
  subject?: string | undefined;
  skill?: string | undefined;
  /** Adds one to the skill's usage count. */
  countsAsUse?: boolean | undefined;
  details?: Record<string, unknown> | undefined;
  /** Set when the actor is not the context's principal, such as the person who answered an agent's prompt. */
  actor?: string | undefined;
  /** An ISO time, for an event that waited in the queue. */
  at?: string | undefined;
}

export interface EventRow {
  seq: number;
  at: string;
  actor: string;
  agent: string;
  session: string;
  action: string;
  outcome: string;
  skill: string | null;
  subject: string;
  /** JSON. */
  details: string;
  hash: string;
}

export interface ChainHead {
  seq: number;
  hash: string;
}

const CHAIN_FORMAT = 1;
const MAX_SUBJECT_LENGTH = 4000;

export function hashOf(previousHash: string, row: Omit<EventRow, "hash">): string {
  const { seq, at, actor, agent, session, action, outcome, skill, subject, details } = row;
  return sha256(
    JSON.stringify([CHAIN_FORMAT, previousHash, seq, at, actor, agent, session, action, outcome, skill, subject, details]),
  );
}

/**
 * Cuts long text, and replaces what the database would alter (NUL, lone surrogates), so that the stored text matches its hash.
 */
function storable(text: string): string {
  const kept = text.length > MAX_SUBJECT_LENGTH ? `${text.slice(0, MAX_SUBJECT_LENGTH)}…` : text;
  return Buffer.from(kept.replaceAll("\0", "\\0")).toString();
}

/** Adds an event to the chain. Inside a caller's transaction, it is kept or dropped with the rest of it. */
export function appendEvent(context: Context, event: NewEvent): void {
  const { store } = context;
  store.transaction(() => {
    // If the head is missing, the chain is already broken. Logging continues from the last event, and `audit verify` keeps
    // reporting the break.
    const head =
      store.get<ChainHead>("SELECT seq, hash FROM audit_head") ??
      store.get<ChainHead>("SELECT seq, hash FROM audit_events ORDER BY seq DESC LIMIT 1");
    const last = store.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM audit_events")?.seq ?? 0;
    const row = {
      seq: Math.max(head?.seq ?? 0, last) + 1,
      at: event.at ?? new Date().toISOString(),
      actor: storable(event.actor ?? actorName(context.principal)),
      agent: context.agentId,
      session: storable(context.sessionKey),
      action: event.action,
      outcome: event.outcome,
      skill: event.skill === undefined ? null : storable(event.skill),
      subject: storable(event.subject ?? ""),
      details: JSON.stringify(event.details ?? {}),
    };
    const hash = hashOf(head?.hash ?? "", row);
    const columns = `${Object.keys(row).join(", ")}, hash`;
    store.run(`INSERT INTO audit_events (${columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, ...Object.values(row), hash);
    store.run("UPDATE audit_head SET seq = ?, hash = ?", row.seq, hash);
    if (event.countsAsUse && row.skill !== null) {
      store.run(
        "INSERT INTO skill_usage VALUES (?, 1, ?) ON CONFLICT (skill) DO UPDATE SET uses = uses + 1, last_used_at = excluded.last_used_at",
        row.skill,
        row.at,
      );
    }
  });
}
