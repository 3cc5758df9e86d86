import type { Context } from "../../core/context/context.js";
import { redactorFor, secretInputs } from "../../guard/secrets/known-values.js";
import { hasExactUndo, listRuns, type Run, readPart, requireRun } from "../../runs/records/records.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { runsList, runsShow, runsUndo } from "./operations.js";

const isoTime = (time: number): string => new Date(time).toISOString();

/** Runs are stored unredacted, because apply and undo need the real values. So redact everything that is shown. */
export function shownFor<T>(context: Context, run: Run, value: T): T {
  return redactorFor(context, secretInputs(run.inputs)).value(value);
}

export function referenceTo(run: Run): ResultOf<typeof runsUndo>["run"] {
  const { id, sandbox, planDigest, skill, status, effects, destructive } = run;
  return { id, sandbox, planDigest, skill, status, effects, undo: hasExactUndo(run) ? "exact" : "best_effort", destructive };
}

function summaryOf({ id, skill, status, startedAt, actor, roots }: Run): ResultOf<typeof runsList>["runs"][number] {
  return { id, skill, status, startedAt: isoTime(startedAt), actor, paths: roots };
}

export function listRecords(context: Context, { limit, skill }: InputOf<typeof runsList>): ResultOf<typeof runsList> {
  return { runs: listRuns(context, limit, skill).map(summaryOf) };
}

export function showRecord(context: Context, { id }: InputOf<typeof runsShow>): ResultOf<typeof runsShow> {
  const run = requireRun(context, id);
  return shownFor(context, run, {
    ...summaryOf(run),
    ...referenceTo(run),
    agent: run.agent,
    session: run.session,
    skillDigest: run.skillDigest,
    finishedAt: run.finishedAt === null ? null : isoTime(run.finishedAt),
    appliedAt: run.appliedAt === null ? null : isoTime(run.appliedAt),
    inputs: run.inputs,
    result: readPart(context.store, id, "result") ?? null,
    stderr: readPart(context.store, id, "log") ?? "",
  });
}
