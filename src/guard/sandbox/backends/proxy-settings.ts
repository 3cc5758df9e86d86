// The settings that point a sandbox's programs at the proxy.

import { type Egress, unavailable } from "../profile/profile.js";

/** Above Linux's range of ephemeral ports. */
export const PROXY_PORT = 61_080;
export const RESOLV_CONF = "nameserver 127.0.0.1\n";
/** These names bypass the proxy, so that a command can reach a server that it started itself. */
const OWN_NAMES = "localhost,127.0.0.1,::1,0.0.0.0,sandbox";

/** Each variable is set in upper and lower case, since programs differ in which they read. */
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
