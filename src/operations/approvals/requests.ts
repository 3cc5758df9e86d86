import type { Context } from "../../core/context/context.js";
import { answerRequest } from "../../guard/approvals/answers.js";
import { getRequest, pendingRequests } from "../../guard/approvals/requests.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { approvalsList, approvalsResolve, approvalsShow } from "./operations.js";
import { REQUEST_KINDS } from "./request-kinds.js";

export function listRequests(context: Context): ResultOf<typeof approvalsList> {
  return { pending: pendingRequests(context.store) };
}

export function showRequest(context: Context, { id }: InputOf<typeof approvalsShow>): ResultOf<typeof approvalsShow> {
  const request = getRequest(context.store, id);
  return { ...request, description: REQUEST_KINDS[request.kind]?.describe?.(request) ?? request.summary };
}

export async function resolveRequest(
  context: Context,
  { id, decision }: InputOf<typeof approvalsResolve>,
): Promise<ResultOf<typeof approvalsResolve>> {
  const remember = REQUEST_KINDS[getRequest(context.store, id).kind]?.remember;
  const { request, remembered } = await answerRequest(context, id, decision, remember);
  return { ...request, remembered };
}
