import { execTargetFor } from "../../agents/sessions/exec-target.js";
import { invalid, refusal, SkillmoatError } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import type { Run } from "../../runs/records/records.js";
import type { Finished } from "../../runs/typed/apply.js";
import { applyRun } from "../../runs/typed/apply.js";
import type { ApplyOptions } from "../../runs/typed/preview.js";
import { runSkill } from "../../runs/typed/run.js";
import { isTyped, type TypedSkill } from "../../skills/format/skill.js";
import { machineExecTarget } from "../../skills/loading/exec-target.js";
import { requireUsableSkill } from "../../skills/loading/find.js";
import type { InputOf, ResultOf } from "../operation.js";
import { referenceTo } from "./history.js";
import type { run } from "./operations.js";

async function requireRunnable(
  context: Context,
  name: string,
  { noSandbox, allowDestructive }: ApplyOptions,
): Promise<TypedSkill> {
  try {
    if (context.principal.kind !== "operator" && (noSandbox || allowDestructive)) {
      throw refusal(
        "operator_only",
        "noSandbox and allowDestructive are the operator's.",
        "Leave them out; a person is asked to approve.",
      );
    }
    const skill = await requireUsableSkill(context, name, noSandbox ? machineExecTarget(context) : await execTargetFor(context));
    if (isTyped(skill)) return skill;
    throw invalid(
      "not_typed",
      msg`${name} is instructions, with no code to run.`,
      msg`Read it: \`skillmoat skills read ${shellQuote(name)}\``,
    );
  } catch (error) {
    if (error instanceof SkillmoatError && error.outcome === "refused") {
      appendEvent(context, {
        action: "skill.run",
        outcome: "denied",
        subject: name,
        skill: name,
        details: { reason: error.message },
      });
    }
    throw error;
  }
}

export async function runTypedSkill(
  context: Context,
  { name, inputs = {}, ...options }: InputOf<typeof run>,
): Promise<ResultOf<typeof run>> {
  const finished = await runSkill(context, await requireRunnable(context, name, options), inputs, options);
  return "run" in finished ? { ...withBlockedHosts(finished).result, run: referenceTo(finished.run) } : finished.result;
}

export async function applyTyped(context: Context, stored: Run, options: ApplyOptions): Promise<Finished> {
  return withBlockedHosts(await applyRun(context, await requireRunnable(context, stored.skill, options), stored, options));
}

function withBlockedHosts(finished: Finished): Finished {
  const { blocked } = finished.run;
  return blocked === undefined ? finished : { ...finished, result: { ...finished.result, blocked } };
}
