import { sha256 } from "../../core/base/digest.js";
import type { Context } from "../../core/context/context.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import type { Step } from "../changes/step.js";
import type { Run } from "../records/records.js";
import { errorResult, errorsOf, expectationError, itemsOf, type SkillResult, withCounts } from "../records/result.js";
import { checkPlan, proposalOf } from "./plan.js";
import { outputErrors } from "./protocol.js";
import { type Start, startSkill } from "./start-skill.js";
import { writeScopeOf } from "./write-scope.js";

export interface Preview {
  result: SkillResult;
  /** Present for a plan that may be applied. */
  steps?: Step[];
  /** For a skill that makes its own changes: the real paths that it listed. */
  listed?: string[] | undefined;
}

export interface ApplyOptions {
  expect?: number | undefined;
  allowDestructive?: boolean | undefined;
  noSandbox?: boolean | undefined;
  writableFolder?: Start["writableFolder"];
  /** Runs under the locks, once every check has passed. If it throws, nothing is changed. */
  beforeChanges?: (() => void) | undefined;
}

/** Identifies what applying would do: the code and inputs, and each step of a plan or each path that was listed. */
export function planDigestOf({ baseDir, skillDigest, inputs, roots }: Run, steps: readonly (Step | string)[] = []): string {
  return sha256(JSON.stringify([baseDir, skillDigest, inputs, roots, steps]));
}

/** How many changes the preview of a self-applying skill announces. */
export function announcedSteps(result: SkillResult): number {
  return itemsOf(result).filter((item) => item && item.action !== "skipped" && item.action !== "failed" && proposalOf(item))
    .length;
}

/** Runs the skill with everything read-only, and checks what it answers. */
export async function previewRun(
  context: Context,
  skill: TypedSkill,
  run: Run,
  start: Start,
  expect: number | undefined,
): Promise<Preview> {
  const isPlan = skill.manifest.effects === "plan";
  const answer = await startSkill(context, skill, run, { ...start, isApply: start.isApply && isPlan });
  const { redact } = answer;
  const stopped = (errors: unknown[]): Preview => ({ result: errorResult(redact(errors), !start.isApply) });
  if ("error" in answer) return stopped([answer.error]);
  if (answer.result.status === "error") {
    return isPlan
      ? { result: { ...redact(answer.result), ...stopped(errorsOf(answer.result)).result } }
      : { result: redact(answer.result) };
  }
  const writeScope = await writeScopeOf(context, run.roots);
  const check = isPlan ? checkPlan(answer.result.items, writeScope) : undefined;
  if (check && check.verdict !== "sound") return stopped(check.errors);
  const result = check ? withCounts(answer.result, itemsOf(answer.result), true) : answer.result;
  const tripped = expectationError(check?.steps.length ?? announcedSteps(result), expect);
  const errors = tripped ? [tripped] : outputErrors(skill.manifest.outputs, result);
  if (errors.length > 0) return stopped(errors);
  if (check) {
    run.planDigest = planDigestOf(run, check.steps);
    run.destructive ||= check.steps.some(({ op }) => op === "trash");
  }
  const listed = check ? undefined : (await import("./listed-paths.js")).listedPaths(result, writeScope);
  if (listed) run.planDigest = planDigestOf(run, ["listed", ...listed]);
  return { result: redact(result), steps: check?.steps, listed };
}
