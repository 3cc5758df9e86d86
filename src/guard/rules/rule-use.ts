import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { notePermissionUse, permissionId } from "../audit/permission-use.js";
import type { Rule } from "../policy/rules.js";
import { type ApprovalsDocument, type DocumentSection, EVERY_AGENT } from "./document.js";
import { currentDocument } from "./effective-policy.js";

/** `owner` is an agent's id or `*`, or null for the document's `defaults`. */
export function ruleId(owner: string | null, { pattern, argPattern, skill }: Rule): string {
  return permissionId("rule", owner, pattern, argPattern, skill);
}

export function sectionOf(document: ApprovalsDocument, owner: string | null): DocumentSection | undefined {
  return owner === null ? document.defaults : ownValue(document.agents, owner);
}

/** Notes that these allowlist rules of a verdict let a command run. */
export function noteRuleUse(context: Context, rules: readonly Rule[]): void {
  const document = currentDocument(context);
  for (const owner of [context.agentId, EVERY_AGENT, null]) {
    const held: readonly Rule[] = sectionOf(document, owner)?.allowlist ?? [];
    for (const rule of rules) if (held.includes(rule)) notePermissionUse(context, ruleId(owner, rule));
  }
}
