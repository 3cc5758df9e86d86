// What is known of each agent host: where it keeps its files, and how it treats an MCP server.
import fs from "node:fs";
import path from "node:path";
import { resolveUserPath } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { AGENT_HOST_NAMES, type AgentHostName, type Scope } from "./names.js";

export interface AgentHostInfo {
  title: string;
  /** The program that starts it. */
  command: string;
  /** The name that it gives as an MCP client. */
  client: RegExp;
  /**
   * How its model learns of skills. `hook` means a session-start hook, for agent hosts that cut or drop a server's instructions.
   */
  skillsRoute: "instructions" | "hook";
  /** The size limits above which the agent host truncates a hook's text, and a tool's result, before its model sees them. */
  maxContextBytes?: number;
  maxResultBytes: number;
}

export const AGENT_HOSTS: Record<AgentHostName, AgentHostInfo> = {
  "claude-code": {
    title: "Claude Code",
    command: "claude",
    client: /^claude-code/i,
    skillsRoute: "hook",
    maxContextBytes: 9000,
    maxResultBytes: 30_000,
  },
  codex: {
    title: "Codex",
    command: "codex",
    client: /^codex/i,
    skillsRoute: "hook",
    maxContextBytes: 9000,
    maxResultBytes: 9000,
  },
  cursor: { title: "Cursor", command: "cursor-agent", client: /^cursor/i, skillsRoute: "instructions", maxResultBytes: 30_000 },
  gemini: { title: "Gemini CLI", command: "gemini", client: /^gemini-cli/i, skillsRoute: "instructions", maxResultBytes: 30_000 },
  openclaw: { title: "OpenClaw", command: "openclaw", client: /^openclaw/i, skillsRoute: "hook", maxResultBytes: 11_000 },
  opencode: { title: "OpenCode", command: "opencode", client: /^opencode/i, skillsRoute: "instructions", maxResultBytes: 30_000 },
};

export function agentHostOfClient(clientName: string | undefined): AgentHostName | undefined {
  return AGENT_HOST_NAMES.find((name) => AGENT_HOSTS[name].client.test(clientName ?? ""));
}

/** The files that `connect` edits at one scope. Several may be the same file. */
export interface ConfigFiles {
  servers: string;
  settings: string;
  hooks: string;
}

export interface AgentHostFiles {
  /** The folders that it writes to. Its settings are in the first. */
  stateDirs: string[];
  /** Its config files by scope, with the default scope first. */
  config: Partial<Record<Scope, ConfigFiles>>;
  /** Where it keeps logins and keys. */
  logins: string[];
  /** Further files and folders that decide whether its hooks run. */
  hookSwitches: string[];
}

const allIn = (file: string): ConfigFiles => ({ servers: file, settings: file, hooks: file });

/** An agent host's files, for the user and for the project in `projectDir`. */
export function agentHostFiles(
  { machine, locations }: Pick<Context, "machine" | "locations">,
  name: AgentHostName,
  projectDir: string = machine.cwd,
): AgentHostFiles {
  const home = name === "openclaw" ? locations.openclaw.stateDir : locations.agentHosts[name];
  const inHome = (file: string): string => path.join(home, file);
  const inProject = (file: string): string => path.join(projectDir, file);
  const named = (variable: string, otherwise: string): string =>
    resolveUserPath(machine.env[variable]?.trim() || otherwise, machine.homeDir, machine.cwd);
  switch (name) {
    case "claude-code":
      return {
        stateDirs: [home],
        config: {
          // The local, uncommitted settings file, since the hooks contain this machine's paths.
          project: { ...allIn(inProject(".claude/settings.local.json")), servers: inProject(".mcp.json") },
          user: { ...allIn(inHome("settings.json")), servers: path.join(named("CLAUDE_CONFIG_DIR", "~"), ".claude.json") },
        },
        logins: [inHome(".credentials.json")],
        hookSwitches: [inHome("plugins"), inHome("shell-snapshots"), inHome("session-env")],
      };
    case "codex":
      return {
        stateDirs: [home],
        config: { user: { ...allIn(inHome("config.toml")), hooks: inHome("hooks.json") } },
        logins: [inHome("auth.json"), inHome(".credentials.json")],
        hookSwitches: [inHome("plugins"), inHome(".env")],
      };
    case "cursor":
      return {
        stateDirs: [home],
        config: { user: allIn(inHome("mcp.json")), project: allIn(inProject(".cursor/mcp.json")) },
        logins: [],
        hookSwitches: [],
      };
    case "gemini":
      return {
        stateDirs: [home],
        config: { user: allIn(inHome("settings.json")), project: allIn(inProject(".gemini/settings.json")) },
        logins: ["oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", ".env"].map(inHome),
        hookSwitches: ["extensions", "trustedFolders.json", "trusted_hooks.json"].map(inHome),
      };
    case "openclaw":
      return {
        stateDirs: [home],
        config: { user: allIn(locations.openclaw.configFile) },
        logins: [locations.openclaw.configFile, ...["credentials", "identity", "state", ".env"].map(inHome)],
        hookSwitches: [inHome("extensions")],
      };
    case "opencode": {
      const dataDir = path.join(named("XDG_DATA_HOME", "~/.local/share"), "opencode");
      const otherDirs = [named("XDG_STATE_HOME", "~/.local/state"), named("XDG_CACHE_HOME", "~/.cache")];
      const configIn = (folder: string): ConfigFiles => {
        const commented = path.join(folder, "opencode.jsonc");
        return allIn(fs.existsSync(commented) ? commented : path.join(folder, "opencode.json"));
      };
      return {
        stateDirs: [home, dataDir, ...otherDirs.map((folder) => path.join(folder, "opencode"))],
        config: { user: configIn(home), project: configIn(projectDir) },
        logins: [path.join(dataDir, "auth.json"), path.join(dataDir, "mcp-auth.json")],
        hookSwitches: ["plugin", "plugins", "config.json"].map(inHome),
      };
    }
  }
}
