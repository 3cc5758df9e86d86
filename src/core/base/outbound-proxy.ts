// The proxy that this machine reaches the internet through, from HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY.

import type { Socket } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { getProxyForUrl } from "proxy-from-env";
import type { Dispatcher } from "undici";
import { failure, invalid } from "./errors.js";
import { type Destination, destinationOf, formatAuthority, isAddress } from "./host-patterns.js";

const CONNECT_TIMEOUT_MS = 30_000;
const SOCKS_PORT = 1080;

/** A proxy from a tool's own settings, such as `.npmrc`. */
export interface ToolProxy {
  address: string;
  /** A list as in NO_PROXY. */
  exceptions: string | undefined;
}

function parseProxy(text: string): URL {
  const address = text.includes("://") ? text : `http://${text}`;
  const proxy = URL.canParse(address) ? new URL(address.replace(/^socks(5h)?:/i, "socks5:")) : undefined;
  if (proxy !== undefined && ["http:", "https:", "socks5:"].includes(proxy.protocol)) return proxy;
  // The text is not quoted, as it may hold a password.
  throw invalid("invalid_proxy", "A proxy setting is not an http, https or socks5 address.", "Write it like http://proxy:8080.");
}

function isExcepted(name: string, { exceptions = "" }: ToolProxy): boolean {
  const domains = exceptions.toLowerCase().match(/[^\s,]+/g) ?? [];
  return domains.some((domain) => domain === "*" || `.${name}`.endsWith(domain.replace(/^\*?\.?/, ".")));
}

/** A tool's own proxy setting overrides the variables. The variables never apply to loopback addresses. */
export function proxyFor({ name, port }: Destination, scheme: "http" | "https", toolProxy?: ToolProxy): URL | undefined {
  if (toolProxy !== undefined) return isExcepted(name, toolProxy) ? undefined : parseProxy(toolProxy.address);
  if (/^127\.[\d.]+$|^::1$/.test(name)) return undefined;
  // As in curl, `example.com` in NO_PROXY also covers its subdomains.
  const labels = name.split(".");
  const domains = isAddress(name) ? [name] : labels.map((_label, index) => labels.slice(index).join("."));
  const proxies = domains.map((domain) => getProxyForUrl(`${scheme}://${formatAuthority({ name: domain, port })}`));
  const [proxy] = proxies;
  if (!proxy || proxies.includes("")) return undefined;
  // The library gives a bare `proxy:8080` the destination's scheme, but every other tool takes it as plain HTTP.
  return parseProxy(Object.values(process.env).includes(proxy) ? proxy : proxy.replace(/^https:/, "http:"));
}

export function proxyHeaders(proxy: URL): Record<string, string> {
  return proxy.username === "" ? {} : { "proxy-authorization": basicAuthorization(proxy) };
}

/** A URL's user name and password as a Basic authorization value. */
export function basicAuthorization({ username, password }: URL): string {
  const login = `${percentDecode(username)}:${percentDecode(password)}`;
  return `Basic ${Buffer.from(login).toString("base64")}`;
}

/** A connection to the destination through the proxy, which resolves its name. */
export async function openTunnel(proxy: URL, destination: Destination, signal?: AbortSignal): Promise<Socket> {
  if (proxy.protocol === "socks5:") {
    const { SocksClient } = await import("socks");
    const login = { userId: percentDecode(proxy.username), password: percentDecode(proxy.password) };
    const { socket } = await SocksClient.createConnection({
      command: "connect",
      proxy: { type: 5, host: proxy.hostname, port: Number(proxy.port || SOCKS_PORT), ...login },
      destination: { host: destination.name, port: destination.port },
      timeout: CONNECT_TIMEOUT_MS,
    }).catch((error: Error) => {
      // Rethrow only the message: the library's error carries its options, including the password.
      throw new Error(error.message);
    });
    return socket;
  }
  const { Client } = await import("undici");
  const client = new Client(proxy.origin, { headersTimeout: CONNECT_TIMEOUT_MS });
  const path = formatAuthority(destination);
  try {
    const { statusCode, socket } = await client.connect({
      path,
      signal,
      headers: { host: path, ...proxyHeaders(proxy) },
    });
    if (statusCode === 200) return socket as Socket;
    socket.on("error", () => undefined).destroy();
    throw failure("proxy_refused", `The proxy ${proxy.host} answered ${statusCode}.`, "Check HTTPS_PROXY and NO_PROXY.");
  } finally {
    await client.destroy();
  }
}

export function proxyForUrl(url: string | URL, toolProxy?: ToolProxy): URL | undefined {
  const destination = destinationOf(url);
  return destination && proxyFor(destination, new URL(url).protocol === "https:" ? "https" : "http", toolProxy);
}

/** A dispatcher for `fetch`. `ca` replaces Node's own list of certificate authorities. */
export async function newDispatcher(proxy: URL | undefined, ca?: string): Promise<Dispatcher> {
  const { Agent, buildConnector, ProxyAgent } = await import("undici");
  if (proxy === undefined) return new Agent({ connect: { ca } });
  if (proxy.protocol === "socks5:") {
    // Use our own tunnel, because undici's SOCKS support prints a warning that it is experimental.
    const secure = buildConnector({ ca });
    const connect: typeof secure = (options, done) => {
      const isSecure = options.protocol === "https:";
      const destination = { name: options.hostname, port: Number(options.port) || (isSecure ? 443 : 80) };
      openTunnel(proxy, destination).then(
        (httpSocket) => (isSecure ? secure({ ...options, httpSocket }, done) : done(null, httpSocket)),
        (error: Error) => done(error, null),
      );
    };
    return new Agent({ connect });
  }
  // Many proxies allow a tunnel only to port 443, so plain HTTP is sent to them as it is.
  return new ProxyAgent({ uri: proxy.href, proxyTunnel: false, requestTls: { ca } });
}

const dispatchers = new Map<string, Dispatcher>();

/** `fetch`, through the proxy for that address if there is one. */
export async function proxiedFetch(input: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const proxy = proxyForUrl(input instanceof Request ? input.url : input);
  if (proxy === undefined) return fetch(input, init);
  const dispatcher = dispatchers.get(proxy.href) ?? (await newDispatcher(proxy));
  dispatchers.set(proxy.href, dispatcher);
  return fetch(input, { ...init, dispatcher } as unknown as RequestInit);
}
