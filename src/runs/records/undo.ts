import { failure } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { appendEvent } from "../../guard/audit/events.js";
import { removeEmptyFolders, runJournalled, type StepState } from "../changes/journal.js";
import type { Step } from "../changes/step.js";
import { undoStep } from "../changes/undo-step.js";
import { finishRun, journalOf, latestAppliedRun, type Run, readPart, requireRun } from "./records.js";

export interface UndoResult {
  status: "success" | "partial";
  restored: number;
  left: number;
  /** The skill made its own changes, so only the moves that it reported could be taken back. */
  bestEffort: boolean;
  /** `source` is where the file was before the undo, and `target` where it belongs. */
  items: { source: string; target: string; action: "restored" | "removed" | "left"; reason?: string }[];
  errors: { file: string; reason: string; message: string }[];
  run: Run;
}

const EXPLANATIONS: Record<string, string> = {
  target_exists: "another file is now at its old place; move that one away and undo again",
  source_missing: "it is no longer where the run put it",
  source_changed: "it is no longer the file that the run put there",
  not_a_file: "undo moves only files, so move this folder or link back yourself",
  only_copy: "its original is gone or has changed, so this copy is kept",
};

/** Reverses a run's steps, last first. It can be run again to try those that it had to leave. */
export async function undoRun(context: Context, id: string | undefined): Promise<UndoResult> {
  const { store } = context;
  const chosen = id === undefined ? latestAppliedRun(context) : requireRun(context, id);
  if (chosen === undefined)
    throw failure("nothing_to_undo", "No applied run is left to undo.", "`skillmoat runs list` shows the runs.");
  return withPathLocks(store, [...chosen.roots, chosen.id], async () => {
    const run = requireRun(context, chosen.id);
    const steps = readPart(store, run.id, "steps") ?? [];
    const states = [...(readPart(store, run.id, "states") ?? "")] as StepState[];
    const order = [...states.keys()].filter((index) => states[index] !== "-").reverse();
    if (order.length === 0) throw nothingToUndo(run);
    const changed = new Set<Step>();
    run.status = "undoing";
    const faults = await runJournalled(context, {
      label: "Undoing",
      steps,
      states,
      order,
      pathsOf: ({ source, target }) => [source, target],
      save: journalOf(store, run),
      act: (step, folders, state) => void (undoStep(step, folders, run, state) && changed.add(step)),
      after: "-",
    });
    removeEmptyFolders(readPart(store, run.id, "folders") ?? []);

    const result: UndoResult = {
      status: faults.size > 0 ? "partial" : "success",
      restored: changed.size,
      left: faults.size,
      bestEffort: run.effects === "self",
      items: [],
      errors: [],
      run,
    };
    for (const [index, step] of steps.entries()) {
      const reason = faults.get(index);
      const paths = { source: step.target, target: step.source };
      if (changed.has(step)) result.items.push({ ...paths, action: step.op === "copy" ? "removed" : "restored" });
      if (reason === undefined) continue;
      result.items.push({ ...paths, action: "left", reason });
      result.errors.push({
        file: step.target,
        reason,
        message: `Left as it is: ${EXPLANATIONS[reason] ?? reason.replaceAll("_", " ")}.`,
      });
    }
    store.transaction(() => {
      finishRun(store, run, faults.size > 0 ? "partly_undone" : "undone", { states: states.join("") });
      const details = { restored: result.restored, left: result.left };
      appendEvent(context, { action: "run.undo", outcome: run.status, subject: run.id, skill: run.skill, details });
    });
    return result;
  });
}

function nothingToUndo({ id, status, appliedAt, effects }: Run): Error {
  const reported = effects === "self" ? "reported no moves" : "changed nothing";
  const why = status === "undone" ? "is already undone" : appliedAt === null ? "was never applied" : reported;
  return failure(
    "nothing_to_undo",
    `Run ${id} ${why}, so there is nothing to undo.`,
    `\`skillmoat runs show ${id}\` has its record.`,
  );
}
