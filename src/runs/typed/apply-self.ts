import type { Context } from "../../core/context/context.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { finishRun, type Run, saveRun } from "../records/records.js";
import { errorResult, errorsOf, resultOutcome, type SkillResult } from "../records/result.js";
import { outputErrors } from "./protocol.js";
import { reachOf } from "./reach.js";
import { reportedMoves } from "./reported-moves.js";
import { startSkill } from "./start-skill.js";

/** Lets a skill make its own changes, and keeps the moves that it reports for undo. The caller holds the locks. */
export async function applySelf(context: Context, skill: TypedSkill, run: Run, noSandbox: boolean): Promise<SkillResult> {
  const { store } = context;
  const reach = await reachOf(context, run.roots);
  const before = run.status;
  const startedAt = Date.now();
  saveRun(store, Object.assign(run, { status: "applying", appliedAt: startedAt }));
  const answer = await startSkill(context, skill, run, { isApply: true, noSandbox }).catch((error: unknown) => {
    // It never started, so the run can still be applied.
    saveRun(store, Object.assign(run, { status: before, appliedAt: null }));
    throw error;
  });
  if ("error" in answer) {
    const result = errorResult([answer.error], false);
    finishRun(store, run, "failed", { result });
    return result;
  }
  const { steps, folders, errors: strayMoves } = reportedMoves(answer.result, reach, startedAt);
  const isError = answer.result.status === "error";
  const breaches = [...strayMoves, ...(isError ? [] : outputErrors(skill.manifest.outputs, answer.result))];
  const result =
    breaches.length === 0
      ? answer.result
      : { ...answer.result, status: "error", errors: [...errorsOf(answer.result), ...breaches] };
  const outcome = resultOutcome(result);
  const status =
    outcome === "done"
      ? "applied"
      : steps.length > 0 || result.status === "partial"
        ? "partial"
        : outcome === "refused"
          ? "refused"
          : "failed";
  store.durably(() => finishRun(store, run, status, { result, steps, folders, states: "d".repeat(steps.length) }));
  return result;
}
