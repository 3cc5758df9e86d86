// Records a typed run whose skill was sent to a pod, and whose outcome did not come back.

import { SkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { markIfForAgent } from "./applied-for-agent.js";
import { finishRun, requireRun } from "./records.js";
import { errorResult } from "./result.js";

export function isOutcomeUnknown(error: unknown): error is SkillmoatError {
  return error instanceof SkillmoatError && error.code === "outcome_unknown";
}

/** The skill may have done its work, so the run is neither failed nor still a preview, either of which could be applied again. */
export function recordLostRun(context: Context, id: string, error: SkillmoatError, wasApplying: boolean): void {
  const run = requireRun(context, id);
  run.wasLost = true;
  if (wasApplying) {
    markIfForAgent(context, run);
    run.appliedAt = Date.now();
  }
  const result = errorResult([{ reason: error.code, message: `${error.message} ${error.hint}` }], !wasApplying);
  finishRun(context.store, run, "interrupted", { result });
}
