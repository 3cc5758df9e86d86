// Which hosts make up a package index. Its files often lie on another host than its pages, and only the index knows which.

import { unescape as percentDecode } from "node:querystring";
import { SkillmoatError } from "../../core/base/errors.js";
import { destinationOf, formatAuthority } from "../../core/base/host-patterns.js";
import { proxiedFetch } from "../../core/base/outbound-proxy.js";

const MAX_REDIRECTS = 5;
const MAX_PAGE_LENGTH = 256 * 1024;
const TIMEOUT_MS = 20_000;
const FILE_LINK = /(?:href=|"tarball": ?)"([^"]+\.(?:whl|tar\.gz|tgz|zip)(?:[?#][^"]*)?)"/g;

export function hostsOfUrls(addresses: readonly (string | URL)[]): string[] {
  return [...new Set(addresses.flatMap((address) => destinationOf(address) ?? []).map(formatAuthority))];
}

/** Follows redirects, and adds each address on the way to `visited`. A login goes only to its own origin. */
async function visit(first: URL, login: Login | undefined, visited: URL[]): Promise<{ url: URL; text: string } | undefined> {
  let url = first;
  for (let hops = 0; hops <= MAX_REDIRECTS && destinationOf(url) !== undefined; hops++) {
    visited.push(url);
    const headers = { accept: "text/html, */*", ...(url.origin === login?.origin && { authorization: login.authorization }) };
    const response = await proxiedFetch(url, { headers, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
    const location = response.headers.get("location");
    if (location === null) return response.ok ? { url, text: await startOf(response) } : void (await response.body?.cancel());
    await response.body?.cancel();
    url = new URL(location, url);
  }
  return undefined;
}

async function startOf(response: Response): Promise<string> {
  let text = "";
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += chunk;
    if (text.length > MAX_PAGE_LENGTH) break;
  }
  return text;
}

interface Login {
  origin: string;
  authorization: string;
}

function takeLogin(url: URL): Login | undefined {
  if (url.username === "" && url.password === "") return undefined;
  const login = Buffer.from(`${percentDecode(url.username)}:${percentDecode(url.password)}`).toString("base64");
  url.username = "";
  url.password = "";
  return { origin: url.origin, authorization: `Basic ${login}` };
}

/**
 * The hosts on the way from a page of an index to its first file. The page is that of a fixed, well-known package, so no
 * skill has a say in the answer.
 */
export async function hostsBehind(page: string): Promise<string[]> {
  if (destinationOf(page) === undefined) return [];
  const visited: URL[] = [];
  const url = new URL(page);
  const login = takeLogin(url);
  try {
    const listing = await visit(url, login, visited);
    const [link] = [...(listing?.text.matchAll(FILE_LINK) ?? [])].map(([, address]) => address);
    if (listing !== undefined && link !== undefined) await visit(new URL(link, listing.url), login, visited);
  } catch (error) {
    // The tool meets the same fault, and reports it in its own words.
    if (error instanceof SkillmoatError) throw error;
  }
  return hostsOfUrls(visited);
}
