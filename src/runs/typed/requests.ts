// The two kinds of approval request that runs make, and how a person is shown them.

import { counted } from "../../core/base/counted.js";
import { inertLine } from "../../core/base/inert-text.js";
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
  /** The first steps, with those that trash a file ahead of the rest. */
  steps: { op: StepOp; source: string; target: string }[];
}

const STEPS_KEPT = 200;
const STEPS_SHOWN = 30;

export function planRequest(run: Run, steps: readonly Step[] | undefined): Omit<RequestContent<PlanDetails>, "kind"> {
  const { id: runId, skill, baseDir, skillDigest, effects, inputs, roots, destructive } = run;
  const gravestFirst = (steps ?? []).toSorted((a, b) => Number(b.op === "trash") - Number(a.op === "trash"));
  const sample = gravestFirst.slice(0, STEPS_KEPT).map(({ op, source, target }) => ({ op, source, target }));
  const counts = (["move", "copy", "trash"] as const).flatMap((op) => {
    const count = steps?.filter((step) => step.op === op).length;
    return count ? `${op} ${counted(count, "file")}` : [];
  });
  const what = steps ? counts.join(", ") : "make its own changes";
  const summary = `let ${skill} ${what}${roots.length > 0 ? ` in ${roots.join(", ")}` : ""}${destructive ? " (destructive)" : ""}`;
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
    steps: sample,
  };
  return { digest: run.planDigest ?? runId, summary, details };
}

function describePlan({ agent, summary, details }: ApprovalRequest<PlanDetails>): string {
  const { steps, stepCount, runId } = details;
  const shown = steps
    .slice(0, STEPS_SHOWN)
    .map(({ op, source, target }) => `  ${op} ${source}${op === "trash" ? "" : ` → ${target}`}`);
  const rest =
    (stepCount ?? 0) > shown.length ? [`  … and ${(stepCount ?? 0) - shown.length} more: skillmoat runs show ${runId}`] : [];
  const code = [
    `  code: ${details.baseDir} (${details.skillDigest.slice(0, 12)})`,
    `  inputs: ${JSON.stringify(details.inputs)}`,
  ];
  const body =
    stepCount === null
      ? [
          ...code,
          `  It may change only what its preview lists, if that lists anything: skillmoat runs show ${runId}`,
          "  Undo is exact, unless the folder is too large for a draft.",
        ]
      : [...shown, ...rest];
  return [`Agent ${agent} asks to ${summary}:`, ...body].map(inertLine).join("\n");
}

function describePaths({ agent, summary, details }: ApprovalRequest<PathDetails>): string {
  return [`Agent ${agent} asks to ${summary}.`, `  skill: ${details.baseDir}`, "  A change there needs an approval of its own."]
    .map(inertLine)
    .join("\n");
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
