import path from "node:path";
import type { Env } from "../base/find-program.js";
import { resolveUserPath, statOf } from "../base/paths.js";
import { readTextIfPresent } from "../base/read-file.js";
import { mergeDeep, ownValue } from "../base/records.js";
import { MAX_CONFIG_BYTES, type ReadSource, readConfigFile } from "./config-file.js";
import { formatKeyPath, valueAt } from "./key-path.js";
import { type ConfigWarning, readKnownKeys } from "./known-keys.js";
import type { Locations } from "./locations.js";
import type { Machine } from "./machine.js";
import type { AgentConfig, Config } from "./schema.js";
import { parseTrustedFolders, trustedFolderAround } from "./trust.js";
import { configVariables, substituteVariables } from "./variables.js";

export interface Settings {
  /** Our file merged over OpenClaw's. `agents.list` is folded into `agents.entries`, with lower-case ids. */
  config: Config;
  /** Each file alone, for the few keys whose meaning depends on where they were set. */
  own: Config;
  inherited: Config;
  /** Both files merged with every key, ours or not, as `requires.config` and `config get` see them. */
  document: Record<string, unknown>;
  /** In order of precedence: the process's variables, `.env` files, and the config's `env` block. */
  env: Env;
  /** The folder at or above the current one that the user trusted, if any. */
  trustedFolder: string | undefined;
  warnings: ConfigWarning[];
  /** Every file that was looked for, with the text that it had. */
  sources: ReadonlyMap<string, string | undefined>;
}

/** A project's `.env` must not redirect skillmoat or swap the model's credentials. */
const NOT_FROM_PROJECT = /^(OPENCLAW|SKILLMOAT|CLAWD?HUB|OPENAI|ANTHROPIC|DEEPSEEK|DASHSCOPE)_/i;

function readSourceText(file: string): string | undefined {
  const stats = statOf(file);
  // `.env` is also a common name for a Python environment's folder.
  return stats === undefined || (stats.isDirectory() && file.endsWith(".env"))
    ? undefined
    : readTextIfPresent(file, MAX_CONFIG_BYTES);
}

/** Reads both config files. `draft` stands in for our own file, to check an edit before it is saved. */
export async function loadSettings(machine: Machine, locations: Locations, draft?: string): Promise<Settings> {
  const sources = new Map<string, string | undefined>(draft === undefined ? [] : [[locations.configFile, draft]]);
  const read: ReadSource = (file) => {
    if (!sources.has(file)) sources.set(file, readSourceText(file));
    return sources.get(file);
  };
  const includeRoots = (machine.env.OPENCLAW_INCLUDE_ROOTS ?? "")
    .split(path.delimiter)
    .filter(Boolean)
    .map((root) => resolveUserPath(root, machine.homeDir, machine.cwd));
  const inheritedText = readConfigFile(locations.openclaw.configFile, read, includeRoots);
  const ownText = readConfigFile(locations.configFile, read, includeRoots);
  const trustedFolder = trustedFolderAround(machine.cwd, parseTrustedFolders(read(locations.trustFile), locations.trustFile));

  const projectVariables = trustedFolder === undefined ? {} : await readDotEnv(machine.cwd, read);
  const outerEnv: Env = {
    ...(await readDotEnv(locations.openclaw.stateDir, read)),
    ...(await readDotEnv(locations.stateDir, read)),
    ...Object.fromEntries(Object.entries(projectVariables).filter(([name]) => !NOT_FROM_PROJECT.test(name))),
    ...machine.env,
  };
  const declared = { ...configVariables(inheritedText), ...configVariables(ownText) };
  const env: Env = { ...resolvedVariables(declared, outerEnv), ...outerEnv };

  const warnings: ConfigWarning[] = [];
  function interpret(written: Record<string, unknown>, file: string, homeDir: string): [Record<string, unknown>, Config] {
    const unset: [name: string, steps: string[]][] = [];
    const document = substituteVariables(written, env, (...found) => unset.push(found)) as Record<string, unknown>;
    const resolvePath = (text: string): string => resolveUserPath(text, homeDir, path.dirname(file));
    const config = readKnownKeys(document, { file, isOwn: written === ownText, resolvePath }, warnings);
    for (const [name, steps] of unset.filter(([, keySteps]) => valueAt(config, keySteps) !== undefined)) {
      const key = formatKeyPath(steps);
      warnings.push({ file, key, message: `${key} uses \${${name}}, which is not set. Set it, or put it in a .env file.` });
    }
    return [document, config];
  }
  const [inheritedDocument, inheritedConfig] = interpret(
    inheritedText,
    locations.openclaw.configFile,
    locations.openclaw.homeDir,
  );
  const [ownDocument, ownConfig] = interpret(ownText, locations.configFile, machine.homeDir);
  // Like any list, our `agents.list` replaces OpenClaw's.
  if (ownConfig.agents?.list) delete inheritedConfig.agents?.list;
  const inherited = withAgentsMerged(inheritedConfig);
  const own = withAgentsMerged(ownConfig);
  const document = mergeDeep(inheritedDocument, ownDocument);
  return { config: mergeDeep(inherited, own), own, inherited, document, env, trustedFolder, warnings, sources };
}

/** Whether loading again would give the same settings. The files' contents are compared, so no edit is missed. */
export function areCurrent(settings: Settings): boolean {
  return [...settings.sources].every(([file, text]) => readSourceText(file) === text);
}

async function readDotEnv(folder: string, read: ReadSource): Promise<Record<string, string>> {
  const text = read(path.join(folder, ".env"));
  return text === undefined ? {} : (await import("dotenv")).parse(text);
}

/** Substitutes `${VAR}` in the config's variables. A variable that refers to an unset one is itself left unset. */
function resolvedVariables(declared: Record<string, string>, env: Env): Env {
  const unresolved = new Set<string | undefined>();
  const filled = substituteVariables(declared, env, (_name, [key]) => unresolved.add(key)) as Record<string, string>;
  return Object.fromEntries(Object.entries(filled).filter(([name]) => !unresolved.has(name)));
}

/**
 * Merges `agents.list` and `agents.entries`. Both count, so that adding `entries` for one agent can't lift the limits that `list`
 * puts on another.
 */
function withAgentsMerged(config: Config): Config {
  if (config.agents === undefined) return config;
  const { list = [], entries = {}, ...rest } = config.agents;
  const roster: Record<string, AgentConfig> = {};
  for (const [written, agent] of [...list.map((listed) => [listed.id, listed] as const), ...Object.entries(entries)]) {
    const id = written.trim().toLowerCase();
    roster[id] = mergeDeep<AgentConfig>(ownValue(roster, id) ?? {}, agent);
  }
  return { ...config, agents: { ...rest, entries: roster } };
}

/** The settings of a machine with no config. */
export function emptySettings({ env }: Machine): Settings {
  return { config: {}, own: {}, inherited: {}, document: {}, env, trustedFolder: undefined, warnings: [], sources: new Map() };
}
