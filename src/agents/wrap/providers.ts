// Which servers an agent host calls for its model, and with which keys. Only the user's own settings count: a project's could
// send the key anywhere.

import type { Env } from "../../core/base/find-program.js";
import { isRecord } from "../../core/base/records.js";
import { mapAt, valueAt } from "../../core/config/key-path.js";
import type { AgentHostName } from "../hosts/names.js";

export interface Provider {
  url: string;
  /** The variables that may hold its key. */
  variables: string[];
  /** Keys that are written out in the settings. */
  keys: string[];
  /** Whether its host is admitted even without a key. */
  isInUse: boolean;
}

const WELL_KNOWN = {
  anthropic: [
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
  ],
  openai: ["https://api.openai.com", "OPENAI_BASE_URL", "OPENAI_API_KEY", "CODEX_API_KEY"],
  google: ["https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
  openrouter: ["https://openrouter.ai", "", "OPENROUTER_API_KEY"],
  deepseek: ["https://api.deepseek.com", "", "DEEPSEEK_API_KEY"],
} satisfies Record<string, [url: string, urlVariable: string, ...keyVariables: string[]]>;

const texts = (...values: unknown[]): string[] =>
  values.filter((value): value is string => typeof value === "string" && value !== "");

function wellKnown(name: keyof typeof WELL_KNOWN, env: Env, keys: string[], url?: unknown): Provider {
  const [usual, urlVariable, ...variables] = WELL_KNOWN[name];
  return { url: texts(url, env[urlVariable])[0] ?? usual, variables, keys, isInUse: true };
}

/** A setting holds a key, or names its variable as `${NAME}`, `{env:NAME}` or a reference. */
function configured(url: string, setting: unknown): Provider {
  const written = isRecord(setting) && setting.source === "env" ? `\${${setting.id}}` : setting;
  const variable = /^(?:\$\{?|\{env:)(\w+)\}?$/.exec(String(written))?.[1];
  return { url, variables: texts(variable), keys: variable === undefined ? texts(written) : [], isInUse: true };
}

function entriesAt(settings: readonly unknown[], ...steps: string[]): [string, unknown][] {
  return settings.flatMap((document) => Object.entries(mapAt(document, steps)));
}

/** For an agent host that calls whichever vendors it has keys for. */
function vendorProviders(env: Env, own: [id: string, url: unknown, key: unknown][]): Provider[] {
  const names = Object.keys(WELL_KNOWN) as (keyof typeof WELL_KNOWN)[];
  const urlOf = (id: string): string | undefined => {
    const given = texts(...own.flatMap(([other, url]) => (other === id ? [url] : [])))[0];
    const name = names.find((each) => each === id);
    return name === undefined ? given : wellKnown(name, env, [], given).url;
  };
  const usual = names.map((name) => ({ ...wellKnown(name, env, [], urlOf(name)), isInUse: false }));
  return [...usual, ...own.flatMap(([id, , key]) => texts(urlOf(id)).map((url) => configured(url, key)))];
}

/** The keys in Claude Code's settings. Many guides tell people to set `apiKeyHelper` to `echo KEY`, so that is read too. */
function claudeKeys(document: unknown): string[] {
  const echoed = /^echo\s+(?:-n\s+)?['"]?([^\s'"$`]+)['"]?\s*$/.exec(String(valueAt(document, ["apiKeyHelper"])))?.[1];
  return texts(valueAt(document, ["primaryApiKey"]), echoed);
}

function codexProviders(env: Env, settings: readonly unknown[]): Provider[] {
  const find = (key: string): string[] => texts(...settings.map((document) => valueAt(document, [key])));
  const openai = wellKnown("openai", env, find("OPENAI_API_KEY"), find("openai_base_url")[0]);
  const own = entriesAt(settings, "model_providers").flatMap(([, provider]): Provider[] => {
    const field = (key: string): unknown => valueAt(provider, [key]);
    const headerVariables = entriesAt([provider], "env_http_headers").map(([, variable]) => variable);
    // Such a provider uses OpenAI's login.
    const borrowed = field("requires_openai_auth") === true ? openai : { variables: [], keys: [] };
    const variables = [...texts(field("env_key"), ...headerVariables), ...borrowed.variables];
    const keys = [...texts(field("experimental_bearer_token")), ...borrowed.keys];
    return texts(field("base_url")).map((url) => ({ url, variables, keys, isInUse: true }));
  });
  return [{ ...openai, isInUse: (find("model_provider")[0] ?? "openai") === "openai" }, ...own];
}

/** `env` is as the agent host will see it, including the variables that its own settings add. */
export function providersOf(name: AgentHostName, env: Env, settings: readonly unknown[]): Provider[] {
  switch (name) {
    case "claude-code":
      return [wellKnown("anthropic", env, settings.flatMap(claudeKeys))];
    case "codex":
      return codexProviders(env, settings);
    case "cursor":
      return [{ url: "https://api2.cursor.sh", variables: ["CURSOR_API_KEY"], keys: [], isInUse: true }];
    case "gemini":
      return [wellKnown("google", env, [])];
    case "openclaw": {
      const own = entriesAt(settings, "models", "providers");
      return vendorProviders(
        env,
        own.map(([id, provider]) => [id, valueAt(provider, ["baseUrl"]), valueAt(provider, ["apiKey"])]),
      );
    }
    case "opencode": {
      const logins = entriesAt(settings).filter(([, login]) => valueAt(login, ["type"]) === "api");
      return vendorProviders(env, [
        ...entriesAt(settings, "provider").map(([id, provider]): [string, unknown, unknown] => [
          id,
          valueAt(provider, ["options", "baseURL"]),
          valueAt(provider, ["options", "apiKey"]),
        ]),
        ...logins.map(([id, login]): [string, unknown, unknown] => [id, undefined, valueAt(login, ["key"])]),
      ]);
    }
  }
}
