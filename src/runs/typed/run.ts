import { toSkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { appendEvent } from "../../guard/audit/events.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { skillDigest } from "../../skills/loading/digest.js";
import { resultOfSameCall } from "../records/applied-for-agent.js";
import { isOutcomeUnknown, recordLostRun } from "../records/lost.js";
import type { Pending } from "../records/pending.js";
import { finishRun, interruptedRuns, newRun, type Run, type RunParts, saveRun } from "../records/records.js";
import { errorResult, resultOutcome } from "../records/result.js";
import { pruneRuns } from "../records/retention.js";
import type { Finished } from "./apply.js";
import { applyPreview, applyRun } from "./apply.js";
import { consentToPaths } from "./consent.js";
import { resolveInputs } from "./inputs.js";
import type { ApplyOptions } from "./preview.js";
import { type Preview, planDigestOf, previewRun } from "./preview.js";

export interface RunOptions extends ApplyOptions {
  apply?: boolean | undefined;
}

function recordPreview(context: Context, run: Run, { result, steps, listed }: Preview): void {
  const unrefused = result.status === "error" ? "failed" : "previewed";
  const status = resultOutcome(result) === "refused" ? "refused" : unrefused;
  if (status === "refused") appendEvent(context, { action: "run.plan", outcome: "denied", subject: run.id, skill: run.skill });
  const parts: Partial<RunParts> = { result };
  if (steps) parts.steps = steps;
  if (listed) parts.listed = listed;
  finishRun(context.store, run, status, parts);
}

/** Previews a typed skill and, if asked and allowed, applies the result. */
export async function runSkill(
  context: Context,
  skill: TypedSkill,
  given: Record<string, unknown>,
  options: RunOptions,
): Promise<Finished | { result: Pending }> {
  const inputs = resolveInputs(context, skill, given);
  const isApply = options.apply === true || inputs.asksToApply;
  const appliedMeanwhile = isApply ? resultOfSameCall(context, { skill: skill.name, inputs: inputs.values }) : undefined;
  if (appliedMeanwhile) return appliedMeanwhile;
  const pending = await consentToPaths(context, skill, inputs);
  if (pending) return { result: pending };
  for (const { id, skill: name, effects, wasDrafted } of interruptedRuns(context)) {
    if (effects !== "self" || wasDrafted)
      context.interaction.notice(`Run ${id}${name && ` of ${name}`} was cut off. \`skillmoat undo ${id}\` restores its files.`);
  }
  const { effects, destructive } = skill.manifest;
  const facts = {
    effects,
    destructive,
    baseDir: skill.baseDir,
    skillDigest: skillDigest(skill.baseDir),
    inputs: inputs.values,
    roots: inputs.roots,
  };
  const run = newRun(context, skill.name, { ...facts, sandbox: "none", planDigest: null });
  if (effects === "self") run.planDigest = planDigestOf(run);
  saveRun(context.store, run);
  pruneRuns(context, run.id);
  try {
    return await proceed(context, skill, run, isApply, options);
  } catch (thrown) {
    if (run.status === "running" && isOutcomeUnknown(thrown)) recordLostRun(context.store, run, thrown, "preview");
    const { code: reason, message, outcome } = toSkillmoatError(thrown);
    const result = errorResult([{ reason, message }], true);
    if (run.status === "running") finishRun(context.store, run, outcome === "refused" ? "refused" : "failed", { result });
    throw thrown;
  }
}

async function proceed(context: Context, skill: TypedSkill, run: Run, isApply: boolean, options: RunOptions): Promise<Finished> {
  // A skill that makes its own changes needs no trial run to be applied, unless its steps are to be counted.
  const needsPreview = !isApply || run.effects === "plan" || options.expect !== undefined;
  const preview = async (): Promise<Preview> =>
    needsPreview
      ? previewRun(
          context,
          skill,
          run,
          { isApply, noSandbox: options.noSandbox ?? false, writableFolder: options.writableFolder },
          options.expect,
        )
      : { result: {} };

  /** Stores the preview. Returns the end of the run, unless an apply is to follow. */
  function stopAfter(previewed: Preview): Finished | undefined {
    recordPreview(context, run, previewed);
    return isApply && run.status === "previewed" ? undefined : { result: previewed.result, run };
  }

  if (isApply && context.principal.kind === "operator") {
    // One lock covers both plan and apply, so that a second caller plans against the folder as the first one left it.
    const finished = await withPathLocks(
      context.store,
      [...run.roots, run.id],
      async () => {
        const previewed = await preview();
        const mayGoOn = previewed.result.status !== "error" && (!run.destructive || options.allowDestructive);
        return mayGoOn ? { result: await applyPreview(context, skill, run, previewed, options), run } : stopAfter(previewed);
      },
      { signal: context.signal },
    );
    return finished ?? applyRun(context, skill, run, options);
  }
  const previewed = await preview();
  const stopped = stopAfter(previewed);
  if (stopped) return stopped;
  const applied = await applyRun(context, skill, run, options);
  return resultOutcome(applied.result) === "pending"
    ? { ...applied, result: { ...previewed.result, ...applied.result } }
    : applied;
}
