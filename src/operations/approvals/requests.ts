import type { Context } from "../../core/context/context.js";
import { answerRequest } from "../../guard/approvals/answers.js";
import { getRequest, pendingRequests } from "../../guard/approvals/requests.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { approvalsList, approvalsResolve, approvalsShow } from "./operations.js";
import { kindOf } from "./request-kinds.js";

export function listRequests(context: Context): ResultOf<typeof approvalsList> {
  return { pending: pendingRequests(context.store) };
}

export function showRequest(context: Context, { id }: InputOf<typeof approvalsShow>): ResultOf<typeof approvalsShow> {
  const request = getRequest(context.store, id);
  return { ...request, description: kindOf(request).describe(request) };
}

export async function resolveRequest(
  context: Context,
  { id, decision }: InputOf<typeof approvalsResolve>,
): Promise<ResultOf<typeof approvalsResolve>> {
  const { remember } = kindOf(getRequest(context.store, id));
  const { request, remembered } = await answerRequest(context, id, decision, remember);
  return { ...request, remembered };
}
