import type { Verdict } from "../../agents/hosts/guard/events.js";
import type { Context } from "../../core/context/context.js";
import { authoriseUnsandboxed } from "../../guard/exec/authorise-unsandboxed.js";
import { noteRuleUse } from "../../guard/rules/rule-use.js";

/** The whole exec policy, for a command that the host will run. */
export async function applyPolicy(context: Context, command: string, cwd: string): Promise<Verdict> {
  const authorised = await authoriseUnsandboxed(context, { command, cwd, inherited: context.machine.env });
  // The hook's variables are not the command's, and they differ in each session, so a yes is not bound to them.
  const judged = { ...authorised, env: {} };
  const { decision, reason, remembered, rules = [] } = judged.verdict;
  if (decision === "deny") return { decision, reason };
  if (decision === "ask") return (await import("./requests.js")).askFor(context, command, judged);
  noteRuleUse(context, rules);
  if (!remembered) return { decision: "pass" };
  (await import("../../guard/exec/approval.js")).spendLeftOverAnswer(context, judged);
  return { decision: "approved" };
}
