// Asks the person about a pending request, through the MCP client's own interface.

import type { ClientCapabilities, ElicitRequestFormParams } from "@modelcontextprotocol/server";
import type { AgentHostName } from "../../agents/hosts/names.js";
import { translate } from "../../core/base/message.js";
import { isRecord } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { answerRequest, choicesFor } from "../../guard/approvals/answers.js";
import { type ApprovalRequest, getRequest, pendingRequests } from "../../guard/approvals/requests.js";
import { type BlockedHost, networkAdvice } from "../../guard/network/report.js";
import type { ToolResult } from "../../operations/agent-tools/tool.js";
import { kindOf } from "../../operations/approvals/request-kinds.js";
import { formText, type Reader } from "./form-text.js";

/** An empty `elicitation` capability means that the client shows forms, as it did before MCP had elicitation modes. */
export function showsForms(capabilities: ClientCapabilities | undefined): boolean {
  const elicitation = capabilities?.elicitation;
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

/**
 * The request that a result waits for. A skill can print any id, so only this agent's own requests count. Browsers and package
 * managers contact hosts that they don't need, so after a successful command, a blocked host is asked about only on a rerun.
 */
export function awaitedRequest(context: Context, result: ToolResult, startedAt: number): ApprovalRequest | undefined {
  const forHosts = blockedHostsOf(result).map(({ approvalId }) => approvalId);
  const awaited = result.outcome === "pending" ? result.structured.approvalId : undefined;
  if (awaited === undefined && forHosts.length === 0) return undefined;
  const isNeededHost = ({ id, kind, createdAt }: ApprovalRequest): boolean =>
    kind === "host" && forHosts.includes(id) && (result.outcome === "failed" || Date.parse(createdAt) < startedAt);
  const own = pendingRequests(context.store).filter(({ agent }) => agent === context.agentId);
  return own.find(isNeededHost) ?? own.find(({ id }) => id === awaited);
}

/** The choice is required and has no default, so that a client which accepts empty forms by itself approves nothing. */
export function approvalForm(reader: Reader, request: ApprovalRequest): ElicitRequestFormParams {
  return {
    message: formText(reader, request),
    requestedSchema: {
      type: "object",
      properties: {
        decision: { type: "string", title: translate("Allow this?", reader.catalog), enum: choicesFor(kindOf(request), request) },
      },
      required: ["decision"],
    },
  };
}

/** Records the person's reply, and says whether the request is now decided. A dismissed form leaves it pending. */
export async function recordReply(
  context: Context,
  id: string,
  reply: unknown,
  agentHost: AgentHostName | undefined,
): Promise<boolean> {
  const request = getRequest(context.store, id);
  // It may have been answered in a terminal while the form was open.
  if (request.status !== "pending") return true;
  const { action, content }: Record<string, unknown> = isRecord(reply) ? reply : {};
  const chosen =
    action === "accept" && isRecord(content)
      ? choicesFor(kindOf(request)).find((choice) => choice === content.decision)
      : undefined;
  // In bypass mode, Codex declines every form without showing it, which looks the same as a person's refusal. So for Codex only
  // an explicit `deny` counts.
  const decision = action === "decline" && agentHost !== "codex" ? "deny" : chosen;
  if (decision !== undefined) await answerRequest(context, id, decision, kindOf(request).remember);
  return decision !== undefined;
}

function blockedHostsOf({ structured: { blocked } }: ToolResult): BlockedHost[] {
  return Array.isArray(blocked) ? (blocked.filter(isRecord) as unknown as BlockedHost[]) : [];
}

/**
 * A command whose host was blocked has already run. So an answer only updates its result, and the model decides whether to rerun
 * it.
 */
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
