// Approves a plan or a draft and applies it, in one step.
import { findSession } from "../../agents/sessions/records.js";
import { invalid } from "../../core/base/errors.js";
import { ownValue } from "../../core/base/records.js";
import { type Context, contextWith } from "../../core/context/context.js";
import {
  type ApprovalRequest,
  assertPending,
  type Decision,
  decideRequest,
  spendRequest,
} from "../../guard/approvals/requests.js";
import { applyDraft } from "../../runs/drafts/decide.js";
import type { DraftDetails } from "../../runs/drafts/requests.js";
import { requireRun } from "../../runs/records/records.js";
import type { PlanDetails } from "../../runs/typed/requests.js";
import type { ResultOf } from "../operation.js";
import { applyTyped } from "../runs/act.js";
import { referenceTo, shownFor } from "../runs/history.js";
import type { runsApply } from "../runs/operations.js";

/** The operator's context, switched to the agent and session that asked, whose skills may be in another workspace. */
function asRequestingAgent(context: Context, { agent: agentId, session }: ApprovalRequest): Context {
  const agent = ownValue(context.config.agents?.entries, agentId) ?? {};
  const asAgent = contextWith(context, { agentId, agent });
  const workspaceDir = findSession(asAgent, session)?.workspace ?? agent.workspace ?? context.workspaceDir;
  return contextWith(asAgent, { workspaceDir });
}

/**
 * The approval is recorded and used up in one step, just before the first change. That way the agent can't use it on files that
 * the person left out, and the request stays pending if the apply is refused.
 */
export async function approveAndApply(
  operator: Context,
  request: ApprovalRequest,
  decision: Decision,
  only: readonly string[],
): Promise<ResultOf<typeof runsApply>> {
  assertPending(request);
  if (request.kind === "plan" && only.length > 0) {
    throw invalid("invalid_input", "A typed skill's plan is applied whole.", "Approve all of it, or deny it.");
  }
  const context = asRequestingAgent(operator, request);
  const details = request.details as DraftDetails | PlanDetails;
  const beforeChanges = (): void =>
    context.store.transaction(() => {
      decideRequest(context, request.id, decision);
      spendRequest(context.store, request.id);
    });
  const { result, run } =
    "draftDigest" in details
      ? await applyDraft(context, details.runId, only, undefined, { ...details, digest: request.digest, beforeChanges })
      : await applyTyped(context, requireRun(context, details.runId), { allowDestructive: true, beforeChanges });
  return { ...shownFor(context, run, result), run: referenceTo(run) };
}
