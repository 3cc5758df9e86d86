import type { Context } from "../../core/context/context.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { DONE } from "../changes/step.js";
import { isOutcomeUnknown } from "../records/lost.js";
import { finishRun, type Run, type RunStatus, saveRun } from "../records/records.js";
import type { RunError } from "../records/result.js";
import { errorResult, errorsOf, resultOutcome, type SkillResult } from "../records/result.js";
import type { Bounds } from "./apply-drafted.js";
import { applyDrafted, canDraft } from "./apply-drafted.js";
import { excessError, listedPaths } from "./listed-paths.js";
import type { ApplyOptions, Preview } from "./preview.js";
import { outputErrors } from "./protocol.js";
import { reportedMoves } from "./reported-moves.js";
import type { Start } from "./start-skill.js";
import { startSkill } from "./start-skill.js";
import type { WriteScope } from "./write-scope.js";
import { writeScopeOf } from "./write-scope.js";

/** Without a draft, nothing can limit the skill's changes, so preview it again to see whether it would now do more. */
async function growthSincePreview(
  context: Context,
  skill: TypedSkill,
  run: Run,
  start: Start,
  { writeScope, listed }: Bounds,
): Promise<RunError | undefined> {
  // Without a sandbox, only the skill's own `preview_only` input keeps a preview from changing things.
  if (listed === undefined || (run.sandbox === "none" && !Object.hasOwn(skill.manifest.inputs, "preview_only"))) return undefined;
  const answer = await startSkill(context, skill, run, { ...start, isApply: false });
  return "error" in answer ? answer.error : answer.redact(excessError(listed, listedPaths(answer.result, writeScope) ?? []));
}

/** Lets a skill make its own changes, in a draft if possible. The caller holds the locks. */
export async function applySelf(
  context: Context,
  skill: TypedSkill,
  run: Run,
  preview: Preview,
  options: ApplyOptions,
): Promise<SkillResult> {
  const writeScope = await writeScopeOf(context, run.roots);
  const bounds = { writeScope, listed: preview.listed ?? listedPaths(preview.result, writeScope), expect: options.expect };
  const start = { isApply: true, noSandbox: options.noSandbox ?? false, writableFolder: options.writableFolder };
  const drafted = canDraft(context, skill, run, start.noSandbox)
    ? await applyDrafted(context, skill, run, start, bounds)
    : undefined;
  if (drafted !== undefined) return drafted;
  const growth = await growthSincePreview(context, skill, run, start, bounds);
  if (growth === undefined) return applyInPlace(context, skill, run, start, writeScope);
  const result = errorResult([growth], false);
  finishRun(context.store, run, "refused", { result });
  return result;
}

/** Runs the skill on the real files, and records the moves that it reports, for a best-effort undo. */
async function applyInPlace(
  context: Context,
  skill: TypedSkill,
  run: Run,
  start: Start,
  writeScope: WriteScope,
): Promise<SkillResult> {
  const { store } = context;
  const before = run.status;
  const startedAt = Date.now();
  saveRun(store, Object.assign(run, { status: "applying", appliedAt: startedAt }));
  const answer = await startSkill(context, skill, run, start).catch((error: unknown) => {
    // Any other error means that the skill never started, so the run can still be applied.
    if (!isOutcomeUnknown(error)) saveRun(store, Object.assign(run, { status: before, appliedAt: null }));
    throw error;
  });
  if ("error" in answer) {
    const result = errorResult([answer.error], false);
    finishRun(store, run, "failed", { result });
    return result;
  }
  const { steps, folders, errors: strayMoves } = reportedMoves(answer.result, writeScope, startedAt);
  const isError = answer.result.status === "error";
  const badOutputs = isError ? [] : outputErrors(skill.manifest.outputs, answer.result);
  const breaches = [...strayMoves, ...badOutputs];
  const result = answer.redact(
    breaches.length === 0
      ? answer.result
      : { ...answer.result, status: "error", errors: [...errorsOf(answer.result), ...breaches] },
  );
  const status = statusOf(result, steps.length > 0);
  store.durably(() => finishRun(store, run, status, { result, steps, folders, states: DONE.repeat(steps.length) }));
  return result;
}

function statusOf(result: SkillResult, hasMoved: boolean): RunStatus {
  const outcome = resultOutcome(result);
  if (outcome === "done") return "applied";
  if (hasMoved || result.status === "partial") return "partial";
  return outcome === "refused" ? "refused" : "failed";
}
