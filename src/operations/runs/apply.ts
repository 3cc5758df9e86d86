import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { requireRun } from "../../runs/records/records.js";
import type { InputOf, ResultOf } from "../operation.js";
import { referenceTo, shownFor } from "./history.js";
import type { runsApply } from "./operations.js";

export async function applyPreviewed(
  context: Context,
  { id, only = [], ...options }: InputOf<typeof runsApply>,
): Promise<ResultOf<typeof runsApply>> {
  const stored = requireRun(context, id);
  if (stored.effects !== "draft" && only.length > 0) {
    throw invalid("invalid_input", `Run ${id} is a typed skill's, which is applied whole.`, "Leave out --only.");
  }
  const { result, run } =
    stored.effects === "draft"
      ? await (await import("../../runs/drafts/decide.js")).applyDraft(context, id, only, options.expect)
      : await (await import("./act.js")).applyTyped(context, stored, options);
  return { ...shownFor(context, run, result), run: referenceTo(run) };
}
