// How a sandbox's programs are told of the proxy.

import { type Egress, unavailable } from "../profile/profile.js";

/** Above the ports that Linux hands out by itself. */
export const PROXY_PORT = 61_080;
export const RESOLV_CONF = "nameserver 127.0.0.1\n";
/** A server that the command starts is reached directly. */
const OWN_NAMES = "localhost,127.0.0.1,::1,0.0.0.0,sandbox";

/** Programs differ in the letter case that they read. */
export function proxyVariables(
  address: string,
  { takesLoopback, forPlainHttp = true }: { takesLoopback: boolean; forPlainHttp?: boolean },
): Record<string, string> {
  const variables: Record<string, string> = { HTTPS_PROXY: address, NO_PROXY: takesLoopback ? "" : OWN_NAMES };
  if (forPlainHttp) variables.HTTP_PROXY = address;
  const lowerCase = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...variables, ...Object.fromEntries(lowerCase) };
}

/**
 * If the proxy can't be set up, a command without hosts still runs, and only its blocked hosts go unreported. One with hosts is
 * refused.
 */
export function refuseIfNeeded(egress: Egress, backend: string, cause: string, fix: string): undefined {
  if (egress.hasHosts) throw unavailable(backend, `it cannot serve this command's hosts, since ${cause}`, fix);
  return undefined;
}
