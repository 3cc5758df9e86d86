import type { Verdict } from "../../agents/hosts/guard/events.js";
import type { ShellCall } from "../../agents/hosts/guard/tool-calls.js";
import type { Context } from "../../core/context/context.js";
import { authoriseUnsandboxed } from "../../guard/exec/authorise.js";
import type { Shell } from "../../guard/rules/command-setup.js";
import { noteRuleUse } from "../../guard/rules/rule-use.js";

/** Undefined if the agent host's shell is the one that skillmoat would use. */
function shellOf({ language }: ShellCall): Shell | undefined {
  if (language === "unparsed") return { argv: ["powershell", "-Command"], dialect: language };
  return process.platform === "win32" ? { argv: ["bash", "-c"], dialect: language } : undefined;
}

/** Applies the whole exec policy to a command that the agent host will run itself. */
export async function applyPolicy(context: Context, call: ShellCall): Promise<Verdict> {
  const { command, cwd } = call;
  const authorised = await authoriseUnsandboxed(context, { command, cwd, shell: shellOf(call), inherited: context.machine.env });
  // Don't bind the approval to the hook's variables: they are not the command's, and they differ in each session.
  const judged = { ...authorised, env: {} };
  const { decision, reason, remembered, rules = [] } = judged.verdict;
  if (decision === "deny") return { decision, reason };
  if (decision === "ask") return (await import("./requests.js")).askFor(context, command, judged);
  noteRuleUse(context, rules);
  if (!remembered) return { decision: "pass" };
  (await import("../../guard/exec/approval.js")).spendLeftOverAnswer(context, judged);
  return { decision: "approved" };
}
