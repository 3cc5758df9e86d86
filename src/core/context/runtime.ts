import fs from "node:fs";
import path from "node:path";
import { invalid, messageOf } from "../base/errors.js";
import { msg } from "../base/message.js";
import { resolveUserPath, statOf } from "../base/paths.js";
import type { Principal } from "../base/principal.js";
import { ownValue } from "../base/records.js";
import { closestName } from "../base/suggest.js";
import { findLocations, type Locations } from "../config/locations.js";
import type { Machine } from "../config/machine.js";
import type { AgentConfig } from "../config/schema.js";
import { areCurrent, loadSettings, type Settings } from "../config/settings.js";
import { Store } from "../store/store.js";
import type { Context, Hooks, Interaction } from "./context.js";

/** What a front door knows about a caller. */
export interface Caller {
  principal: Principal;
  /** Ignored for an agent, whose principal fixes it. */
  agent?: string | undefined;
  session?: string | undefined;
  workspace?: string | undefined;
  /** Where relative paths start; null refuses them. Default: this process's folder for the operator, else the workspace. */
  baseDir?: string | null | undefined;
  interaction: Interaction;
  signal?: AbortSignal | undefined;
}

export interface RuntimeOptions {
  /** For servers: a broken config edit is reported here, once, and the last good settings stay in force. */
  onBrokenConfig?(message: string): void;
  onMendedConfig?(): void;
  hooks?: Hooks | undefined;
}

const MAX_SESSION_KEY_LENGTH = 512;

/** What outlives one call: the database, the settings and the caches. */
export class Runtime {
  readonly machine: Machine;
  readonly locations: Locations;
  readonly #options: RuntimeOptions;
  readonly #shared = new Map<string, unknown>();
  #store: Store | undefined;
  #settings: Settings | undefined;
  #reportedFault: string | undefined;

  constructor(machine: Machine, options: RuntimeOptions = {}) {
    this.machine = machine;
    this.locations = findLocations(machine);
    this.#options = options;
  }

  get store(): Store {
    this.#store ??= new Store(this.locations.databaseFile);
    return this.#store;
  }

  /** The settings as the files have them now. */
  async settings(): Promise<Settings> {
    try {
      if (this.#settings === undefined || !areCurrent(this.#settings))
        this.#settings = await loadSettings(this.machine, this.locations);
      if (this.#reportedFault !== undefined) this.#options.onMendedConfig?.();
      this.#reportedFault = undefined;
    } catch (error) {
      if (this.#settings === undefined || this.#options.onBrokenConfig === undefined) throw error;
      if (this.#reportedFault !== messageOf(error)) this.#options.onBrokenConfig(messageOf(error));
      this.#reportedFault = messageOf(error);
    }
    return this.#settings;
  }

  /** A context for one call. Build a new one for each, so that a config change holds from that moment. */
  async context(caller: Caller, given?: Settings): Promise<Context> {
    const settings = given ?? (await this.settings());
    const agentId = checkedAgentId(caller.principal.kind === "agent" ? caller.principal.agentId : (caller.agent ?? "main"));
    const agent = ownValue(settings.config.agents?.entries, agentId) ?? {};
    const mainKey = settings.config.session?.scope === "global" ? "global" : `agent:${agentId}:main`;
    const sessionKey = caller.session === undefined || caller.session === "main" ? mainKey : checkedSessionKey(caller.session);
    const workspaceDir = this.#workspaceDir(caller.workspace, settings, agent);
    const isInProject = caller.workspace === undefined && settings.trustedFolder !== undefined;
    const { baseDir = caller.principal.kind === "operator" ? this.machine.cwd : workspaceDir } = caller;
    const runtime = this;
    return {
      principal: caller.principal,
      machine: this.machine,
      locations: this.locations,
      settings,
      config: settings.config,
      env: settings.env,
      agentId,
      agent,
      sessionKey,
      isMainSession: sessionKey === mainKey,
      workspaceDir,
      agentWorkspaceDir: isInProject ? this.#agentWorkspaceDir(settings, agent) : undefined,
      callerDir: baseDir ?? undefined,
      interaction: caller.interaction,
      signal: caller.signal,
      hooks: this.#options.hooks,
      get store(): Store {
        return runtime.store;
      },
      shared: <T>(key: string, create: () => T): T => {
        if (!this.#shared.has(key)) this.#shared.set(key, create());
        return this.#shared.get(key) as T;
      },
    };
  }

  async close(): Promise<void> {
    for (const resource of this.#shared.values()) await (resource as { close?(): unknown } | undefined)?.close?.();
    this.#shared.clear();
    this.#store?.close();
    this.#store = undefined;
  }

  #workspaceDir(named: string | undefined, settings: Settings, agent: AgentConfig): string {
    const { homeDir, cwd } = this.machine;
    if (named !== undefined) {
      const folder = resolveUserPath(named, homeDir, cwd);
      if (statOf(folder)?.isDirectory()) return folder;
      throw invalid("workspace_not_found", msg`The workspace ${folder} is not a folder.`, "Create it, or name another one.");
    }
    return settings.trustedFolder ?? this.#agentWorkspaceDir(settings, agent);
  }

  #agentWorkspaceDir(settings: Settings, agent: AgentConfig): string {
    const { cwd, env } = this.machine;
    const configured = agent.workspace ?? settings.config.agents?.defaults?.workspace;
    if (configured !== undefined) return configured;
    if (env.OPENCLAW_WORKSPACE_DIR) return path.resolve(cwd, env.OPENCLAW_WORKSPACE_DIR);
    const inherited = path.join(this.locations.openclaw.stateDir, "workspace");
    return fs.existsSync(inherited) ? inherited : path.join(this.locations.stateDir, "workspace");
  }
}

function checkedAgentId(written: string): string {
  const id = written.trim().toLowerCase();
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(id)) return id;
  throw invalid("invalid_agent", msg`"${written.slice(0, 80)}" is not an agent id.`, "Use up to 64 letters, digits, - and _.");
}

function checkedSessionKey(key: string): string {
  if (key !== "" && key.length <= MAX_SESSION_KEY_LENGTH && !/\p{Cc}/u.test(key)) return key;
  const message = msg`A session key has 1 to ${MAX_SESSION_KEY_LENGTH} characters, none of them a control character.`;
  throw invalid("invalid_session", message, "Use a key such as agent:main:cron:nightly.");
}

/** Warnings that a front door shows once: the config's, and one for an agent id that looks like a typo. */
export function contextWarnings({ settings, config, agentId }: Context): string[] {
  const warnings = settings.warnings.map(({ file, message }) => `warning: ${file}: ${message}`);
  const known = ["main", ...Object.keys(config.agents?.entries ?? {})];
  const meant = known.includes(agentId) ? undefined : closestName(agentId, known);
  if (meant !== undefined)
    warnings.push(`warning: No agent "${agentId}" is configured, so it gets the defaults. Did you mean "${meant}"?`);
  return warnings;
}
