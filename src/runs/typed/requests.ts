// The two kinds of approval request that runs make, and how a person is shown them.

import { asMessage, english, inertLines, joined, type Message, msg, quantity } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import type { RequestKind } from "../../guard/approvals/answers.js";
import type { ApprovalRequest, RequestContent } from "../../guard/approvals/requests.js";
import type { Step, StepOp } from "../changes/step.js";
import type { Run } from "../records/records.js";

export const PATH_KIND = "path";
export const PLAN_KIND = "plan";

export interface PathDetails {
  skill: string;
  key: string;
  baseDir: string;
  paths: string[];
}

export interface PlanDetails
  extends Pick<Run, "skill" | "baseDir" | "skillDigest" | "effects" | "inputs" | "roots" | "destructive"> {
  /** `runs show` has the whole plan. */
  runId: string;
  /** Null for a skill that makes its own changes, where it is the code and the inputs that are approved. */
  stepCount: number | null;
  /** Absent in a request that an earlier release stored. */
  stepCounts?: Record<StepOp, number> | null;
  /** The first steps, with those that trash a file ahead of the rest. */
  steps: { op: StepOp; source: string; target: string }[];
}

const STEPS_KEPT = 200;
const STEPS_SHOWN = 30;

export function planSummary(
  { skill, roots, destructive }: Pick<Run, "skill" | "roots" | "destructive">,
  stepCounts: Record<StepOp, number> | null,
): Message {
  const counts = Object.entries(stepCounts ?? {}).filter(([, count]) => count > 0);
  const what = stepCounts
    ? joined(counts.map(([op, count]) => msg`${asMessage(op)} ${quantity(count, "file")}`))
    : msg`make its own changes`;
  const plain = roots.length > 0 ? msg`let ${skill} ${what} in ${joined(roots)}` : msg`let ${skill} ${what}`;
  return destructive ? msg`${plain} (destructive)` : plain;
}

export function planRequest(run: Run, steps: readonly Step[] | undefined): Omit<RequestContent<PlanDetails>, "kind"> {
  const { id: runId, skill, baseDir, skillDigest, effects, inputs, roots, destructive } = run;
  const gravestFirst = (steps ?? []).toSorted((a, b) => Number(b.op === "trash") - Number(a.op === "trash"));
  const sample = gravestFirst.slice(0, STEPS_KEPT).map(({ op, source, target }) => ({ op, source, target }));
  const countOf = (op: StepOp): number => steps?.filter((step) => step.op === op).length ?? 0;
  const stepCounts = steps ? { move: countOf("move"), copy: countOf("copy"), trash: countOf("trash") } : null;
  const summary = english(planSummary(run, stepCounts));
  const details = {
    runId,
    skill,
    baseDir,
    skillDigest,
    effects,
    inputs,
    roots,
    destructive,
    stepCount: steps?.length ?? null,
    stepCounts,
    steps: sample,
  };
  return { digest: run.planDigest ?? runId, summary, details };
}

/** Opens a request's description. The stored summary is English. */
function planOpening(agent: string, { skill, roots, destructive, stepCounts }: PlanDetails, summary: string): Message {
  if (stepCounts === undefined) return msg`Agent ${agent} asks to ${summary}:`;
  return msg`Agent ${agent} asks to ${planSummary({ skill, roots, destructive }, stepCounts)}:`;
}

function describePlan({ agent, summary, details }: ApprovalRequest<PlanDetails>): Message {
  const { steps, stepCount, runId } = details;
  const opening = planOpening(agent, details, summary);
  if (stepCount === null) {
    return inertLines([
      opening,
      msg`  code: ${details.baseDir} (${details.skillDigest.slice(0, 12)})`,
      msg`  inputs: ${JSON.stringify(details.inputs)}`,
      msg`  It may change only what its preview lists, if that lists anything: skillmoat runs show ${runId}`,
      msg`  Undo is exact, unless the folder is too large for a draft.`,
    ]);
  }
  const shown = steps
    .slice(0, STEPS_SHOWN)
    .map(({ op, source, target }) => msg`  ${asMessage(op)} ${op === "trash" ? source : `${source} → ${target}`}`);
  const rest = stepCount > shown.length ? [msg`  … and ${stepCount - shown.length} more: skillmoat runs show ${runId}`] : [];
  return inertLines([opening, ...shown, ...rest]);
}

function describePaths({ agent, details }: ApprovalRequest<PathDetails>): Message {
  return inertLines([
    msg`Agent ${agent} asks to let ${details.skill} read ${joined(details.paths)}.`,
    msg`  skill: ${details.baseDir}`,
    msg`  A change there needs an approval of its own.`,
  ]);
}

/** Adds paths to those that an agent may show a skill without asking. */
export async function allowPaths(context: Context, key: string, paths: readonly string[]): Promise<void> {
  const { editConfig } = await import("../../core/context/edit-config.js");
  await editConfig(context, ["skills", "entries", key, "paths"], ({ config }: Context["settings"]) => [
    ...new Set([...(ownValue(config.skills?.entries, key)?.paths ?? []), ...paths]),
  ]);
}

async function rememberPaths(context: Context, request: ApprovalRequest<PathDetails>): Promise<string[]> {
  const { key, paths } = request.details;
  await allowPaths(context, key, paths);
  return paths.map((path) => `${path} in skills.entries.${key}.paths`);
}

export const PATH_REQUEST: RequestKind<PathDetails> = { describe: describePaths, remember: rememberPaths };
export const PLAN_REQUEST: RequestKind<PlanDetails> = { describe: describePlan };
