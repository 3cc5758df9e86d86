import path from "node:path";
import * as v from "valibot";
import { failure, invalid, refusal, type SkillmoatError } from "../../core/base/errors.js";
import { type HttpRequest, type HttpResponse, httpRequest, jsonOf, parseHttpUrl, retryDelayMs } from "../../core/base/http.js";
import { parseJson5 } from "../../core/base/json5.js";
import { msg } from "../../core/base/message.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";

/** One registry that speaks ClawHub's protocol. */
export interface Registry {
  /** With no slash at the end. */
  url: string;
  token?: string | undefined;
  onRetry?: HttpRequest["onRetry"];
  signal?: AbortSignal | undefined;
}

export type Query = Record<string, string | number | undefined>;

export const PUBLIC_REGISTRY = "https://clawhub.ai";
const MAX_JSON_BYTES = 16 * 1024 * 1024;
const MAX_LOGIN_BYTES = 64 * 1024;

const normalUrl = (text: string): string => parseHttpUrl(text.trim()).href.replace(/\/+$/, "");

/** ClawHub's client ignores XDG_CONFIG_HOME on macOS, and reads APPDATA only on Windows. */
function loginFolder({ env, machine }: Context): string {
  if (machine.platform === "darwin") return path.join(machine.homeDir, "Library/Application Support");
  if (env.XDG_CONFIG_HOME) return env.XDG_CONFIG_HOME;
  return machine.platform === "win32" && env.APPDATA ? env.APPDATA : path.join(machine.homeDir, ".config");
}

/** The token that `clawhub login` saved, if it is for this registry. */
function savedToken(context: Context, url: string): string | undefined {
  const file = context.env.CLAWHUB_CONFIG_PATH || path.join(loginFolder(context), "clawhub/config.json");
  const text = readTextIfPresent(file, MAX_LOGIN_BYTES);
  const parsed = text === undefined ? undefined : parseJson5(text);
  const login = parsed && "value" in parsed && isRecord(parsed.value) ? parsed.value : {};
  return typeof login.token === "string" && String(login.registry).replace(/\/+$/, "") === url ? login.token : undefined;
}

/**
 * The registry that the user chose, or the one that a lockfile `recorded`.
 * A lockfile may come from anyone, so the token in the environment goes only to the user's own choice.
 */
export function openRegistry(
  context: Context,
  { flag, recorded }: { flag?: string | undefined; recorded?: string | undefined } = {},
): Registry {
  const { env, config, interaction, signal } = context;
  const chosen = normalUrl(flag || env.CLAWHUB_REGISTRY || config.skills?.registry || PUBLIC_REGISTRY);
  const url = flag || recorded === undefined ? chosen : normalUrl(recorded);
  const token = (url === chosen ? env.CLAWHUB_TOKEN?.trim() : undefined) || savedToken(context, url);
  return {
    url,
    token,
    signal,
    onRetry: (reason, waitMs) => interaction.notice(`${reason}; trying again in ${waitMs / 1000} s.`),
  };
}

export function authorization({ token }: Registry): Record<string, string> {
  return token ? { authorization: `Bearer ${token}` } : {};
}

export function requestRegistry(
  registry: Registry,
  route: string,
  query: Query = {},
  maxBytes = MAX_JSON_BYTES,
): Promise<HttpResponse> {
  const url = new URL(`${registry.url}/api/v1${route}`);
  for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
  return httpRequest({ url, headers: authorization(registry), maxBytes, onRetry: registry.onRetry, signal: registry.signal });
}

/** The registry's own explanation of a refusal, as a sentence to append, or nothing. */
export function registryExplanation(response: HttpResponse): string {
  const json = jsonOf(response);
  const message = isRecord(json) && typeof json.message === "string" ? json.message : response.body.toString("utf8", 0, 1200);
  const words = message.trim().slice(0, 300);
  return words === "" || words.startsWith("<") ? "" : ` It says: ${words}`;
}

export function isWebPage({ headers, body }: HttpResponse): boolean {
  return /html/i.test(headers.get("content-type") ?? "") || body.toString("utf8", 0, 1200).trimStart().startsWith("<");
}

const ABOUT_A_SKILL = /malware|malicious|moderat|hidden|quarantin|scan|\bskill\b|@\d/i;

/**
 * Detects a refusal by a filter or proxy on the way, which says nothing about the skill. A registry's own refusal is never a web
 * page.
 */
function interceptionError(registry: Registry, response: HttpResponse): SkillmoatError | undefined {
  const { status, headers, body } = response;
  const start = body.toString("utf8", 0, 1200);
  const isFromRegistry = !isWebPage(response) && (status !== 403 || headers.has("ratelimit-limit") || ABOUT_A_SKILL.test(start));
  if (isFromRegistry || ![401, 403, 407, 410, 423, 451].includes(status)) return undefined;
  return failure(
    "registry_intercepted",
    msg`Something on the way to ${registry.url} answered ${status}, such as a proxy or a web filter. That is no verdict on the skill.`,
    "Open the address in a browser to see why, or ask whoever runs your network.",
  );
}

/** What an answer other than 200 means for the user. `subject` is what was asked for. */
export function registryFault(registry: Registry, response: HttpResponse, subject: string): SkillmoatError {
  const intercepted = interceptionError(registry, response);
  if (intercepted !== undefined) return intercepted;
  const json = jsonOf(response);
  const body = isRecord(json) ? json : {};
  const said = registryExplanation(response);
  const login = "Set CLAWHUB_TOKEN, or sign in with `clawhub login`";
  switch (response.status) {
    case 401:
      return refusal("registry_login", msg`${registry.url} wants a valid token.`, msg`${login}.`);
    case 403:
      return refusal(
        "registry_blocked",
        msg`The registry has blocked ${subject}.${said}`,
        "Don't install it. If it is installed, uninstall it.",
      );
    case 404:
      return failure(
        "skill_not_found",
        msg`${registry.url} knows nothing of ${subject}.`,
        "Look for it with `skillmoat skills search`. A folder is written ./NAME.",
      );
    case 409: {
      if (typeof body.reason === "string")
        return failure("skill_unavailable", msg`${subject} has nothing to install.${said}`, "Ask its publisher.");
      const refs = (Array.isArray(body.matches) ? body.matches : [])
        .filter(isRecord)
        .map((match) => `@${match.ownerHandle}/${match.slug}`);
      return invalid(
        "ambiguous_skill",
        msg`Several publishers have a skill named ${subject}.`,
        msg`Name one: ${refs.join(", ") || "@OWNER/SLUG"}.`,
      );
    }
    case 410:
      return failure(
        "skill_removed",
        msg`${subject} was removed from the registry.${said}`,
        "Choose another version or another skill.",
      );
    case 423:
      return refusal(
        "scan_pending",
        msg`The registry's scan of ${subject} is still pending.${said}`,
        "Try again in a few minutes.",
      );
    case 429: {
      const seconds = Math.ceil((retryDelayMs(response.headers) ?? 60_000) / 1000);
      return failure(
        "rate_limited",
        msg`The registry's rate limit is spent; it resets in ${seconds} s.`,
        msg`Try again then. ${login}, for a higher limit.`,
      );
    }
    default:
      return failure("registry_error", msg`${registry.url} answered ${response.status}.${said}`, "Try again later.");
  }
}

export function parseAnswer<Schema extends v.GenericSchema>(
  registry: Registry,
  response: HttpResponse,
  subject: string,
  schema: Schema,
): v.InferOutput<Schema> {
  if (response.status !== 200) throw registryFault(registry, response, subject);
  const parsed = v.safeParse(schema, jsonOf(response));
  if (parsed.success) return parsed.output;
  throw failure(
    "registry_error",
    msg`${registry.url} did not answer as a ClawHub registry does.`,
    "Check the registry's address.",
  );
}
