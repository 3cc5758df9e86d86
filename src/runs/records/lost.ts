// Records a typed run whose skill was sent to a pod, and whose outcome did not come back.

import { SkillmoatError } from "../../core/base/errors.js";
import type { Store } from "../../core/store/store.js";
import { finishRun, type Run } from "./records.js";
import { errorResult } from "./result.js";

export function isOutcomeUnknown(error: unknown): error is SkillmoatError {
  return error instanceof SkillmoatError && error.code === "outcome_unknown";
}

/** The skill may have done its work, so the run is marked `interrupted`. A failed run or a preview could be applied again. */
export function recordLostRun(store: Store, run: Run, error: SkillmoatError, stage: "preview" | "apply"): void {
  run.wasLost = true;
  if (stage === "apply") run.appliedAt = Date.now();
  const result = errorResult([{ reason: error.code, message: `${error.message} ${error.hint}` }], stage === "preview");
  finishRun(store, run, "interrupted", { result });
}
