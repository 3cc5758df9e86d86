// Finds the hosts of a package index. Its files are often on a different host than its pages, and only the index can say which.

import { SkillmoatError } from "../../core/base/errors.js";
import { destinationOf, hostsOfUrls } from "../../core/base/host-patterns.js";
import { basicAuthorization, newDispatcher, proxyForUrl, type ToolProxy } from "../../core/base/outbound-proxy.js";
import { readStart } from "../../core/base/read-stream.js";

const MAX_REDIRECTS = 5;
const MAX_PAGE_BYTES = 256 * 1024;
const TIMEOUT_MS = 20_000;
const FILE_LINK = /(?:href=|"tarball": ?)"([^"]+\.(?:whl|tar\.gz|tgz|zip)(?:[?#][^"]*)?)"/g;

/**
 * How pip, uv or npm would connect. A company network lets nothing through without the same proxy and certificate authorities.
 */
export interface ToolConnection {
  proxy: ToolProxy | undefined;
  /** In PEM. */
  authorities: string;
}

interface Search extends ToolConnection {
  login: Login | undefined;
  visited: URL[];
}

/** Sends the index's credentials only to the origin that they belong to, never to another that it redirects to. */
async function request(url: URL, { login, proxy, authorities }: Search): Promise<{ location: string | null; text: string }> {
  const headers: Record<string, string> = { accept: "text/html, */*" };
  if (url.origin === login?.origin) headers.authorization = login.authorization;
  const dispatcher = await newDispatcher(proxyForUrl(url, proxy), authorities);
  try {
    const options = { headers, dispatcher, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(url, options as unknown as RequestInit);
    const location = response.headers.get("location");
    if (!response.ok) return { location, text: "" };
    const start = await readStart(response.body ?? [], MAX_PAGE_BYTES);
    return { location, text: start.toString() };
  } finally {
    await dispatcher.destroy();
  }
}

/** Follows redirects, and adds each address on the way to `visited`. */
async function visit(first: URL, search: Search): Promise<{ url: URL; text: string } | undefined> {
  let url = first;
  for (let hops = 0; hops <= MAX_REDIRECTS && destinationOf(url) !== undefined; hops++) {
    search.visited.push(url);
    const { location, text } = await request(url, search);
    if (location === null) return { url, text };
    url = new URL(location, url);
  }
  return undefined;
}

interface Login {
  origin: string;
  authorization: string;
}

function takeLogin(url: URL): Login | undefined {
  if (url.username === "" && url.password === "") return undefined;
  const authorization = basicAuthorization(url);
  url.username = "";
  url.password = "";
  return { origin: url.origin, authorization };
}

/**
 * The hosts visited on the way from an index page to its first file. The page is for a fixed, well-known package, so no skill can
 * influence the result.
 */
export async function hostsBehind(page: string, connection: ToolConnection): Promise<string[]> {
  if (destinationOf(page) === undefined) return [];
  const url = new URL(page);
  const search: Search = { ...connection, login: takeLogin(url), visited: [] };
  try {
    const listing = await visit(url, search);
    const [link] = [...(listing?.text.matchAll(FILE_LINK) ?? [])].map(([, address]) => address);
    if (listing !== undefined && link !== undefined) await visit(new URL(link, listing.url), search);
  } catch (error) {
    // Ignore a network error: the package manager will hit it too, and report it itself.
    if (error instanceof SkillmoatError) throw error;
  }
  return hostsOfUrls(search.visited);
}
