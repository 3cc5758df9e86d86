import type { Context } from "../../core/context/context.js";
import {
  type ApprovalRequest,
  DECISIONS,
  type Decision,
  decideRequest,
  getRequest,
  waitForDecision,
  withdrawRequest,
} from "./requests.js";

/** Stores what `allow-always` means for one kind of request, and describes each thing stored. */
export type Remember = (context: Context, request: ApprovalRequest) => Promise<string[]> | string[];

/** Records an answer. Without `remember`, or where it stores nothing, `allow-always` holds once. */
export async function answerRequest(
  context: Context,
  id: string,
  decision: Decision,
  remember?: Remember,
): Promise<{ request: ApprovalRequest; remembered: string[] }> {
  const request = decideRequest(context, id, decision);
  return { request, remembered: decision === "allow-always" ? ((await remember?.(context, request)) ?? []) : [] };
}

export interface Asking {
  /** What a person at the terminal is shown. */
  question: string;
  /** Without it, the terminal does not offer `allow-always`. */
  remember?: Remember | undefined;
  /** How long to wait for an answer from elsewhere, where there is nobody to ask. */
  waitMs?: number | undefined;
}

/** Gets a pending request answered if someone can answer it now, and returns it as it then is. A denial is delivered once. */
export async function awaitAnswer<Details>(
  context: Context,
  request: ApprovalRequest<Details>,
  { question, remember, waitMs = 0 }: Asking,
): Promise<ApprovalRequest<Details>> {
  const { interaction, store } = context;
  if (request.status === "pending" && interaction.ask !== undefined) {
    const choices = DECISIONS.filter((choice) => choice !== "allow-always" || remember !== undefined);
    const typed = await interaction.ask({ message: question, choices });
    // Meanwhile the request may have expired, or been answered from elsewhere.
    if (getRequest(store, request.id).status === "pending") {
      await answerRequest(context, request.id, choices.find((choice) => choice === typed) ?? "deny", remember);
    }
  } else if (request.status === "pending" && waitMs > 0) {
    interaction.notice(`Waiting up to ${waitMs / 1000} s for: skillmoat approvals resolve ${request.id} allow-once`);
  }
  const answered = await waitForDecision<Details>(context, request.id, waitMs);
  if (answered.status === "denied") withdrawRequest(store, request.id);
  return answered;
}
