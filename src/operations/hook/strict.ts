import type { Verdict } from "../../agents/hosts/guard/events.js";
import type { Context } from "../../core/context/context.js";
import { findOrCreateRequest, spendRequest, withdrawRequest } from "../../guard/approvals/requests.js";
import { changeSince, openApproval, requestOf, seekApproval } from "../../guard/exec/approval.js";
import { authoriseOnHost } from "../../guard/exec/authorise-host.js";
import { redactorFor } from "../../guard/secrets/known-values.js";

function pending(id: string, why: string): Verdict {
  const command = `skillmoat approvals resolve ${id} allow-once`;
  const reason = `This needs the user's approval: ${why} Ask them to run \`${command}\` in their own terminal, then repeat this exact command.`;
  return { decision: "pending", reason };
}

/**
 * The whole exec policy, for a command that the host will run. A question is never left to the host, since Codex would run the
 * command and Gemini would hang: the call is refused, and passes when it is repeated after a yes.
 */
export async function applyPolicy(context: Context, command: string, cwd: string): Promise<Verdict> {
  const authorised = await authoriseOnHost(context, { command, cwd, inherited: context.host.env });
  // The hook's variables are not the command's, and they differ in each session, so a yes is not bound to them.
  const judged = { ...authorised, env: {} };
  const { decision, reason, remembered } = judged.verdict;
  if (decision === "deny") return { decision, reason };
  if (decision === "allow") {
    // The answer that left this rule behind must not outlive the rule's removal.
    const leftOver = remembered ? openApproval(context, judged) : undefined;
    if (leftOver !== undefined) spendRequest(context.store, leftOver.id);
    return { decision: remembered ? "approved" : "pass" };
  }
  const content = requestOf(judged, { subject: command, redactor: redactorFor(context) });
  const { request, spend } = await seekApproval(context, content, undefined);
  if (request.status === "denied") return { decision: "deny", reason: "The user denied this command." };
  if (request.status === "pending") return pending(request.id, reason);
  const change = changeSince(request, judged);
  if (change === undefined) return spend() ? { decision: "approved" } : pending(findOrCreateRequest(context, content).id, reason);
  withdrawRequest(context.store, request.id);
  return { decision: "deny", reason: `The approval no longer holds: ${change}. Run it again to ask anew.` };
}
