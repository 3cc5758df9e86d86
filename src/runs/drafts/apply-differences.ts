import fs from "node:fs";
import { counted } from "../../core/base/amounts.js";
import { failure, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { AnyStep } from "../changes/change-set.js";
import { applyChanges, isTreeStep, undoChanges } from "../changes/change-set.js";
import { entryOf, sizeOf } from "../changes/entry.js";
import { IN_DOUBT, looksUnedited, NOT_DONE, type StepState } from "../changes/step.js";
import type { Run, RunParts } from "../records/records.js";
import { finishRun, journalOf, restampedSteps, saveRun } from "../records/records.js";
import { keptFolder } from "../records/run-folders.js";
import { alteredContent, conflictsOf } from "./conflicts.js";
import type { Difference, Draft } from "./draft.js";
import { saveDraft } from "./draft.js";
import { stepsFor } from "./steps.js";

const FILES_NAMED = 20;

function fileList(files: readonly string[]): string {
  const more = files.length > FILES_NAMED ? ` and ${files.length - FILES_NAMED} more` : "";
  return files.slice(0, FILES_NAMED).join(", ") + more;
}

/** Refuses, with nothing changed, unless every real file and every file of the draft is as it was reviewed. */
export async function assertApplicable(run: Run, differences: readonly Difference[]): Promise<void> {
  const conflicts = await conflictsOf(differences);
  if (conflicts.length > 0) {
    const hint =
      run.effects === "draft"
        ? msg`Nothing was changed. \`skillmoat apply ${run.id} --only PATH\` applies other files, and \`skillmoat runs discard ${run.id}\` starts afresh.`
        : "Nothing was changed. Run the skill again.";
    throw refusal("draft_conflict", msg`Changed by someone else since the draft was made: ${fileList(conflicts)}.`, hint);
  }
  const altered = await alteredContent(differences);
  if (altered.length > 0) {
    throw refusal(
      "draft_changed",
      msg`The draft's own version was altered outside the sandbox: ${fileList(altered)}.`,
      "Nothing was changed. Discard the draft.",
    );
  }
}

/** A rollback moves files out and back, which changes their stamps. Update them, or the next apply would see a conflict. */
function restamp(draft: Draft): void {
  for (const { folder, records } of draft.layers) {
    for (const [below, { before, same }] of records) {
      if (before?.kind !== "file" || same) continue;
      const now = statOf(folder + below, "link");
      if (now && (now.mode & 0o777) === before.mode && looksUnedited(now, before.stamp))
        Object.assign(before, entryOf(folder + below, now));
    }
  }
  saveDraft(draft);
}

/**
 * Applies all of the differences or none: after a step that fails, those before it are reversed and the fault is thrown.
 * Returns the journal, for the caller to finish the run with. The caller holds the locks, and has called `assertApplicable`.
 */
export async function applyDifferences(
  context: Context,
  run: Run,
  draft: Draft,
  differences: readonly Difference[],
): Promise<Partial<RunParts>> {
  const { store } = context;
  const keptDir = keptFolder(context, run.id);
  const steps = stepsFor(differences, keptDir);
  const states = steps.map((): StepState => NOT_DONE);
  const keptBytes = steps.reduce((sum, step) => sum + ("kept" in step ? sizeOf(step.before) : 0), 0);
  if (steps.some((step) => "kept" in step)) fs.mkdirSync(keptDir, { recursive: true, mode: 0o700 });
  const unapplied = { status: run.status, appliedAt: null, bytes: run.bytes ?? 0 };
  Object.assign(run, { status: "applying", appliedAt: Date.now(), bytes: keptBytes });
  const changes = { run, steps, states, save: journalOf(store, run, { steps }) };
  const [fault] = await applyChanges(context, changes, "stop");
  if (fault === undefined) return { states: states.join(""), ...restampedSteps(steps) };

  const [index, reason] = fault;
  const step = steps[index] as AnyStep;
  const what = `${isTreeStep(step) ? step.path : step.target} could not be changed: ${reason.replaceAll("_", " ")}.`;
  // The step may have got half way.
  states[index] = IN_DOUBT;
  const { faults } = await undoChanges(context, changes);
  if (faults.size > 0) {
    finishRun(store, run, "partly_undone", { states: states.join("") });
    throw failure(
      reason,
      msg`${what} ${counted(faults.size, "earlier change")} could not be taken back.`,
      msg`Mend that, then run \`skillmoat undo ${run.id}\`.`,
    );
  }
  Object.assign(run, unapplied);
  saveRun(store, run, { states: "" });
  restamp(draft);
  const isConflict = ["source_changed", "source_missing", "target_exists", "folder_changed"].includes(reason);
  const hint = "Nothing was changed. Mend that, then apply it again.";
  throw isConflict ? refusal(reason, what, hint) : failure(reason, what, hint);
}
