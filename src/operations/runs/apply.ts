import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { resultOfRun } from "../../runs/records/applied-for-agent.js";
import { requireRun } from "../../runs/records/records.js";
import type { Finished } from "../../runs/typed/apply.js";
import type { InputOf, ResultOf } from "../operation.js";
import { referenceTo, shownFor } from "./history.js";
import type { runsApply } from "./operations.js";

export async function applyPreviewed(
  context: Context,
  { id, only = [], ...options }: InputOf<typeof runsApply>,
): Promise<ResultOf<typeof runsApply>> {
  const stored = requireRun(context, id);
  if (stored.effects !== "draft" && only.length > 0) {
    throw invalid("invalid_input", msg`Run ${id} is a typed skill's, which is applied whole.`, "Leave out --only.");
  }
  async function apply(): Promise<Finished> {
    try {
      if (stored.effects !== "draft") return await (await import("./act.js")).applyTyped(context, stored, options);
      return await (await import("../../runs/drafts/decide.js")).applyDraft(context, id, only, options.expect);
    } catch (error) {
      // The person may have applied it while this call waited for a lock or an answer.
      const appliedMeanwhile = resultOfRun(context, requireRun(context, id));
      if (appliedMeanwhile === undefined) throw error;
      return appliedMeanwhile;
    }
  }
  const { result, run } = resultOfRun(context, stored) ?? (await apply());
  return { ...shownFor(context, run, result), run: referenceTo(run) };
}
