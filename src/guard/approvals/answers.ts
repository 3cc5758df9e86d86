import { english, msg, type Text } from "../../core/base/message.js";
import { type Context, notify } from "../../core/context/context.js";
import type { RequestContent } from "./requests.js";
import {
  type ApprovalRequest,
  DECISIONS,
  type Decision,
  decideRequest,
  findOrCreateRequest,
  getRequest,
  spendRequest,
  waitForDecision,
  withdrawRequest,
} from "./requests.js";

/** One kind of approval request: how it is shown to a person, and what `allow-always` stores for it. */
export interface RequestKind<Details = unknown> {
  /** The text that a person sees, with control characters escaped. */
  describe(request: ApprovalRequest<Details>): Text;
  /**
   * Stores the permission that `allow-always` grants, and returns a line for each thing stored. If a kind has no `remember`,
   * `allow-always` counts as `allow-once`.
   */
  remember?(context: Context, request: ApprovalRequest<Details>): Promise<string[]> | string[];
  /** False for a request that `remember` could store nothing for. */
  canRemember?(request: ApprovalRequest<Details>): boolean;
}

/** Records an answer. `allow-always` counts as `allow-once` if there is no `remember`, or if it stores nothing. */
export async function answerRequest(
  context: Context,
  id: string,
  decision: Decision,
  remember?: RequestKind["remember"],
): Promise<{ request: ApprovalRequest; remembered: string[] }> {
  const request = decideRequest(context, id, decision);
  return { request, remembered: decision === "allow-always" ? ((await remember?.(context, request)) ?? []) : [] };
}

export interface Approval<Details> {
  /** The request's state after the wait. */
  request: ApprovalRequest<Details>;
  /**
   * Uses up the approval and runs `logStart`, in one transaction. Returns false if it is not approved, or another caller used it
   * first.
   */
  spend(logStart?: () => void): boolean;
}

/**
 * Finds or creates a request, and asks a person if one is present. Otherwise it waits up to `waitMs` for an answer from another
 * process. A denial is returned only once: the next attempt asks again.
 */
export async function obtainApproval<Details>(
  context: Context,
  kind: RequestKind<Details>,
  content: RequestContent<Details>,
  waitMs = 0,
): Promise<Approval<Details>> {
  const { interaction, store } = context;
  const filed = findOrCreateRequest(context, content);
  if (filed.status === "pending" && interaction.ask !== undefined) {
    const choices = choicesFor(kind, filed);
    const text = kind.describe(filed);
    const typed = await interaction.ask({ message: english(text), text, choices });
    // Meanwhile the request may have expired, or been answered from elsewhere.
    if (getRequest(store, filed.id).status === "pending") {
      const { remember } = kind as RequestKind;
      await answerRequest(context, filed.id, choices.find((choice) => choice === typed) ?? "deny", remember);
    }
  } else if (filed.status === "pending" && waitMs > 0) {
    notify(context, msg`Waiting up to ${waitMs / 1000} s for: skillmoat approvals resolve ${filed.id} allow-once`);
  }
  const request = await waitForDecision<Details>(context, filed.id, waitMs);
  if (request.status === "denied") withdrawRequest(store, request.id);
  return {
    request,
    spend: (logStart) =>
      store.transaction(() => {
        if (!spendRequest(store, request.id)) return false;
        logStart?.();
        return true;
      }),
  };
}

export function choicesFor<Details>(kind: RequestKind<Details>, request?: ApprovalRequest<Details>): Decision[] {
  const lasts = kind.remember !== undefined && (request === undefined || (kind.canRemember?.(request) ?? true));
  return DECISIONS.filter((choice) => choice !== "allow-always" || lasts);
}
