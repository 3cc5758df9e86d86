import { invalid } from "../../core/base/errors.js";
import { asMessage, english } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { answerRequest, choicesFor } from "../../guard/approvals/answers.js";
import { getRequest, hasChanges, pendingRequests } from "../../guard/approvals/requests.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { approvalsList, approvalsResolve, approvalsShow } from "./operations.js";
import { kindOf } from "./request-kinds.js";

export function listRequests(context: Context): ResultOf<typeof approvalsList> {
  return { pending: pendingRequests(context.store) };
}

export function showRequest(context: Context, { id }: InputOf<typeof approvalsShow>): ResultOf<typeof approvalsShow> {
  const request = getRequest(context.store, id);
  const kind = kindOf(request);
  const description = asMessage(kind.describe(request));
  return { ...request, description: english(description), texts: { description }, choices: choicesFor(kind, request) };
}

export async function resolveRequest(
  context: Context,
  { id, decision, apply, only = [] }: InputOf<typeof approvalsResolve>,
): Promise<ResultOf<typeof approvalsResolve>> {
  const asked = getRequest(context.store, id);
  if (apply && decision === "deny") throw invalid("invalid_input", "What is denied can't be applied.", "Leave out --apply.");

  if (only.length > 0 && !(apply && hasChanges(asked))) {
    throw invalid(
      "invalid_input",
      "--only chooses among the files of a draft that is applied.",
      "Add --apply, or leave out --only.",
    );
  }
  if (apply && hasChanges(asked)) {
    const applied = await (await import("./apply.js")).approveAndApply(context, asked, decision, only);
    return { ...getRequest(context.store, id), remembered: [], applied };
  }
  const { remember } = kindOf(asked);
  const { request, remembered } = await answerRequest(context, id, decision, remember);
  return { ...request, remembered };
}
