import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { quoted } from "../../guard/policy/analysis.js";
import type { Rule } from "../../guard/policy/rules.js";
import { argPatternProblem } from "../../guard/policy/warnings.js";
import { EVERY_AGENT, readDocument } from "../../guard/rules/document.js";
import { addRules, saveDocument } from "../../guard/rules/edit-document.js";
import { ruleWarnings } from "../../guard/rules/rule-warnings.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { approvalsAddRule, approvalsRemoveRule, approvalsRules } from "./operations.js";

export async function listRules(
  context: Context,
  { list }: InputOf<typeof approvalsRules>,
): Promise<ResultOf<typeof approvalsRules>> {
  const { defaults, agents } = readDocument(context);
  const sections = [
    ["defaults", defaults] as const,
    ...[EVERY_AGENT, context.agentId].map((id) => [id, ownValue(agents, id)] as const),
  ];
  const entries = sections.flatMap(([agent, section]) => (section?.[list] ?? []).map((rule) => ({ ...rule, agent })));
  return { agent: context.agentId, entries, warnings: await ruleWarnings({ [list]: entries }) };
}

export async function addRule(
  context: Context,
  input: InputOf<typeof approvalsAddRule>,
): Promise<ResultOf<typeof approvalsAddRule>> {
  const { list, pattern, argPattern, allAgents } = input;
  const rule = argPattern ? { pattern: pattern.trim(), argPattern } : { pattern: pattern.trim() };
  const problem = await argPatternProblem(rule);
  if (problem !== undefined) {
    const hint = "Write a regular expression without look-around or back-references, such as '^(status|log)( |$)'.";
    throw invalid("invalid_pattern", msg`The argument pattern can't be used: ${problem}.`, hint);
  }
  const agent = allAgents ? EVERY_AGENT : context.agentId;
  addRules(context, agent, list, [rule]);
  const warnings = await ruleWarnings({ [list]: [rule] });
  for (const warning of warnings) context.interaction.notice(`warning: ${warning}`);
  return { agent, added: rule, warnings };
}

export function removeRule(context: Context, input: InputOf<typeof approvalsRemoveRule>): ResultOf<typeof approvalsRemoveRule> {
  const { list, pattern, argPattern, allAgents } = input;
  const agent = allAgents ? EVERY_AGENT : context.agentId;
  const isMeant = (rule: Rule): boolean =>
    rule.pattern === pattern.trim() && (argPattern === undefined || rule.argPattern === argPattern);
  const removed: ResultOf<typeof approvalsRemoveRule>["removed"] = [];
  saveDocument(context, { action: `${list}.remove`, subject: pattern, details: { agent, argPattern } }, () => {
    const document = readDocument(context);
    for (const section of [ownValue(document.agents, agent), allAgents ? document.defaults : undefined]) {
      if (section?.[list] === undefined) continue;
      removed.push(...section[list].filter(isMeant));
      section[list] = section[list].filter((rule) => !isMeant(rule));
    }
    if (removed.length > 0) return document;
    const hint = msg`\`skillmoat approvals ${list} list\` shows the rules. One that holds for every agent needs --all-agents.`;
    throw invalid("rule_not_found", msg`The ${list} of agent ${agent} has no rule ${quoted(pattern)}.`, hint);
  });
  return { agent, removed };
}
