import { refusal, type SkillmoatError } from "../../core/base/errors.js";
import { asMessage, type Message, msg } from "../../core/base/message.js";
import { realPathOf } from "../../core/base/paths.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { findOpenRequest, withdrawRequest } from "../../guard/approvals/requests.js";
import { appendEvent } from "../../guard/audit/events.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { skillDigest } from "../../skills/loading/digest.js";
import type { Step } from "../changes/step.js";
import { markIfForAgent } from "../records/applied-for-agent.js";
import { isOutcomeUnknown, recordLostRun } from "../records/lost.js";
import { type Run, readPart, requireRun } from "../records/records.js";
import { errorResult, expectationError, type SkillResult } from "../records/result.js";
import { applyPlan } from "./apply-plan.js";
import { consentToApply } from "./consent.js";
import { namedPaths } from "./inputs.js";
import type { ApplyOptions } from "./preview.js";
import { announcedSteps, type Preview } from "./preview.js";
import { PLAN_KIND } from "./requests.js";

export interface Finished {
  result: SkillResult;
  run: Run;
}

function cannotApply({ id, status, appliedAt, wasLost }: Run): SkillmoatError {
  if (appliedAt === null) {
    return refusal(
      "nothing_to_apply",
      msg`Run ${id} has no plan to apply: its status is ${asMessage(status)}.`,
      "Run the skill again for a new preview.",
    );
  }
  let hint: Message | string = "Run the skill again for a new plan.";
  if (status === "interrupted") hint = msg`\`skillmoat undo ${id}\` restores its files.`;
  if (wasLost) hint = "Check what it did before you run it again.";
  return refusal("already_applied", msg`Run ${id} can be applied only once, and is now ${asMessage(status)}.`, hint);
}

/** A skill that makes its own changes can be applied even after a failed preview, since the preview is read-only. */
function isApplicable({ status, effects, appliedAt }: Run): boolean {
  return appliedAt === null && (status === "previewed" || (status === "failed" && effects === "self"));
}

function requireSameCode(skill: TypedSkill, run: Run): void {
  if (skill.baseDir !== run.baseDir || skillDigest(skill.baseDir) !== run.skillDigest) {
    throw refusal(
      "skill_changed",
      msg`The code of ${skill.name} has changed since run ${run.id}.`,
      "Run the skill again for a new preview.",
    );
  }
  if (namedPaths(skill, run.inputs).map(realPathOf).join("\0") !== run.roots.join("\0")) {
    throw refusal(
      "inputs_changed",
      msg`A path input of run ${run.id} now leads somewhere else.`,
      "Run the skill again for a new preview.",
    );
  }
}

/** Makes a previewed run's changes. The caller has consent, and holds the locks on its roots. */
export async function applyPreview(
  context: Context,
  skill: TypedSkill,
  run: Run,
  preview: Preview,
  options: ApplyOptions,
): Promise<SkillResult> {
  const audit = (): void => {
    const details = { planDigest: run.planDigest, steps: preview.steps?.length };
    appendEvent(context, { action: "run.apply", outcome: run.status, subject: run.id, skill: run.skill, details });
  };
  try {
    const result = preview.steps
      ? await applyPlan(context, run, preview.steps, preview.result)
      : await (await import("./apply-self.js")).applySelf(context, skill, run, preview, options);
    audit();
    return result;
  } catch (error) {
    if (!isOutcomeUnknown(error)) throw error;
    recordLostRun(context.store, run, error, "apply");
    audit();
    throw error;
  }
}

/** Applies a stored preview: exactly its plan or, for a skill that makes its own changes, the same code on the same inputs. */
export async function applyRun(context: Context, skill: TypedSkill, stored: Run, options: ApplyOptions): Promise<Finished> {
  const { store } = context;
  if (!isApplicable(stored)) throw cannotApply(stored);
  const preview: Preview = {
    result: readPart(store, stored.id, "result") ?? {},
    steps: readPart(store, stored.id, "steps") as Step[] | undefined,
    listed: readPart(store, stored.id, "listed"),
  };
  const tripped = expectationError(preview.steps?.length ?? announcedSteps(preview.result), options.expect);
  if (tripped) return { result: errorResult([tripped], false), run: stored };
  if (stored.effects === "self") requireSameCode(skill, stored);
  const pending = await consentToApply(context, skill, stored, preview.steps, options.allowDestructive ?? false);
  if (pending) return { result: pending, run: stored };

  return withPathLocks(
    store,
    [...stored.roots, stored.id],
    async () => {
      // Read the run again: it may have changed while a person was deciding or another apply held the folder.
      const run = requireRun(context, stored.id);
      if (!isApplicable(run)) throw cannotApply(run);
      if (run.effects === "self") requireSameCode(skill, run);
      options.beforeChanges?.();
      markIfForAgent(context, run);
      const waiting = findOpenRequest(contextWith(context, { agentId: run.agent }), PLAN_KIND, run.planDigest ?? run.id);
      if (waiting) withdrawRequest(store, waiting.id);
      return { result: await applyPreview(context, skill, run, preview, options), run };
    },
    { signal: context.signal },
  );
}
