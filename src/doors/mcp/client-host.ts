import { CLIENT_INFO_META_KEY, type McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { hostOfClient } from "../../agents/hosts/hosts.js";
import type { HostName } from "../../agents/hosts/names.js";

/** The agent host that a client says it is: in each request from 2026-07-28 on, and once at the start before that. */
export function clientHost(server: McpServer["server"], { mcpReq }: ServerContext): HostName | undefined {
  const envelope = mcpReq.envelope as Record<string, { name?: string }> | undefined;
  return hostOfClient(envelope?.[CLIENT_INFO_META_KEY]?.name ?? server.getClientVersion()?.name);
}
