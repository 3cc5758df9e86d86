// A network host as people write it: `NAME`, `*.NAME`, or either with `:PORT`. Without a port it means ports 443 and 80.

export const WEB_PORTS: readonly number[] = [443, 80];
export const LOOPBACK = "127.0.0.1";
export const MAX_HOSTS = 200;
export const HOST_FORMS = "Write api.example.com, *.example.com, or either with :PORT.";

const MAX_TEXT_LENGTH = 2048;
const MAX_NAME_LENGTH = 253;
const AUTHORITY = /^(\[[\da-f:.]+\]|[^\s:/\\?#@[\]%]+)(?::(\d{1,5}))?$/i;
const NAME = /^[a-z\d_-]{1,63}(\.[a-z\d_-]{1,63})*$/;

/** Where one connection goes. */
export interface Destination {
  /** In lower-case ASCII, or an IP address without brackets. */
  name: string;
  port: number;
}

interface Authority {
  name: string;
  port: number | undefined;
}

/** Reads `NAME` or `NAME:PORT`. The URL parser normalises each name and address, so 0x7f.1 becomes 127.0.0.1. */
export function parseAuthority(text: string): Authority | undefined {
  const [, written, digits] = AUTHORITY.exec(text) ?? [];
  if (written === undefined || !URL.canParse(`http://${written}`)) return undefined;
  const port = digits === undefined ? undefined : Number(digits);
  if (port !== undefined && (port < 1 || port > 65_535)) return undefined;
  const { hostname } = new URL(`http://${written}`);
  if (hostname.startsWith("[")) return { name: hostname.slice(1, -1), port };
  const name = hostname.replace(/\.$/, "");
  if (name.length > MAX_NAME_LENGTH || !NAME.test(name)) return undefined;
  return { name: name === "localhost" ? LOOPBACK : name, port };
}

/** Whether a name from `parseAuthority` is an IP address. */
export function isAddress(name: string): boolean {
  return /^[\d.]+$|:/.test(name);
}

export function formatAuthority({ name, port }: Authority): string {
  const bracketed = name.includes(":") ? `[${name}]` : name;
  return port === undefined ? bracketed : `${bracketed}:${port}`;
}

/** The normal form of a host, or undefined if the text is not a host. A pasted URL stands for its host. */
export function parseHost(typed: string): string | undefined {
  if (typed.length > MAX_TEXT_LENGTH) return undefined;
  const text = typed.normalize("NFKC").trim();
  const bare = /^(?:https?|wss?):\/\/([^/?#]*)/i.exec(text)?.[1] ?? text.replace(/\/$/, "");
  // A port by itself would be read as an address: 8080 as 0.0.31.144.
  if (/^\d+$/.test(bare)) return undefined;
  const wildcard = bare.startsWith("*.") ? "*." : "";
  const authority = parseAuthority(bare.slice(wildcard.length));
  if (authority === undefined || (wildcard !== "" && isAddress(authority.name))) return undefined;
  return wildcard + formatAuthority(authority);
}

/** Normalises and deduplicates hosts. It silently drops invalid ones, so validate the list first. */
export function parseHosts(texts: readonly string[] = []): string[] {
  return [...new Set(texts.flatMap((text) => parseHost(text) ?? []))];
}

/** The parts of a host from `parseHost`. */
export function splitHost(host: string): { isWildcard: boolean; name: string; ports: readonly number[] } {
  const [, wildcard, name = "", port] = /^(\*\.)?(\[.*\]|[^:]*)(?::(\d+))?$/.exec(host) ?? [];
  return { isWildcard: wildcard !== undefined, name: name.replace(/[[\]]/g, ""), ports: port ? [Number(port)] : WEB_PORTS };
}

/** `*.example.com` covers subdomains at any depth, but not `example.com` itself. */
export function coversName(host: string, name: string): boolean {
  const own = splitHost(host);
  return own.isWildcard ? name.endsWith(`.${own.name}`) : name === own.name;
}

export function covers(host: string, { name, port }: Destination): boolean {
  return coversName(host, name) && splitHost(host).ports.includes(port);
}

/** The host that a person would allow for this destination. */
export function hostOf({ name, port }: Destination): string {
  return formatAuthority({ name, port: WEB_PORTS.includes(port) ? undefined : port });
}

/** Undefined for anything but an http or https address. */
export function destinationOf(address: string | URL): Destination | undefined {
  if (!URL.canParse(String(address))) return undefined;
  const { protocol, host } = new URL(address);
  const authority = /^https?:$/.test(protocol) ? parseAuthority(host) : undefined;
  return authority && { name: authority.name, port: authority.port ?? (protocol === "https:" ? 443 : 80) };
}

/** The distinct HOST:PORT pairs of these URLs. Anything but an http or https URL is skipped. */
export function hostsOfUrls(addresses: readonly (string | URL)[]): string[] {
  return [...new Set(addresses.flatMap((address) => destinationOf(address) ?? []).map(formatAuthority))];
}
