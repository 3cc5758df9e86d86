import fs from "node:fs";
import path from "node:path";
import { resolveUserPath } from "../base/paths.js";
import type { Machine } from "./machine.js";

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
  /** Holds only files that can be rebuilt. */
  cacheDir: string;
  openclaw: OpenClawLocations;
  agentHosts: AgentHostDirs;
}

export function findLocations(machine: Machine): Locations {
  const stateDir = pathFromEnv(machine, "SKILLMOAT_HOME", machine.homeDir) ?? path.join(machine.homeDir, ".skillmoat");
  return {
    stateDir,
    configFile: path.join(stateDir, "config.json5"),
    databaseFile: path.join(stateDir, "skillmoat.db"),
    trustFile: path.join(stateDir, "trust.json"),
    gatewayFile: path.join(stateDir, "gateway.json"),
    managedSkillsDir: path.join(stateDir, "skills"),
    bundledSkillsDir: path.join(machine.packageDir, "skills"),
    cacheDir: path.join(stateDir, "cache"),
    openclaw: findOpenClaw(machine),
    agentHosts: findAgentHosts(machine),
  };
}

function findAgentHosts(machine: Machine): AgentHostDirs {
  const { homeDir } = machine;
  const named = (variable: string): string | undefined => pathFromEnv(machine, variable, homeDir);
  return {
    "claude-code": named("CLAUDE_CONFIG_DIR") ?? path.join(homeDir, ".claude"),
    codex: named("CODEX_HOME") ?? path.join(homeDir, ".codex"),
    cursor: path.join(homeDir, ".cursor"),
    gemini: path.join(named("GEMINI_CLI_HOME") ?? homeDir, ".gemini"),
    opencode: path.join(named("XDG_CONFIG_HOME") ?? path.join(homeDir, ".config"), "opencode"),
  };
}

function pathFromEnv(machine: Machine, name: string, homeDir: string): string | undefined {
  const value = machine.env[name]?.trim();
  return value ? resolveUserPath(value, homeDir, machine.cwd) : undefined;
}

function firstExisting(preferred: string, legacy: string): string {
  return fs.existsSync(preferred) || !fs.existsSync(legacy) ? preferred : legacy;
}

function findOpenClaw(machine: Machine): OpenClawLocations {
  const homeDir = pathFromEnv(machine, "OPENCLAW_HOME", machine.homeDir) ?? machine.homeDir;
  const defaultState = firstExisting(path.join(homeDir, ".openclaw"), path.join(homeDir, ".clawdbot"));
  const profile = machine.env.OPENCLAW_PROFILE?.trim();
  const profileState = profile && profile.toLowerCase() !== "default" ? path.join(homeDir, `.openclaw-${profile}`) : undefined;
  const stateDir = pathFromEnv(machine, "OPENCLAW_STATE_DIR", homeDir) ?? profileState ?? defaultState;
  const configFile =
    pathFromEnv(machine, "OPENCLAW_CONFIG_PATH", homeDir) ??
    firstExisting(path.join(stateDir, "openclaw.json"), path.join(stateDir, "clawdbot.json"));
  return { homeDir, stateDir, configFile, isDefaultState: stateDir === defaultState };
}
