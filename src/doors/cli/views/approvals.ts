import { asMessage, joined, msg, type Text } from "../../../core/base/message.js";
import type { approvalsList, approvalsResolve } from "../../../operations/approvals/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import { summaryMessage } from "../../../runs/drafts/counts-text.js";
import type { DraftDetails } from "../../../runs/drafts/requests.js";
import { type PlanDetails, planSummary } from "../../../runs/typed/requests.js";
import type { Cli } from "../cli.js";
import type { Screen } from "../screen.js";
import { showApplied } from "./drafts.js";
import { showOutcome } from "./runs.js";

/** A request's summary as a translatable message. For a command, it is the command itself. */
export function summaryOf({ kind, summary, details }: ResultOf<typeof approvalsList>["pending"][number]): Text {
  if (kind === "command") return summary;
  if (kind === "draft") {
    const { review } = details as DraftDetails;
    return msg`apply a draft to ${joined(review.folders)}: ${summaryMessage(review)}`;
  }
  const plan = details as PlanDetails;
  return kind === "plan" && plan.stepCounts !== undefined ? planSummary(plan, plan.stepCounts) : asMessage(summary);
}

export function showAnswer(answer: ResultOf<typeof approvalsResolve>, screen: Screen, cli: Cli): void {
  const { decision, summary, remembered, applied } = answer;
  if (applied?.run?.effects === "draft") showApplied(applied, screen, cli);
  else if (applied !== undefined) showOutcome(applied, screen, cli);
  else if (screen.isTerminal) showDecision(answer, screen);
  else {
    const verb = remembered.length > 0 ? "Allowed" : "Allowed once";
    screen.line(`${decision === "deny" ? "Denied" : verb}: ${summary}`);
    for (const item of remembered) screen.line(`Remembered: ${item}`);
  }
  if (decision === "allow-always" && remembered.length === 0)
    screen.line(msg`No rule could safely admit it again, so the next one asks too.`);
}

function showDecision({ decision, remembered, kind, summary }: ResultOf<typeof approvalsResolve>, screen: Screen): void {
  // Only a command's summary is shown, since it is the command itself. Other summaries are untranslated English sentences.
  const subject = kind === "command" ? ` ${summary}` : "";
  if (decision === "deny") screen.line({ text: msg`Denied.`, style: "red" }, subject);
  else if (remembered.length === 0) screen.line({ text: msg`Allowed once.`, style: "green" }, subject);
  else {
    screen.line({ text: msg`Allowed from now on.`, style: "green" }, subject);
    screen.line(msg`To see it or take it back: `, screen.command("permissions", "list"));
  }
}
