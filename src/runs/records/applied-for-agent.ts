// When a person applies an agent's run, the agent's next call gets the result instead of a refusal or a second request.
import { digestOf } from "../../core/base/digest.js";
import { actorName } from "../../core/base/principal.js";
import type { Context } from "../../core/context/context.js";
import { LIFETIME_MS } from "../../guard/approvals/requests.js";
import { findRun, type Run, readPart } from "./records.js";
import type { SkillResult } from "./result.js";

const HINT = "The person approved this and applied it. Don't apply it again.";

/** Call it before the run is saved as applied. */
export function markIfForAgent({ principal }: Context, run: Run): void {
  if (principal.kind === "operator" && run.actor !== actorName(principal)) run.agentResult = "waiting";
}

function isSettled({ status, wasLost }: Run): boolean {
  return status === "applied" || status === "partial" || status === "failed" || wasLost === true;
}

function deliver({ store }: Context, run: Run): { result: SkillResult; run: Run } {
  store.run("UPDATE runs SET facts = json_set(facts, '$.agentResult', 'delivered') WHERE id = ?", run.id);
  return { result: { ...readPart(store, run.id, "result"), appliedBy: "operator", hint: HINT }, run };
}

/**
 * The result for an agent that repeats the call that asked for approval. It is returned only once and only for a while, since a
 * later call means new work.
 */
export function resultOfSameCall(
  context: Context,
  call: Pick<Run, "skill" | "inputs">,
): { result: SkillResult; run: Run } | undefined {
  if (context.principal.kind === "operator") return undefined;
  const sql = "SELECT id FROM runs WHERE actor = ? AND skill = ? AND applied_at > ? AND facts ->> 'agentResult' = 'waiting'";
  const rows = context.store.all<{ id: string }>(sql, actorName(context.principal), call.skill, Date.now() - LIFETIME_MS);
  const runs = rows.flatMap(({ id }) => findRun(context.store, id) ?? []);
  const same = runs.find((run) => run.effects !== "draft" && isSettled(run) && digestOf(run.inputs) === digestOf(call.inputs));
  return same && deliver(context, same);
}

/** The result for an agent that applies a run that a person already applied, or a second preview of the same plan. */
export function resultOfRun(context: Context, run: Run): { result: SkillResult; run: Run } | undefined {
  if (context.principal.kind === "operator") return undefined;
  if (run.agentResult !== undefined && run.appliedAt !== null && isSettled(run)) return deliver(context, run);
  const sql = `SELECT id FROM runs WHERE actor = ? AND applied_at >= ? AND facts ->> 'planDigest' = ?
    AND facts ->> 'agentResult' IS NOT NULL AND status IN ('applied', 'partial')`;
  const isPreview = run.status === "previewed" && run.effects !== "draft";
  const row = isPreview ? context.store.get<{ id: string }>(sql, run.actor, run.startedAt, run.planDigest) : undefined;
  const twin = row && findRun(context.store, row.id);
  return twin && deliver(context, twin);
}
