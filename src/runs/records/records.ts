import { invalid, refusal } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { actorName } from "../../core/base/principal.js";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import type { Context } from "../../core/context/context.js";
import type { Store } from "../../core/store/store.js";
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
  /** What its draft, or the files kept for its undo, take on disk. */
  bytes?: number;
  /** Whether its draft holds anything to apply. */
  hasChanges?: boolean;
  /** The draft's digest when the operator was last shown it. */
  seenDigest?: string | null;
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
  /** Folders that the run was about to create. */
  folders: string[];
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
}

const IN_PROGRESS: RunStatus[] = ["running", "applying", "undoing"];

function fromRow({ started_at, finished_at, applied_at, holder, facts, ...row }: Row): Run {
  const status = IN_PROGRESS.includes(row.status) && !isRunning(holder) ? "interrupted" : row.status;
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
      `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET status = excluded.status,
         skill = excluded.skill, actor = excluded.actor,
         finished_at = excluded.finished_at, applied_at = excluded.applied_at, holder = excluded.holder, facts = excluded.facts`,
      ...[id, skill, actor, status, startedAt, finishedAt, appliedAt, processMark(), JSON.stringify(facts)],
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

export function findRun(store: Store, id: string): Run | undefined {
  const row = store.get<Row>("SELECT * FROM runs WHERE id = ?", id);
  return row && fromRow(row);
}

export function hasExactUndo({ effects, wasDrafted }: Run): boolean {
  return effects !== "self" || wasDrafted === true;
}

export function requireRun(context: Context, id: string): Run {
  const run = findRun(context.store, id);
  if (run === undefined)
    throw invalid("run_not_found", `There is no run ${id}.`, "`skillmoat runs list` shows those that are kept.");
  if ((ownerFilter(context) ?? run.actor) === run.actor) return run;
  throw refusal("not_your_run", `Run ${id} is not this agent's own.`, "Ask the operator to act on it.");
}

/** Newest first. */
export function listRuns(context: Context, limit: number, skill: string | undefined): Run[] {
  const sql =
    "SELECT * FROM runs WHERE actor = coalesce(?, actor) AND skill = coalesce(?, skill) ORDER BY started_at DESC, rowid DESC LIMIT ?";
  return context.store.all<Row>(sql, ownerFilter(context), skill, limit).map(fromRow);
}

/** The latest run that changed something, or may have, and has not been undone in full. */
export function latestAppliedRun(context: Context): Run | undefined {
  const sql = `SELECT runs.* FROM runs JOIN run_parts ON run_id = id AND part = 'states'
    WHERE actor = coalesce(?, actor) AND json GLOB '*[d?]*' ORDER BY applied_at DESC, runs.rowid DESC LIMIT 1`;
  const row = context.store.get<Row>(sql, ownerFilter(context));
  return row && fromRow(row);
}

/** Runs whose process died while it was changing files. */
export function interruptedRuns(context: Context): Run[] {
  const sql = "SELECT * FROM runs WHERE status IN ('applying', 'undoing') AND actor = coalesce(?, actor)";
  return context.store
    .all<Row>(sql, ownerFilter(context))
    .map(fromRow)
    .filter(({ status }) => status === "interrupted");
}
