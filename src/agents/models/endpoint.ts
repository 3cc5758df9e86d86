import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { type ProviderRunner, resolveSecret } from "../../guard/secrets/resolve.js";

export type Provider = "openai" | "anthropic";

/** The flags that override the config. */
export interface ModelChoice {
  provider?: Provider | undefined;
  baseUrl?: string | undefined;
  model?: string | undefined;
}

export interface Endpoint {
  /** The wire format: `openai` is any compatible server. */
  provider: Provider;
  baseUrl: string;
  model: string;
  apiKey: string | undefined;
  maxOutputTokens: number | undefined;
  /** Request fields that this server rejects. More are added as it refuses them. */
  refusedFields: Set<string>;
}

const DEFAULT_URLS: Record<Provider, string> = { openai: "https://api.openai.com/v1", anthropic: "https://api.anthropic.com/v1" };
const KEY_VARIABLES: [host: RegExp, variable: string][] = [
  [/(^|\.)deepseek\.com$/, "DEEPSEEK_API_KEY"],
  [/^dashscope.*\.aliyuncs\.com$/, "DASHSCOPE_API_KEY"],
];
const HOW_TO_SET = [
  "Set one with `skillmoat config set model.baseUrl http://127.0.0.1:11434/v1` and `skillmoat config set model.name NAME`,",
  "or pass --base-url and --model. Its key goes in model.apiKey, OPENAI_API_KEY or ANTHROPIC_API_KEY.",
].join(" ");

const REFUSED_BY_HOST: [host: RegExp, fields: string[]][] = [
  [/(^|\.)(openai\.com|openai\.azure\.com)$/, ["max_tokens", "reasoning_content", "reasoning", "extra_content"]],
  [/(^|\.)(groq\.com|cerebras\.ai)$/, ["max_tokens", "reasoning_content", "extra_content"]],
  [/(^|\.)mistral\.ai$/, ["reasoning_content", "reasoning", "extra_content"]],
];
const OPENAI_REASONING_MODEL = /(^|\/)(o\d|gpt-([5-9]|\d\d\b(?!-turbo)))/i;

function checkedUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.password === "") return url;
  throw invalid(
    "invalid_model_url",
    "The model's base URL must start with http:// or https://, and hold no password.",
    HOW_TO_SET,
  );
}

export async function modelEndpoint(context: Context, choice: ModelChoice, runProvider: ProviderRunner): Promise<Endpoint> {
  const configured = context.config.model ?? {};
  const model = choice.model ?? configured.name;
  const named = choice.baseUrl ?? configured.baseUrl;
  if (model === undefined) throw invalid("no_model", "No model is configured.", HOW_TO_SET);
  // The configured key and format belong to the configured server, not to one that a flag names.
  const isElsewhere =
    named !== undefined && configured.baseUrl !== undefined && checkedUrl(named).origin !== checkedUrl(configured.baseUrl).origin;
  const own = isElsewhere ? {} : configured;
  const looksAnthropic = named === undefined ? model.startsWith("claude") : /anthropic/.test(named);
  const provider = choice.provider ?? own.provider ?? (looksAnthropic ? "anthropic" : "openai");
  const url = checkedUrl(named ?? DEFAULT_URLS[provider]);
  const base = url.href.replace(/\/+(chat\/completions|messages)?\/*$/, "");
  const needsVersion = provider === "anthropic" ? !base.endsWith("/v1") : url.pathname === "/";
  const variable = KEY_VARIABLES.find(([host]) => host.test(url.hostname))?.[1] ?? `${provider.toUpperCase()}_API_KEY`;
  const apiKey = own.apiKey === undefined ? context.env[variable] : await resolveSecret(context, own.apiKey, runProvider);
  return {
    provider,
    baseUrl: needsVersion ? `${base}/v1` : base,
    model,
    apiKey: apiKey || undefined,
    maxOutputTokens: configured.maxOutputTokens,
    refusedFields: knownRefusals(url.hostname, model),
  };
}

/** The fields that a server is documented to refuse, or to have replaced. */
export function knownRefusals(host: string, model: string): Set<string> {
  const fields = new Set(REFUSED_BY_HOST.find(([pattern]) => pattern.test(host))?.[1]);
  if (OPENAI_REASONING_MODEL.test(model)) fields.add("max_tokens");
  return fields;
}
