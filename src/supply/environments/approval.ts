import { obtainApproval } from "../../guard/approvals/answers.js";
import { decideRequest, findOpenRequest, findOrCreateRequest } from "../../guard/approvals/requests.js";
import { specsKey } from "../../skills/format/package-specs.js";
import type { SetupTask } from "./build-steps.js";
import { PACKAGES_REQUEST, packagesRequest } from "./packages-request.js";
import type { Plan } from "./plan.js";
import { readPlan } from "./storage.js";

export interface PlanApproval {
  status: "allowed" | "needs_approval" | "denied";
  approvalId: string | null;
  spend(): void;
}

function requestFor({ skill, target, record }: SetupTask, plan: Plan): ReturnType<typeof packagesRequest> {
  return packagesRequest(skill, target, plan, record?.packages ?? []);
}

/**
 * The saved plan, if its request is still open. The index may have newer versions by now, but this is the plan that the person
 * saw.
 */
export function openPlan(task: SetupTask, planDir: string): Plan | undefined {
  const plan = readPlan(planDir);
  const isCurrent = plan?.declared === specsKey(task.declared);
  return isCurrent && findOpenRequest(task.context, "packages", requestFor(task, plan).digest) ? plan : undefined;
}

/** A plan that adds no package to the last build needs no new approval. */
export async function seekApprovalOfPlan(task: SetupTask, plan: Plan): Promise<PlanApproval> {
  const { context, request } = task;
  const content = requestFor(task, plan);
  if (!content.details.packages.some(({ isNew }) => isNew))
    return { status: "allowed", approvalId: null, spend: () => undefined };
  const filed = request.yes && context.principal.kind === "operator" ? findOrCreateRequest(context, content) : undefined;
  if (filed?.status === "pending") decideRequest(context, filed.id, "allow-once");
  const { request: answered, spend } = await obtainApproval(
    context,
    PACKAGES_REQUEST,
    content,
    (request.waitSeconds ?? 0) * 1000,
  );
  if (answered.status === "pending") return { status: "needs_approval", approvalId: answered.id, spend };
  return { status: answered.status === "allowed" ? "allowed" : "denied", approvalId: answered.id, spend };
}
