import { setTimeout as sleep } from "node:timers/promises";
import { failure, invalid, refusal } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { inertLine } from "../../core/base/inert-text.js";
import { asMessage, msg } from "../../core/base/message.js";
import { actorName } from "../../core/base/principal.js";
import { type Context, contextWith } from "../../core/context/context.js";
import type { Store } from "../../core/store/store.js";
import { appendEvent } from "../audit/events.js";

export const DECISIONS = ["allow-once", "allow-always", "deny"] as const;
export type Decision = (typeof DECISIONS)[number];

export type KindName = "command" | "path" | "plan" | "draft" | "download" | "packages" | "host";

/** The content of an approval request. It is stored and shown, so it must hold no secret. */
export interface RequestContent<Details = unknown> {
  kind: KindName;
  /** Identifies exactly what would be allowed. An agent has at most one open request of a kind with this digest. */
  digest: string;
  summary: string;
  details: Details;
}

export interface ApprovalRequest<Details = unknown> extends RequestContent<Details> {
  id: string;
  requester: string;
  agent: string;
  session: string;
  createdAt: string;
  expiresAt: string;
  status: "pending" | "allowed" | "denied" | "spent" | "withdrawn" | "expired";
  decision: Decision | null;
  decider: string | null;
}

interface Row extends Omit<ApprovalRequest<string>, "createdAt" | "expiresAt" | "status"> {
  created_at: number;
  expires_at: number;
  closed: "spent" | "withdrawn" | "expired" | null;
}

/** A request expires if it is not answered within this time, and an approval if it is not used within it. */
export const LIFETIME_MS = 30 * 60_000;
const MAX_PENDING_PER_AGENT = 500;
const KEEP_MS = 7 * 24 * 3_600_000;
const POLL_MS = 100;
const IS_PENDING = "closed IS NULL AND decision IS NULL AND expires_at > ?";

function fromRow<Details>({ created_at, expires_at, closed, details, ...row }: Row): ApprovalRequest<Details> {
  const unexpired = row.decision === null ? "pending" : "allowed";
  const open = expires_at <= Date.now() ? "expired" : unexpired;
  return {
    ...row,
    details: JSON.parse(details) as Details,
    createdAt: new Date(created_at).toISOString(),
    expiresAt: new Date(expires_at).toISOString(),
    status: row.decision === "deny" ? "denied" : (closed ?? open),
  };
}

export function getRequest<Details = unknown>(store: Store, id: string): ApprovalRequest<Details> {
  const row = store.get<Row>("SELECT * FROM approval_requests WHERE id = ?", id);
  if (row !== undefined) return fromRow(row);
  throw invalid(
    "approval_not_found",
    msg`There is no approval request ${id}.`,
    "`skillmoat approvals list` shows those that wait.",
  );
}

/** Oldest first. */
export function pendingRequests(store: Store): ApprovalRequest[] {
  const rows = store.all<Row>(`SELECT * FROM approval_requests WHERE ${IS_PENDING} ORDER BY rowid`, Date.now());
  return rows.map((row) => fromRow(row));
}

/** The agent's requests of a kind that are pending, or answered and not yet spent. Oldest first. */
export function openRequests<Details>(store: Store, kind: KindName, agent: string): ApprovalRequest<Details>[] {
  const sql = "SELECT * FROM approval_requests WHERE kind = ? AND agent = ? AND closed IS NULL AND expires_at > ? ORDER BY rowid";
  return store.all<Row>(sql, kind, agent, Date.now()).map((row) => fromRow(row));
}

/** The agent's request that is pending, or answered and not yet spent. */
export function findOpenRequest<Details>(context: Context, kind: KindName, digest: string): ApprovalRequest<Details> | undefined {
  const sql = "SELECT * FROM approval_requests WHERE kind = ? AND agent = ? AND digest = ? AND closed IS NULL AND expires_at > ?";
  const row = context.store.get<Row>(sql, kind, context.agentId, digest, Date.now());
  return row && fromRow(row);
}

/** The latest request to apply this version of a run's changes, whatever its status. */
export function latestRequestForRun(store: Store, runId: string, planDigest: string | null): ApprovalRequest | undefined {
  const sql = `SELECT * FROM approval_requests
    WHERE (kind = 'plan' AND digest = ?2) OR (kind = 'draft' AND details ->> 'runId' = ?1 AND details ->> 'draftDigest' = ?2)
    ORDER BY rowid DESC LIMIT 1`;
  const row = store.get<Row>(sql, runId, planDigest);
  return row && fromRow(row);
}

export function findOrCreateRequest<Details>(context: Context, content: RequestContent<Details>): ApprovalRequest<Details> {
  const { store, agentId } = context;
  return store.transaction(() => {
    const open = findOpenRequest<Details>(context, content.kind, content.digest);
    if (open !== undefined) return open;
    const now = Date.now();
    store.run("DELETE FROM approval_requests WHERE expires_at < ?", now - KEEP_MS);
    store.run("UPDATE approval_requests SET closed = 'expired' WHERE closed IS NULL AND expires_at <= ?", now);
    const waiting = store.get<{ n: number }>(
      `SELECT count(*) AS n FROM approval_requests WHERE agent = ? AND ${IS_PENDING}`,
      agentId,
      now,
    );
    if ((waiting?.n ?? 0) >= MAX_PENDING_PER_AGENT) {
      const message = msg`${MAX_PENDING_PER_AGENT} requests of agent ${agentId} already wait for an answer.`;
      throw refusal("too_many_requests", message, "Answer some with `skillmoat approvals resolve`, or let them expire.");
    }
    const id = newId("apr");
    const summary = inertLine(content.summary);
    store.run(
      `INSERT INTO approval_requests (id, kind, digest, requester, agent, session, summary, details, created_at, expires_at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      id,
      content.kind,
      content.digest,
      actorName(context.principal),
      agentId,
      context.sessionKey,
      summary,
      JSON.stringify(content.details ?? null),
      now,
      now + LIFETIME_MS,
    );
    appendEvent(context, {
      action: "approval.request",
      outcome: "pending",
      subject: summary,
      details: { id, kind: content.kind },
    });
    return getRequest<Details>(store, id);
  });
}

export function assertPending({ id, status }: ApprovalRequest): void {
  if (status === "pending") return;
  const hint = "Repeat the action to ask again.";
  if (status === "expired") throw failure("approval_expired", msg`Request ${id} is expired.`, hint);
  throw failure("approval_closed", msg`Request ${id} is already ${asMessage(status)}.`, hint);
}

/** Records a person's answer. Only the first one counts. */
export function decideRequest(context: Context, id: string, decision: Decision): ApprovalRequest {
  const { store } = context;
  return store.transaction(() => {
    const request = getRequest(store, id);
    assertPending(request);
    const { summary, kind, agent } = request;
    // Only the operator can answer, so they are the actor even when the prompt came up during an agent's call.
    const actor = "operator";
    const sql = "UPDATE approval_requests SET decision = ?, decider = ?, expires_at = ? WHERE id = ?";
    store.run(sql, decision, actor, Date.now() + LIFETIME_MS, id);
    // The answer belongs in the history of the agent that asked.
    appendEvent(contextWith(context, { agentId: agent }), {
      action: "approval.resolve",
      outcome: decision,
      subject: summary,
      actor,
      details: { id, kind, agent },
    });
    return getRequest(store, id);
  });
}

/** Uses up an approval. If several callers race, only one gets true. Call it in the transaction that logs the start. */
export function spendRequest(store: Store, id: string): boolean {
  const sql =
    "UPDATE approval_requests SET closed = 'spent' WHERE id = ? AND closed IS NULL AND decision LIKE 'allow%' AND expires_at > ?";
  return store.run(sql, id, Date.now()) === 1;
}

/** Closes an unusable request, or a denial that the caller has seen, so that the next attempt files a new request. */
export function withdrawRequest(store: Store, id: string): void {
  store.run("UPDATE approval_requests SET closed = 'withdrawn' WHERE id = ? AND closed IS NULL", id);
}

/**
 * Withdraws unused `allow-always` answers. Call it when a permission is revoked, or such an answer would still let one more call
 * through. A null agent means every agent.
 */
export function withdrawLastingAnswers(store: Store, kind: KindName, agent: string | null): void {
  const sql = `UPDATE approval_requests SET closed = 'withdrawn'
    WHERE kind = ? AND agent = coalesce(?, agent) AND decision = 'allow-always' AND closed IS NULL`;
  store.run(sql, kind, agent);
}

/** Waits until the request is answered, the time is up or the call is cancelled, and returns its state then. */
export async function waitForDecision<Details>(context: Context, id: string, waitMs: number): Promise<ApprovalRequest<Details>> {
  const deadline = performance.now() + waitMs;
  for (;;) {
    const request = getRequest<Details>(context.store, id);
    const left = deadline - performance.now();
    if (request.status !== "pending" || left <= 0 || context.signal?.aborted) return request;
    await sleep(Math.min(POLL_MS, left));
  }
}

/** Whether approving the request lets file changes be applied. */
export function hasChanges({ kind }: { kind: string }): boolean {
  return kind === "plan" || kind === "draft";
}
