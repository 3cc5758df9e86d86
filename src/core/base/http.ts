import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf, failure, invalid, messageOf, SkillmoatError } from "./errors.js";
import { proxiedFetch } from "./outbound-proxy.js";
import { readStream } from "./read-stream.js";

export interface HttpRequest {
  url: string | URL;
  method?: string;
  /** Sent only to the origin of `url`, and dropped on a redirect to another origin. */
  headers?: Record<string, string>;
  body?: string | Uint8Array | FormData;
  /** The size limit of the response body, after decompression. */
  maxBytes: number;
  /** How long the server may stay silent. Default: 30 s. A whole attempt may take twenty times that. */
  timeoutMs?: number;
  /** Further attempts after a 429, a 5xx or a lost connection. Default: 3 for a GET, else 0. */
  retries?: number;
  /** A `Retry-After` longer than this is not waited for: the answer is returned as it is. Default: 60 s. */
  maxWaitMs?: number;
  onRetry?: ((reason: string, waitMs: number) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export interface HttpResponse {
  status: number;
  headers: Headers;
  body: Buffer;
}

const RETRIED = new Set([429, 500, 502, 503, 504]);
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MAX_REDIRECTS = 5;
const FIRST_BACKOFF_MS = 250;

/** How long a server asks its client to wait, from `Retry-After` (seconds or a date) or the rate-limit headers. */
export function retryDelayMs(headers: Headers, now = Date.now()): number | undefined {
  const after = (headers.get("retry-after") ?? headers.get("ratelimit-reset"))?.trim();
  const epoch = headers.get("x-ratelimit-reset");
  let delay = Number.NaN;
  if (after) delay = /^\d+(\.\d+)?$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now;
  else if (epoch) delay = Number(epoch) * 1000 - now;
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
}

export function parseHttpUrl(text: string | URL, base?: URL): URL {
  const url = URL.canParse(String(text), base?.href) ? new URL(text, base) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol) || url.username !== "" || url.password !== "") {
    const shown = String(text).replace(/\/\/[^/]*@/, "//");
    throw invalid(
      "invalid_url",
      `"${shown}" is not a plain http or https address.`,
      "Give one such as https://host/path, with no password in it.",
    );
  }
  return url;
}

async function readBody(response: Response, url: URL, maxBytes: number, onProgress: () => void): Promise<Buffer> {
  const body = await readStream(response.body ?? [], maxBytes, onProgress);
  if (body !== undefined) return body;
  throw failure("response_too_large", `${url.host} sent more than the limit of ${maxBytes} bytes.`, "Check the address.");
}

async function attempt(request: HttpRequest, first: URL): Promise<HttpResponse> {
  const timeoutMs = request.timeoutMs ?? 30_000;
  const controller = new AbortController();
  const giveUp = (): void => controller.abort(new Error("timed out"));
  const silence = setTimeout(giveUp, timeoutMs);
  const deadline = setTimeout(giveUp, timeoutMs * 20);
  const signal = request.signal ? AbortSignal.any([controller.signal, request.signal]) : controller.signal;
  try {
    let url = first;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const callerHeaders = url.origin === first.origin ? request.headers : {};
      const headers = { "user-agent": "skillmoat", ...callerHeaders };
      const response = await proxiedFetch(url, {
        method: request.method ?? "GET",
        headers,
        body: request.body as RequestInit["body"],
        redirect: "manual",
        signal,
      });
      const location = REDIRECTS.has(response.status) && request.body === undefined ? response.headers.get("location") : null;
      if (location === null) {
        const body = await readBody(response, url, request.maxBytes, () => silence.refresh());
        return { status: response.status, headers: response.headers, body };
      }
      await response.body?.cancel();
      const next = parseHttpUrl(location, url);
      if (url.protocol === "https:" && next.protocol === "http:") {
        throw failure("insecure_redirect", `${url.host} redirected from https to http.`, "Use an address that stays on https.");
      }
      url = next;
    }
    throw failure("too_many_redirects", `${first.host} redirected more than ${MAX_REDIRECTS} times.`, "Check the address.");
  } finally {
    clearTimeout(silence);
    clearTimeout(deadline);
  }
}

/** Makes a request and reads its whole answer, whatever the status. Throws `unreachable` if no whole answer came. */
export async function httpRequest(request: HttpRequest): Promise<HttpResponse> {
  const url = parseHttpUrl(request.url);
  const retries = request.retries ?? ((request.method ?? "GET") === "GET" ? 3 : 0);
  for (let tried = 0; ; tried++) {
    let waitMs = FIRST_BACKOFF_MS * 2 ** tried;
    let reason: string;
    try {
      const response = await attempt(request, url);
      if (response.status === 429 || response.headers.has("retry-after")) waitMs = retryDelayMs(response.headers) ?? waitMs;
      if (!RETRIED.has(response.status) || tried >= retries || waitMs > (request.maxWaitMs ?? 60_000)) return response;
      reason = `${url.host} answered ${response.status}`;
    } catch (error) {
      if (error instanceof SkillmoatError || request.signal?.aborted) throw error;
      const cause = (error as Error).cause ?? error;
      reason = `${url.host} is unreachable (${messageOf(cause) || errnoOf(cause)})`;
      const isLasting = /^(ECONNREFUSED|ENOTFOUND)$/.test(errnoOf(cause) ?? "") || /timed out|bad port/.test(messageOf(cause));
      if (tried >= retries || isLasting) {
        throw new SkillmoatError("unreachable", `${reason}.`, {
          hint: "Check the address and your connection, then try again.",
          cause,
        });
      }
    }
    request.onRetry?.(reason, waitMs);
    await sleep(waitMs, undefined, { signal: request.signal });
  }
}

/** The body as JSON, or undefined where it is not. */
export function jsonOf(response: HttpResponse): unknown {
  try {
    return JSON.parse(response.body.toString("utf8"));
  } catch {
    return undefined;
  }
}
