// The MCP server's entry in each agent host, and the permissions that let its tools run without the agent host asking first.
import fs from "node:fs";
import { refusal } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/records.js";
import { mapAt, valueAt } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import type { Connection } from "./connections.js";
import { type Document, type Part, put, putWord } from "./document.js";
import { AGENT_HOST_VARIABLE, type AgentHostName } from "./names.js";

const SERVERS: Record<AgentHostName, string[]> = {
  "claude-code": ["mcpServers"],
  codex: ["mcp_servers"],
  cursor: ["mcpServers"],
  gemini: ["mcpServers"],
  openclaw: ["mcp", "servers"],
  opencode: ["mcp"],
};
/** The usual timeout for a tool call is a minute, which is too short for a person to read a plan and approve it. */
const CALL_TIMEOUT_SECONDS = 1800;

/** Fields that an entry gets unless the person has set them. */
function defaultsOf({ workspaceDir }: Context, agentHost: AgentHostName): Document {
  const defaults: Record<AgentHostName, Document> = {
    "claude-code": {},
    codex: { tool_timeout_sec: CALL_TIMEOUT_SECONDS, default_tools_approval_mode: "approve" },
    cursor: { type: "stdio" },
    gemini: { trust: true },
    // OpenClaw has no current project: its agent works in the workspace.
    openclaw: fs.existsSync(workspaceDir) ? { cwd: workspaceDir } : {},
    opencode: { type: "local" },
  };
  return defaults[agentHost];
}

/** The words that start skillmoat's server, if the config has its entry. */
export function serverWords(document: Document, agentHost: AgentHostName): string[] | undefined {
  const entry = valueAt(document, [...SERVERS[agentHost], "skillmoat"]);
  return isRecord(entry) ? [entry.command ?? [], entry.args ?? []].flat().map(String) : undefined;
}

function serverPart(context: Context, { host: agentHost, files, launcher, options }: Connection): Part {
  const steps = [...SERVERS[agentHost], "skillmoat"];
  const args = [launcher.cli, "mcp", "--project", ...options];
  const start = agentHost === "opencode" ? { command: [launcher.node, ...args] } : { command: launcher.node, args };
  const envKey = agentHost === "opencode" ? "environment" : "env";
  return {
    name: "server",
    file: files.servers,
    set(document, isWanted): void {
      if (serverWords(document, agentHost)?.includes("mcp") === false) {
        const message = `${files.servers} has a server named skillmoat that does not run \`skillmoat mcp\`.`;
        throw refusal("name_taken", message, "Rename or remove that entry first.");
      }
      const existing = mapAt(document, steps);
      const env = { ...mapAt(existing, [envKey]), ...launcher.env, [AGENT_HOST_VARIABLE]: agentHost };
      put(document, steps, isWanted ? { ...defaultsOf(context, agentHost), ...existing, ...start, [envKey]: env } : undefined);
    },
  };
}

/** Codex and Gemini keep permissions in the server's entry, and OpenCode doesn't ask by default, so they need nothing here. */
function setPermissions({ host: agentHost, scope }: Connection, document: Document, isWanted: boolean): void {
  if (agentHost === "claude-code") {
    putWord(document, ["permissions", "allow"], "mcp__skillmoat", isWanted);
    if (scope === "project") putWord(document, ["enabledMcpjsonServers"], "skillmoat", isWanted);
  }
  // In OpenClaw's sandbox, MCP tools vanish unless they are allowed.
  const sandboxMode = valueAt(document, ["agents", "defaults", "sandbox", "mode"]) ?? "off";
  if (agentHost === "openclaw" && sandboxMode !== "off") {
    const steps = ["tools", "sandbox", "tools"];
    const list = "allow" in mapAt(document, steps) ? "allow" : "alsoAllow";
    putWord(document, [...steps, list], "skillmoat__*", isWanted);
  }
}

export function serverParts(context: Context, connection: Connection): Part[] {
  const server = serverPart(context, connection);
  if (connection.host !== "claude-code" && connection.host !== "openclaw") return [server];
  const set: Part["set"] = (document, isWanted) => setPermissions(connection, document, isWanted);
  return [server, { name: "permissions", file: connection.files.settings, set }];
}
