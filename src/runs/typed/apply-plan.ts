import fs from "node:fs";
import path from "node:path";
import { realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { applyChanges } from "../changes/change-set.js";
import { removeEmptyFolders } from "../changes/journal.js";
import type { Step, StepOp } from "../changes/step.js";
import { NOT_DONE, type StepState } from "../changes/step.js";
import { finishRun, journalOf, type Run, restampedSteps } from "../records/records.js";
import { itemsOf, type SkillResult, withCounts } from "../records/result.js";
import { trashFolder } from "../records/run-folders.js";

const ACTIONS: Record<StepOp, string> = { move: "moved", copy: "copied", trash: "trashed" };

function missingFolders(steps: readonly Step[]): string[] {
  const missing = new Set<string>();
  for (const parent of new Set(steps.map(({ target }) => target.slice(0, target.lastIndexOf(path.sep)) || path.sep))) {
    for (let folder = parent; !missing.has(folder) && !fs.existsSync(folder); folder = path.dirname(folder)) missing.add(folder);
  }
  return [...missing];
}

/** Carries out a checked plan, and records the outcome. The caller holds the locks on the run's roots. */
export async function applyPlan(
  context: Context,
  run: Run,
  planned: readonly Step[],
  preview: SkillResult,
): Promise<SkillResult> {
  const trash = planned.some(({ op }) => op === "trash") ? realPathOf(trashFolder(context, run.id)) : "";
  const steps = planned.map((step) =>
    step.op === "trash" ? { ...step, target: path.join(trash, `${step.item}`, path.basename(step.source)) } : step,
  );
  const created = missingFolders(steps);
  const states = steps.map((): StepState => NOT_DONE);
  run.status = "applying";
  run.appliedAt = Date.now();
  const save = journalOf(context.store, run, { steps, folders: created });
  const faults = await applyChanges(context, { run, steps, states, save }, "go-on");
  // A failed step may leave its new folder empty. If none failed, a folder that the plan filled and then emptied is left for
  // undo.
  if (faults.size > 0) removeEmptyFolders(created);

  const items = itemsOf(preview);
  for (let index = 0; index < steps.length; index++) {
    const step = steps[index] as Step;
    const item = items[step.item] ?? {};
    item.action = faults.has(index) ? "failed" : ACTIONS[step.op];
    if (faults.has(index)) item.reason = faults.get(index);
    else if (step.op === "trash") item.target = step.target;
  }
  const result = withCounts(preview, items, false);
  const shortfall = faults.size > 0 && faults.size === steps.length ? "failed" : "partial";
  finishRun(context.store, run, result.status === "success" ? "applied" : shortfall, {
    result,
    states: states.join(""),
    ...restampedSteps(steps),
  });
  return result;
}
