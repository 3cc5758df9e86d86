import type { Verdict } from "../../agents/hosts/guard/events.js";
import type { ShellCall } from "../../agents/hosts/guard/tool-calls.js";
import type { Context } from "../../core/context/context.js";
import { authoriseUnsandboxed } from "../../guard/exec/authorise.js";
import type { Shell } from "../../guard/rules/command-setup.js";
import { noteRuleUse } from "../../guard/rules/rule-use.js";

/** Undefined where the host's shell is the one that skillmoat would use. */
function shellOf({ language }: ShellCall): Shell | undefined {
  if (language === "unparsed") return { argv: ["powershell", "-Command"], dialect: language };
  return process.platform === "win32" ? { argv: ["bash", "-c"], dialect: language } : undefined;
}

/** The whole exec policy, for a command that the host will run. */
export async function applyPolicy(context: Context, call: ShellCall): Promise<Verdict> {
  const { command, cwd } = call;
  const authorised = await authoriseUnsandboxed(context, { command, cwd, shell: shellOf(call), inherited: context.machine.env });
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
