import { invalid } from "./errors.js";
import type { Env } from "./find-program.js";
import { parseHttpUrl } from "./http.js";
import { isLoopback } from "./listen.js";
import { readBoolean } from "./loose-values.js";

/** The URL of a route on the gateway at `address`. A token will be sent, so by default plain HTTP may go only to this machine. */
export function gatewayUrl(address: string, route: string, env: Env): URL {
  const base = parseHttpUrl(address.trim().replace(/^ws(s?):/i, "http$1:"));
  if (base.protocol === "http:" && !isLoopback(base.hostname) && !readBoolean(env.SKILLMOAT_ALLOW_PLAIN_HTTP ?? "false")) {
    const hint = "Use https, or set SKILLMOAT_ALLOW_PLAIN_HTTP=true if a private network encrypts the traffic.";
    throw invalid("tls_required", `The token would cross the network to ${base.host} in the clear.`, hint);
  }
  return new URL(`${base.origin}${base.pathname.replace(/\/+$/, "")}${route}`);
}
