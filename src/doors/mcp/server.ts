import { CLIENT_INFO_META_KEY, McpServer, type McpServerFactory, type ServerContext } from "@modelcontextprotocol/server";
import { AGENT_HOSTS, agentHostOfClient } from "../../agents/hosts/agent-hosts.js";
import type { AgentHostName } from "../../agents/hosts/names.js";
import { skillListFor } from "../../agents/hosts/skill-list.js";
import { openSession, type Session } from "../../agents/sessions/session.js";
import type { Snapshot } from "../../agents/sessions/snapshot.js";
import { newId } from "../../core/base/ids.js";
import { inertLine } from "../../core/base/inert-text.js";
import type { Catalog, Message } from "../../core/base/message.js";
import { packageVersion } from "../../core/config/machine.js";
import type { Context } from "../../core/context/context.js";
import type { Caller, Runtime } from "../../core/context/runtime.js";
import { agentHostGuidance, TOOL_GUIDANCE } from "../../operations/agent-tools/guidance.js";
import { agentTools } from "../../operations/agent-tools/tools.js";
import { updateAgentHosts } from "../../operations/connect/update-agent-hosts.js";
import { addProject, sessionDraftOf } from "../../runs/drafts/sessions.js";
import { getPrompt, listPrompts } from "./prompts.js";
import { pageTool } from "./result-pages.js";
import { skillsExtension } from "./skills-extension.js";
import { callTool, listedTool } from "./tool-calls.js";

const SHORT_GUIDANCE = "Skills, and commands whose changes the user can preview and undo. Find a skill with skills_search.";

export interface McpCaller {
  agentId: string;
  /** Default: a new key. The main session is never served. */
  sessionKey?: string | undefined;
  workspace?: string | undefined;
  /** A folder that is in the session's draft from the start. */
  project?: string | undefined;
  /** The agent host that `connect` set this server up for. */
  agentHost?: AgentHostName | undefined;
  /** The translations for approval forms. Default: English. */
  catalog?: Catalog;
  /** Whether a reply to a form counts as a person's. Without that no form is shown, and a request stays pending. */
  mayApprove: boolean;
  /** For the operator's log, never for the transport. */
  notice(message: string, text?: Message): void;
}

export type ListName = "tools" | "prompts" | "resources";

/** One agent's session, served over any transport. */
export interface McpSession {
  key: string;
  /**
   * The server factory that the SDK calls, once per connection or per request. A server that stays connected announces list
   * changes itself.
   */
  createServer: (request: Pick<Parameters<McpServerFactory>[0], "era">) => Promise<McpServer>;
  /** For a transport whose servers last one request, and which must therefore publish changes itself. */
  onListsChanged(listener: (lists: ListName[]) => void): () => void;
  /** Waits for the calls in progress, so that none is cut off between two file changes. */
  close(): Promise<void>;
}

async function sessionCaller(runtime: Runtime, { agentId, sessionKey, workspace, notice }: McpCaller): Promise<Caller> {
  // No `ask`: anything that needs a person comes back as pending, and is then asked through elicitation.
  const caller: Caller = { principal: { kind: "agent", agentId }, session: sessionKey, workspace, interaction: { notice } };
  const context = await runtime.context(caller);
  const principal = { kind: "agent", agentId: context.agentId } as const;
  if (!context.isMainSession) return { ...caller, principal };
  const session = `agent:${context.agentId}:${sessionKey === undefined ? newId("mcp").replace("_", ":") : "mcp:main"}`;
  if (sessionKey !== undefined) notice(`MCP never serves the main session, so this one is ${session}.`);
  return { ...caller, principal, session };
}

async function changedLists(session: Session, current: Snapshot, previous: Snapshot): Promise<ListName[]> {
  const context = await session.context();
  const tools = (snapshot: Snapshot): string => JSON.stringify(agentTools(context, snapshot).map((tool) => listedTool(tool, {})));
  return tools(current) === tools(previous) ? ["prompts", "resources"] : ["tools", "prompts", "resources"];
}

export async function openMcpSession(runtime: Runtime, caller: McpCaller): Promise<McpSession> {
  const session = await openSession(runtime, await sessionCaller(runtime, caller));
  const leftOut = caller.project === undefined ? undefined : addProject(await session.context(), caller.project);
  if (leftOut !== undefined) caller.notice(`The project is not in the draft: ${leftOut}.`);
  // OpenCode has no session-start hook, so its config is updated here.
  if (caller.agentHost === "opencode") await updateAgentHosts(await session.context(), caller.agentHost);
  const reader = { homeDir: runtime.machine.homeDir, catalog: caller.catalog ?? {} };
  const info = { name: "skillmoat", version: packageVersion(runtime.machine) };
  const extension = skillsExtension(session, caller.notice);
  const listeners = new Set<(lists: ListName[]) => void>();
  const calls = new Set<Promise<unknown>>();
  const report = (error: unknown): void => caller.notice(`A list change could not be announced: ${error}`);
  session.onChange((current, previous) => {
    changedLists(session, current, previous).then((lists) => {
      for (const listener of listeners) listener(lists);
    }, report);
  });

  function onListsChanged(listener: (lists: ListName[]) => void): () => void {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  const createServer: McpSession["createServer"] = async ({ era }) => {
    const instructions = instructionsFor(await session.context(), await session.snapshot(), caller.agentHost);
    const mcp = new McpServer(info, { instructions, extensions: [extension] });
    // Lists come from the snapshot at each request, so the handlers are set directly and nothing is registered.
    const { server } = mcp;
    server.registerCapabilities({ tools: { listChanged: true }, prompts: { listChanged: true } });
    server.setRequestHandler("tools/list", async (_message, request) => {
      const snapshot = await session.snapshot();
      const tools = agentTools(await session.context(), snapshot).map((tool) => listedTool(tool, reader.catalog));
      const isCut = (caller.agentHost ?? clientAgentHost(server, request)) !== undefined;
      return { tools: isCut ? [...tools, pageTool(reader.catalog)] : tools };
    });
    server.setRequestHandler("tools/call", ({ params }, request) => {
      const agentHost = caller.agentHost ?? clientAgentHost(server, request);
      const exchange = { session, server, era, request, agentHost, reader, mayApprove: caller.mayApprove };
      const call = callTool(exchange, params.name, params.arguments);
      calls.add(call);
      return call.finally(() => calls.delete(call));
    });
    server.setRequestHandler("prompts/list", ({ params }) => listPrompts(session, params?.cursor));
    server.setRequestHandler("prompts/get", ({ params }) => getPrompt(session, params.name, params.arguments?.request));
    server.onclose = onListsChanged((lists) => {
      if (!mcp.isConnected()) return;
      for (const list of lists) server.notification({ method: `notifications/${list}/list_changed` }).catch(report);
    });
    return mcp;
  };

  return {
    key: session.key,
    createServer,
    onListsChanged,
    async close(): Promise<void> {
      listeners.clear();
      session.close();
      await Promise.allSettled(calls);
    },
  };
}

/**
 * The agent host that a client says it is. From protocol version 2026-07-28 on, a client says so in each request; before that,
 * once at the start.
 */
function clientAgentHost(server: McpServer["server"], { mcpReq }: ServerContext): AgentHostName | undefined {
  const envelope = mcpReq.envelope as Record<string, { name?: string }> | undefined;
  return agentHostOfClient(envelope?.[CLIENT_INFO_META_KEY]?.name ?? server.getClientVersion()?.name);
}

/** The server's instructions. They omit the guidance and the skill list if a hook already gives those to the model. */
function instructionsFor(context: Context, snapshot: Snapshot, agentHost: AgentHostName | undefined): string {
  const start = sessionDraftOf(context)?.start;
  const where = start === undefined ? "" : `\nYour commands start in a draft of ${inertLine(start)}, which needs no \`folders\`.`;
  if (agentHost === undefined) return `${TOOL_GUIDANCE}${where}\n\n${snapshot.prompt}`.trim();
  if (AGENT_HOSTS[agentHost].skillsRoute === "hook") return SHORT_GUIDANCE + where;
  return skillListFor(context, agentHost, snapshot.view, agentHostGuidance(context) + where);
}
