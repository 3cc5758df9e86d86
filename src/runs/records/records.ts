import { invalid, refusal } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { msg } from "../../core/base/message.js";
import { actorName } from "../../core/base/principal.js";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import type { Context } from "../../core/context/context.js";
import { isWrappedAgent } from "../../core/context/wrapped-session.js";
import type { Store } from "../../core/store/store.js";
import type { BlockedHost } from "../../guard/network/report.js";
import type { AnyStep } from "../changes/change-set.js";
import type { SkillResult } from "./result.js";

const RUN_STATUSES = [
  "running",
  "previewed",
  "refused",
  "failed",
  "applying",
  "applied",
  "partial",
  "interrupted",
  "undoing",
  "undone",
  "partly_undone",
  "discarded",
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

/** What a run was, apart from its progress. */
export interface RunFacts {
  agent: string;
  session: string;
  /** `plan` and `self` are the two kinds of typed skill; `draft` is the work of sandboxed commands. */
  effects: "plan" | "self" | "draft";
  baseDir: string;
  skillDigest: string;
  inputs: Record<string, unknown>;
  /** The real paths of its path inputs: all that it may touch. */
  roots: string[];
  /** The back end that really ran it, or "none". */
  sandbox: string;
  /** Identifies what applying would do. Null where there is nothing that could be applied. */
  planDigest: string | null;
  destructive: boolean;
  /** Set where a skill that makes its own changes made them in a draft, so that undo is exact. */
  wasDrafted?: true;
  /** Set where the skill was sent to a pod and its outcome did not come back. */
  wasLost?: true;
  /** What its draft, or the files kept for its undo, take on disk. */
  bytes?: number;
  /** Whether its draft holds anything to apply. */
  hasChanges?: boolean;
  /** The draft's digest when the operator was last shown it. */
  seenDigest?: string | null;
  /** Set where a person applied an agent's run: whether the agent has had the result. */
  agentResult?: "waiting" | "delivered";
  /** The hosts that the proxy blocked the last time the skill ran, if any. */
  blocked?: BlockedHost[] | undefined;
}

export interface Run extends RunFacts {
  id: string;
  skill: string;
  actor: string;
  status: RunStatus;
  startedAt: number;
  finishedAt: number | null;
  appliedAt: number | null;
}

export interface RunParts {
  result: SkillResult;
  /** The skill's stderr. */
  log: string;
  steps: AnyStep[];
  /** One `StepState` character for each step. */
  states: string;
  /** The folders that the run was about to create, so that undo can remove them. */
  folders: string[];
  /** For a skill that makes its own changes: the real paths that its preview listed. */
  listed: string[];
  /** What the latest undo could not take back. */
  left: { file: string; reason: string }[];
}

interface Row {
  id: string;
  skill: string;
  actor: string;
  status: RunStatus;
  started_at: number;
  finished_at: number | null;
  applied_at: number | null;
  holder: string;
  facts: string;
  isLocked: number;
}

const IN_PROGRESS: RunStatus[] = ["running", "applying", "undoing"];
const SELECT_RUNS = `SELECT id, skill, actor, status, started_at, finished_at, applied_at, holder, facts,
  id IN (SELECT name FROM locks) AS isLocked FROM runs`;

function fromRow({ started_at, finished_at, applied_at, holder, facts, isLocked, ...row }: Row): Run {
  // If a full disk interrupts an apply, the server process lives on but releases its lock, so check the lock too.
  const isAlive = (): boolean => isRunning(holder) && (row.status === "running" || isLocked === 1);
  const status = IN_PROGRESS.includes(row.status) && !isAlive() ? "interrupted" : row.status;
  return {
    ...(JSON.parse(facts) as RunFacts),
    ...row,
    status,
    startedAt: started_at,
    finishedAt: finished_at,
    appliedAt: applied_at,
  };
}

export function newRun(context: Context, skill: string, facts: Omit<RunFacts, "agent" | "session">): Run {
  const progress = { status: "running", startedAt: Date.now(), finishedAt: null, appliedAt: null } as const;
  return {
    id: newId("run"),
    skill,
    actor: actorName(context.principal),
    agent: context.agentId,
    session: context.sessionKey,
    ...facts,
    ...progress,
  };
}

/** Stores the run as it is now, with any of its parts, in one transaction. */
export function saveRun(store: Store, run: Run, parts: Partial<RunParts> = {}): void {
  const { id, skill, actor, status, startedAt, finishedAt, appliedAt, ...facts } = run;
  store.transaction(() => {
    store.run(
      `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT (id) DO UPDATE SET status = excluded.status,
         skill = excluded.skill, actor = excluded.actor,
         finished_at = excluded.finished_at, applied_at = excluded.applied_at, holder = excluded.holder, facts = excluded.facts`,
      id,
      skill,
      actor,
      status,
      startedAt,
      finishedAt,
      appliedAt,
      processMark(),
      JSON.stringify(facts),
    );
    if (appliedAt === null) store.run("UPDATE runs SET apply_order = NULL WHERE id = ? AND apply_order IS NOT NULL", id);
    else
      store.run(
        "UPDATE runs SET apply_order = (SELECT coalesce(max(apply_order), 0) + 1 FROM runs) WHERE id = ? AND apply_order IS NULL",
        id,
      );
    for (const [part, value] of Object.entries(parts))
      store.run("REPLACE INTO run_parts VALUES (?, ?, ?)", id, part, JSON.stringify(value));
  });
}

/** Writes a run's journal. `first` is stored with the first write only. */
export function journalOf(store: Store, run: Run, first: Partial<RunParts> = {}): (states: string) => void {
  let parts = first;
  return (states) => {
    saveRun(store, run, { ...parts, states });
    parts = {};
  };
}

/** The steps to save again, if a move across disks recorded a new stamp that undo needs. */
export function restampedSteps(steps: readonly AnyStep[]): Pick<Partial<RunParts>, "steps"> {
  return steps.some((step) => "landed" in step) ? { steps: [...steps] } : {};
}

export function finishRun(store: Store, run: Run, status: RunStatus, parts: Partial<RunParts> = {}): void {
  run.status = status;
  run.finishedAt = Date.now();
  saveRun(store, run, parts);
}

export function readPart<Part extends keyof RunParts>(store: Store, id: string, part: Part): RunParts[Part] | undefined {
  const row = store.get<{ json: string }>("SELECT json FROM run_parts WHERE run_id = ? AND part = ?", id, part);
  return row && (JSON.parse(row.json) as RunParts[Part]);
}

/** The operator may reach every run, and an agent only its own. */
function ownerFilter({ principal }: Context): string | null {
  return principal.kind === "operator" ? null : actorName(principal);
}

/** A wrapped agent can reach only its own session's runs. Undoing an earlier one would change real files without approval. */
function isInReach(context: Context, run: Run): boolean {
  return !isWrappedAgent(context) || run.session === context.sessionKey;
}

export function findRun(store: Store, id: string): Run | undefined {
  const row = store.get<Row>(`${SELECT_RUNS} WHERE id = ?`, id);
  return row && fromRow(row);
}

export function hasExactUndo({ effects, wasDrafted }: Run): boolean {
  return effects !== "self" || wasDrafted === true;
}

export function requireRun(context: Context, id: string): Run {
  const run = findRun(context.store, id);
  if (run === undefined)
    throw invalid("run_not_found", msg`There is no run ${id}.`, "`skillmoat runs list` shows those that are kept.");
  if ((ownerFilter(context) ?? run.actor) === run.actor && isInReach(context, run)) return run;
  throw refusal("not_your_run", msg`Run ${id} is not this agent's own.`, "Ask the operator to act on it.");
}

/** Newest first. */
export function listRuns(context: Context, limit: number, skill: string | undefined): Run[] {
  const sql = `${SELECT_RUNS} WHERE actor = coalesce(?, actor) AND skill = coalesce(?, skill) ORDER BY rowid DESC LIMIT ?`;
  return context.store.all<Row>(sql, ownerFilter(context), skill, limit).map(fromRow);
}

/** The applies that are not fully undone, latest first. Those known to have changed nothing are left out. */
export function undoableRuns(context: Context): Run[] {
  const sql = `${SELECT_RUNS} WHERE actor = coalesce(?, actor) AND apply_order IS NOT NULL AND status NOT IN ('undone', 'refused')
    AND (facts ->> 'effects' = 'self' OR EXISTS (SELECT 1 FROM run_parts WHERE run_id = id AND part = 'states' AND json != '""'))
    ORDER BY apply_order DESC`;
  const runs = context.store.all<Row>(sql, ownerFilter(context)).map(fromRow);
  return runs.filter((run) => isInReach(context, run));
}

/** Runs whose process died while it was changing files. */
export function interruptedRuns(context: Context): Run[] {
  const sql = `${SELECT_RUNS} WHERE status IN ('applying', 'undoing') AND actor = coalesce(?, actor)`;
  return context.store
    .all<Row>(sql, ownerFilter(context))
    .map(fromRow)
    .filter(({ status }) => status === "interrupted");
}
