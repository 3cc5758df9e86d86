import { type Message, msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { isDigestPattern } from "../../guard/policy/arg-pattern.js";
import type { Rule } from "../../guard/policy/rules.js";
import { EVERY_AGENT, readDocument } from "../../guard/rules/document.js";
import { saveDocument } from "../../guard/rules/edit-document.js";
import { ruleId, sectionOf } from "../../guard/rules/rule-use.js";
import type { Permission } from "./permission.js";

function ruleInWords({ pattern, argPattern, commandText, cwd }: Rule): Message {
  if (!argPattern) return pattern === "*" ? msg`Run any program` : msg`Run \`${pattern}\` with any arguments`;
  if (!isDigestPattern(argPattern)) return msg`Run \`${pattern}\` with arguments that match /${argPattern}/`;
  if (typeof commandText === "string" && typeof cwd === "string") return msg`Run \`${commandText}\` in ${cwd}`;
  // An imported or older rule has only a digest of its arguments.
  return msg`Run \`${pattern}\` with one set of arguments, whose digest ends in ${argPattern.slice(-8)}`;
}

function removeRule(context: Context, owner: string | null, rule: Rule): void {
  const id = ruleId(owner, rule);
  const details = { agent: owner ?? EVERY_AGENT, argPattern: rule.argPattern };
  saveDocument(context, { action: "allowlist.remove", subject: rule.pattern, details }, () => {
    const document = readDocument(context);
    const section = sectionOf(document, owner);
    if (section?.allowlist) section.allowlist = section.allowlist.filter((other) => ruleId(owner, other) !== id);
    return document;
  });
}

export function allowlistRules(context: Context): Permission[] {
  const document = readDocument(context);
  return [null, ...Object.keys(document.agents)].flatMap((owner) =>
    (sectionOf(document, owner)?.allowlist ?? []).map((rule) => ({
      id: ruleId(owner, rule),
      kind: isDigestPattern(rule.argPattern ?? "") ? "call" : "rule",
      agent: owner === EVERY_AGENT ? null : owner,
      skill: rule.skill ?? null,
      message: rule.skill ? msg`${ruleInWords(rule)}, with the key of ${rule.skill}` : ruleInWords(rule),
      requestKind: "command",
      revoke: () => removeRule(context, owner, rule),
    })),
  );
}
