import { randomUUID } from "node:crypto";
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  type McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import { AGENT_HOSTS } from "../../agents/hosts/agent-hosts.js";
import type { AgentHostName } from "../../agents/hosts/names.js";
import type { Session } from "../../agents/sessions/session.js";
import { digestOf } from "../../core/base/digest.js";
import { messageOf } from "../../core/base/errors.js";
import { type Catalog, translate } from "../../core/base/message.js";
import { isRecord } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { type ApprovalRequest, getRequest, LIFETIME_MS } from "../../guard/approvals/requests.js";
import { type AgentTool, failedCall, type ToolResult } from "../../operations/agent-tools/tool.js";
import { findTool, PAGE_TOOL_NAME } from "../../operations/agent-tools/tools.js";
import { PLAN_KIND } from "../../runs/typed/requests.js";
import { approvalForm, awaitedRequest, recordReply, showsForms, withHostAnswered } from "./approval-forms.js";
import { fitInMessage } from "./cut-result.js";
import type { Reader } from "./form-text.js";
import { withProgress } from "./progress.js";
import { cutForAgentHost, readPage } from "./result-pages.js";

/** One `tools/call` request. */
interface Exchange {
  session: Session;
  server: McpServer["server"];
  era: "legacy" | "modern";
  request: ServerContext;
  mayApprove: boolean;
  reader: Reader;
  /** Set if the client is a known agent host. */
  agentHost: AgentHostName | undefined;
}

interface Call {
  name: string;
  args: unknown;
}

/** A call that stopped for a person's answer. */
interface Paused {
  approval: ApprovalRequest;
  result: ToolResult;
}

/** The most approvals that one call may ask for. A call can need several, such as one for a path and then one for the plan. */
const MAX_QUESTIONS = 4;
const MAX_PAUSED = 1000;

export function listedTool(tool: AgentTool, catalog: Catalog): Tool {
  const { name, description, inputSchema, outputSchema, annotations } = tool;
  const title = translate(tool.title, catalog);
  return { name, title, description, inputSchema, outputSchema, annotations: { title, ...annotations } } as Tool;
}

function toWire({ session, agentHost }: Exchange, call: Call, result: ToolResult): CallToolResult {
  const { text, structured, isError } = agentHost
    ? cutForAgentHost(session, result, AGENT_HOSTS[agentHost].maxResultBytes, call)
    : result;
  const fitted = fitInMessage(structured);
  const note =
    fitted === structured ? "" : "\nNote: the structured result was too large to send, so its long lists and texts are cut.";
  return { content: [{ type: "text", text: text + note }], structuredContent: fitted, isError };
}

async function run({ session, request, agentHost, reader }: Exchange, { name, args }: Call): Promise<ToolResult> {
  if (agentHost && name === PAGE_TOOL_NAME) return readPage(session, args, AGENT_HOSTS[agentHost].maxResultBytes);
  const context = await session.context({ signal: request.mcpReq.signal });
  const snapshot = await session.snapshot(context);
  const tool = findTool(context, snapshot, name);
  if (tool === undefined) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${name}".`);
  return withProgress(context, request, reader.catalog, (reporting) => tool.call(reporting, args));
}

/** An approved plan is applied as it was shown, not planned again. Anything else that did not run is simply repeated. */
async function resume(
  exchange: Exchange,
  call: Call,
  { approval, result }: Paused,
  reply: unknown,
): Promise<ToolResult | undefined> {
  const context = await exchange.session.context();
  if (!(await recordReply(context, approval.id, reply, exchange.agentHost))) return undefined;
  if (approval.kind === "host") return withHostAnswered(result, getRequest(context.store, approval.id));
  const previewed = result.structured.run;
  return run(
    exchange,
    approval.kind === PLAN_KIND && isRecord(previewed) ? { name: "run_apply", args: { id: previewed.id } } : call,
  );
}

/**
 * The paused calls, by token. The client holds only that random token, valid once and only for the same call, so it has no state
 * to tamper with.
 */
function pausedCalls(context: Context): Map<string, Paused & { digest: string }> {
  return context.shared("mcp-paused-calls", () => new Map());
}

function pause(context: Context, reader: Reader, paused: Paused & { digest: string }): InputRequiredResult {
  const calls = pausedCalls(context);
  for (const [token, { approval }] of calls) {
    if (calls.size >= MAX_PAUSED || Date.parse(approval.expiresAt) < Date.now()) calls.delete(token);
  }
  const requestState = randomUUID();
  calls.set(requestState, paused);
  return inputRequired({
    inputRequests: { approval: inputRequired.elicit(approvalForm(reader, paused.approval)) },
    requestState,
  });
}

/** From protocol version 2026-07-28 on, the question goes back as the result, and the client repeats the call with the reply. */
async function callInRounds(exchange: Exchange, call: Call, context: Context): Promise<CallToolResult | InputRequiredResult> {
  const startedAt = Date.now();
  const { requestState, inputResponses, envelope } = exchange.request.mcpReq;
  const digest = digestOf([context.agentId, call.name, call.args ?? {}]);
  const token = requestState<string>();
  const paused = token === undefined ? undefined : pausedCalls(context).get(token);
  if (token !== undefined && !(paused?.digest === digest && pausedCalls(context).delete(token))) {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Invalid or expired requestState");
  }
  const result = paused ? await resume(exchange, call, paused, inputResponses?.approval) : await run(exchange, call);
  if (result === undefined) return toWire(exchange, call, (paused as Paused).result);
  const capabilities = (envelope as Record<string, ClientCapabilities> | undefined)?.[CLIENT_CAPABILITIES_META_KEY];
  const approval = showsForms(capabilities) ? awaitedRequest(context, result, startedAt) : undefined;
  return approval ? pause(context, exchange.reader, { digest, approval, result }) : toWire(exchange, call, result);
}

/** Up to protocol version 2025-11-25, the server asks while the call stays open. If the form fails, the call ends as pending. */
async function callAndAsk(exchange: Exchange, call: Call, context: Context): Promise<CallToolResult> {
  const { mcpReq } = exchange.request;
  const startedAt = Date.now();
  let result = await run(exchange, call);
  for (let asked = 0; asked < MAX_QUESTIONS; asked++) {
    const approval = awaitedRequest(context, result, startedAt);
    if (approval === undefined) break;
    const reply = await mcpReq
      .send(
        { method: "elicitation/create", params: approvalForm(exchange.reader, approval) },
        { timeout: LIFETIME_MS, signal: mcpReq.signal },
      )
      .catch((error: unknown) => context.interaction.notice(`The client did not answer for ${approval.id}: ${messageOf(error)}`));
    const next = reply && (await resume(exchange, call, { approval, result }, reply));
    if (!next) break;
    result = next;
  }
  return toWire(exchange, call, result);
}

export async function callTool(exchange: Exchange, name: string, args: unknown): Promise<CallToolResult | InputRequiredResult> {
  const call = { name, args };
  try {
    const mayAsk = exchange.mayApprove && (exchange.era === "modern" || showsForms(exchange.server.getClientCapabilities()));
    if (!mayAsk) return toWire(exchange, call, await run(exchange, call));
    const context = await exchange.session.context();
    if (exchange.era === "modern") return await callInRounds(exchange, call, context);
    return await callAndAsk(exchange, call, context);
  } catch (error) {
    if (error instanceof ProtocolError) throw error;
    return toWire(exchange, call, failedCall(error));
  }
}
