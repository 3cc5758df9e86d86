import { CLIENT_INFO_META_KEY, type McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { agentHostOfClient } from "../../agents/hosts/agent-hosts.js";
import type { AgentHostName } from "../../agents/hosts/names.js";

/** The agent host that a client says it is: in each request from 2026-07-28 on, and once at the start before that. */
export function clientAgentHost(server: McpServer["server"], { mcpReq }: ServerContext): AgentHostName | undefined {
  const envelope = mcpReq.envelope as Record<string, { name?: string }> | undefined;
  return agentHostOfClient(envelope?.[CLIENT_INFO_META_KEY]?.name ?? server.getClientVersion()?.name);
}
