// The guard never has the agent host ask for an approval, because Codex would run the command and Gemini would hang. Instead the
// call is refused, and passes when it is repeated after an approval.
import type { Verdict } from "../../agents/hosts/guard/events.js";
import type { Context } from "../../core/context/context.js";
import { findOrCreateRequest, withdrawRequest } from "../../guard/approvals/requests.js";
import { changeSince, requestOf, seekApproval } from "../../guard/exec/approval.js";
import type { Authorised } from "../../guard/exec/authorise.js";
import { redactorFor } from "../../guard/secrets/known-values.js";

function pending(id: string, why: string): Verdict {
  const command = `skillmoat approvals resolve ${id} allow-once`;
  const reason = `This needs the user's approval: ${why} Ask them to run \`${command}\` in their own terminal, then repeat this exact command.`;
  return { decision: "pending", reason };
}

export async function askFor(context: Context, command: string, judged: Authorised): Promise<Verdict> {
  const { reason } = judged.verdict;
  const content = requestOf(judged, { subject: command, redactor: redactorFor(context) });
  const { request, spend } = await seekApproval(context, content, undefined);
  if (request.status === "denied") return { decision: "deny", reason: "The user denied this command." };
  if (request.status === "pending") return pending(request.id, reason);
  const change = changeSince(request, judged);
  if (change === undefined) return spend() ? { decision: "approved" } : pending(findOrCreateRequest(context, content).id, reason);
  withdrawRequest(context.store, request.id);
  return { decision: "deny", reason: `The approval no longer holds: ${change}. Run it again to ask anew.` };
}
