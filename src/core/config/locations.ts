import fs from "node:fs";
import path from "node:path";
import { resolveUserPath } from "../base/paths.js";
import type { Host } from "./host.js";

export interface OpenClawLocations {
  /** What `~` means in OpenClaw's config: `OPENCLAW_HOME`, else the home folder. */
  homeDir: string;
  stateDir: string;
  configFile: string;
  /** False where a variable or a profile moved the state, which also turns off `~/.agents/skills`. */
  isDefaultState: boolean;
}

/** The folder in which each other agent host keeps its user's settings. */
export type AgentHostDirs = Record<"claude-code" | "codex" | "cursor" | "gemini" | "opencode", string>;

export interface Locations {
  stateDir: string;
  configFile: string;
  databaseFile: string;
  trustFile: string;
  /** Says where the running gateway listens. */
  gatewayFile: string;
  managedSkillsDir: string;
  bundledSkillsDir: string;
  /** Only what can be rebuilt. */
  cacheDir: string;
  openclaw: OpenClawLocations;
  agentHosts: AgentHostDirs;
}

export function findLocations(host: Host): Locations {
  const stateDir = pathFromEnv(host, "SKILLMOAT_HOME", host.homeDir) ?? path.join(host.homeDir, ".skillmoat");
  return {
    stateDir,
    configFile: path.join(stateDir, "config.json5"),
    databaseFile: path.join(stateDir, "skillmoat.db"),
    trustFile: path.join(stateDir, "trust.json"),
    gatewayFile: path.join(stateDir, "gateway.json"),
    managedSkillsDir: path.join(stateDir, "skills"),
    bundledSkillsDir: path.join(host.packageDir, "skills"),
    cacheDir: path.join(stateDir, "cache"),
    openclaw: findOpenClaw(host),
    agentHosts: findAgentHosts(host),
  };
}

function findAgentHosts(host: Host): AgentHostDirs {
  const { homeDir } = host;
  const named = (variable: string): string | undefined => pathFromEnv(host, variable, homeDir);
  return {
    "claude-code": named("CLAUDE_CONFIG_DIR") ?? path.join(homeDir, ".claude"),
    codex: named("CODEX_HOME") ?? path.join(homeDir, ".codex"),
    cursor: path.join(homeDir, ".cursor"),
    gemini: path.join(named("GEMINI_CLI_HOME") ?? homeDir, ".gemini"),
    opencode: path.join(named("XDG_CONFIG_HOME") ?? path.join(homeDir, ".config"), "opencode"),
  };
}

function pathFromEnv(host: Host, name: string, homeDir: string): string | undefined {
  const value = host.env[name]?.trim();
  return value ? resolveUserPath(value, homeDir, host.cwd) : undefined;
}

function firstExisting(preferred: string, legacy: string): string {
  return fs.existsSync(preferred) || !fs.existsSync(legacy) ? preferred : legacy;
}

function findOpenClaw(host: Host): OpenClawLocations {
  const homeDir = pathFromEnv(host, "OPENCLAW_HOME", host.homeDir) ?? host.homeDir;
  const defaultState = firstExisting(path.join(homeDir, ".openclaw"), path.join(homeDir, ".clawdbot"));
  const profile = host.env.OPENCLAW_PROFILE?.trim();
  const profileState = profile && profile.toLowerCase() !== "default" ? path.join(homeDir, `.openclaw-${profile}`) : undefined;
  const stateDir = pathFromEnv(host, "OPENCLAW_STATE_DIR", homeDir) ?? profileState ?? defaultState;
  const configFile =
    pathFromEnv(host, "OPENCLAW_CONFIG_PATH", homeDir) ??
    firstExisting(path.join(stateDir, "openclaw.json"), path.join(stateDir, "clawdbot.json"));
  return { homeDir, stateDir, configFile, isDefaultState: stateDir === defaultState };
}
