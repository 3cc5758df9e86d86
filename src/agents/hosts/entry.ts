// Where each agent host keeps its MCP servers, and what skillmoat's entry there looks like.
import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import { resolveUserPath } from "../../core/base/paths.js";
import { isRecord } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import type { HostName, Scope } from "./names.js";

export interface HostConfig {
  file: string;
  scope: Scope;
  format: "json" | "toml";
  /** The keys that lead to skillmoat's entry. */
  steps: string[];
  /** Fields that a new entry gets beside the command. */
  defaults: Record<string, unknown>;
}

interface HostFacts extends Pick<HostConfig, "format" | "defaults"> {
  servers: string[];
  /** Its default scope comes first. */
  files: Partial<Record<Scope, string>>;
}

/** Hosts start servers with few variables, and these decide which state and skills skillmoat finds. */
const LOCATION_VARIABLES = [
  "SKILLMOAT_HOME",
  "OPENCLAW_HOME",
  "OPENCLAW_STATE_DIR",
  "OPENCLAW_CONFIG_PATH",
  "OPENCLAW_WORKSPACE_DIR",
  "OPENCLAW_BUNDLED_SKILLS_DIR",
];
/** Codex gives up on a tool after a minute, which is short for a person who is reading a plan. */
const CODEX_TOOL_TIMEOUT_SECONDS = 1800;

function factsOf({ host, locations }: Context, name: HostName): HostFacts {
  const { homeDir, cwd, env } = host;
  const home = (variable: string, otherwise: string): string => resolveUserPath(env[variable]?.trim() || otherwise, homeDir, cwd);
  const inBoth = (file: string): HostFacts["files"] => ({ user: path.join(homeDir, file), project: path.join(cwd, file) });
  const json = { format: "json" as const, servers: ["mcpServers"], defaults: {} };
  const hosts: Record<HostName, HostFacts> = {
    "claude-code": {
      ...json,
      files: { project: path.join(cwd, ".mcp.json"), user: path.join(home("CLAUDE_CONFIG_DIR", "~"), ".claude.json") },
    },
    codex: {
      format: "toml",
      servers: ["mcp_servers"],
      defaults: { tool_timeout_sec: CODEX_TOOL_TIMEOUT_SECONDS },
      files: { user: path.join(home("CODEX_HOME", "~/.codex"), "config.toml") },
    },
    cursor: { ...json, defaults: { type: "stdio" }, files: inBoth(".cursor/mcp.json") },
    gemini: { ...json, files: inBoth(".gemini/settings.json") },
    opencode: { ...json, files: {} },
    openclaw: { ...json, servers: ["mcp", "servers"], files: { user: locations.openclaw.configFile } },
  };
  return hosts[name];
}

export function hostConfig(context: Context, name: HostName, wanted: Scope | undefined): HostConfig {
  const { files, servers, format, defaults } = factsOf(context, name);
  const scope = wanted ?? (Object.keys(files)[0] as Scope);
  const file = files[scope];
  if (file === undefined) throw invalid("invalid_scope", `${name} can't be connected at ${scope} scope.`, "Leave out --scope.");
  return { file, scope, format, defaults, steps: [...servers, "skillmoat"] };
}

/** The entry that starts this copy of skillmoat. What the person added to an existing one is kept. */
export function serverEntry(
  { host }: Context,
  config: HostConfig,
  options: string[],
  existing: Record<string, unknown> = {},
): Record<string, unknown> {
  const earlierArgs = Array.isArray(existing.args) ? existing.args.slice(existing.args.indexOf("mcp") + 1) : [];
  const locations = LOCATION_VARIABLES.flatMap((name) => {
    const value = host.env[name]?.trim();
    return value ? [[name, resolveUserPath(value, host.homeDir, host.cwd)]] : [];
  });
  const profile = host.env.OPENCLAW_PROFILE ? { OPENCLAW_PROFILE: host.env.OPENCLAW_PROFILE } : {};
  const env = { ...(isRecord(existing.env) ? existing.env : {}), ...Object.fromEntries(locations), ...profile };
  return {
    ...config.defaults,
    ...existing,
    // Full paths, since a host that was started from a desktop does not have the shell's PATH.
    command: process.execPath,
    args: [path.join(host.packageDir, "dist", "cli.cjs"), "mcp", ...(options.length > 0 ? options : earlierArgs)],
    ...(Object.keys(env).length > 0 ? { env } : {}),
  };
}
