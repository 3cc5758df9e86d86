import { refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import type { RequestKind } from "../../guard/approvals/answers.js";
import { obtainApproval } from "../../guard/approvals/answers.js";
import type { RequestContent } from "../../guard/approvals/requests.js";
import type { SkillResult } from "./result.js";

/** The answer to an agent whose request waits for a person. */
export interface Pending extends SkillResult {
  status: "needs_approval";
  approvalId: string;
  reason: string;
  /** The command that approves it. */
  command: string;
  hint: string;
}

/** Returns undefined once a person has approved. `afterwards` tells the agent what to do after the approval. */
export async function askPerson<Details>(
  context: Context,
  kind: RequestKind<Details>,
  content: RequestContent<Details>,
  afterwards: string,
): Promise<Pending | undefined> {
  const { request, spend } = await obtainApproval(context, kind, content);
  const { id, status } = request;
  if (spend()) return undefined;
  if (status !== "pending") {
    const what = status === "denied" ? "The person denied this" : "The approval was used up or has expired";
    throw refusal("approval_denied", msg`${what}: ${content.summary}`, "Ask the user what they want instead.");
  }
  const command = `skillmoat approvals resolve ${id} allow-once`;
  const hint = `Ask the user to run \`${command}\` in their own terminal, or \`skillmoat review\` to see it first. ${afterwards}`;
  return { status: "needs_approval", approvalId: id, reason: `A person must approve this: ${content.summary}`, command, hint };
}
