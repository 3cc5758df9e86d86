// A command whose host was blocked has already run. So an answer only updates its result, and the model decides whether to rerun
// it.

import { isRecord } from "../../core/base/records.js";
import type { ApprovalRequest } from "../../guard/approvals/requests.js";
import { type BlockedHost, networkAdvice } from "../../guard/network/report.js";
import type { ToolResult } from "../../operations/agent-tools/tool.js";

export function blockedHostsOf({ structured: { blocked } }: ToolResult): BlockedHost[] {
  return Array.isArray(blocked) ? (blocked.filter(isRecord) as unknown as BlockedHost[]) : [];
}

export function withHostAnswered(result: ToolResult, { id, decision }: ApprovalRequest): ToolResult {
  const before = blockedHostsOf(result);
  const reasonFor = (host: string): string =>
    decision === "deny" ? `The user denied ${host}.` : `The user has now allowed ${host}: run the same command again.`;
  const blocked = before.map((each) =>
    each.approvalId === id ? { ...each, approvalId: null, reason: reasonFor(each.host) } : each,
  );
  const outdated = networkAdvice({ blocked: before, failures: [] }, true) ?? "";
  const advice = networkAdvice({ blocked, failures: [] }, true) ?? "";
  const update = (text: string): string => text.replaceAll(outdated, () => advice);
  const structured: Record<string, unknown> = { ...result.structured, blocked };
  if (typeof structured.hint === "string") structured.hint = update(structured.hint);
  return {
    ...result,
    structured,
    text: result.text.includes(outdated) ? update(result.text) : `${result.text}\n${advice}`,
    notes: result.notes?.map(update),
  };
}
