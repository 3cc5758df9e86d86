// The checks that every request and every WebSocket must pass.
import { X509Certificate } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import os from "node:os";
import { findNodeByToken } from "../../agents/nodes/pairing.js";
import { findToken, type Role } from "../../agents/tokens/tokens.js";
import { refusal, type SkillmoatError } from "../../core/base/errors.js";
import { isLoopback } from "../../core/base/listen.js";
import { OPERATOR, type Principal } from "../../core/base/principal.js";
import { createRateLimiter } from "../../core/base/rate-limit.js";
import { bearerToken, tokenDigest } from "../../core/base/tokens.js";
import type { Config } from "../../core/config/schema.js";
import type { Store } from "../../core/store/store.js";
import { RateLimited } from "./faults.js";
import { type Binding, limitsOf, STRONG_TOKEN_LENGTH } from "./settings.js";

export interface Credential {
  id: string;
  role: Role | "node";
  /** Absent for a login code, which may only be traded for a token. */
  principal: Principal | undefined;
  /** False once the token is revoked or has expired. */
  isValid(): boolean;
}

export interface AccessControl {
  /** Checks the Host and Origin headers, to stop DNS rebinding and cross-site requests. */
  checkSite(request: IncomingMessage, config: Config): void;
  /** Finds the caller by its token, and counts the request against its rate limit. */
  admit(request: IncomingMessage, config: Config): Credential;
}

const GIVEN_TOKEN_ID = "env";
const MAX_FAILED_LOGINS = 20;

export function unauthorized(message: string): SkillmoatError {
  const hint =
    "Send Authorization: Bearer TOKEN. `skillmoat gateway token create` makes a token, and `skillmoat gateway link` a login link.";
  return refusal("unauthorized", message, hint);
}

/**
 * Returns a validity check that looks each token up only once, for one pass over many streams. A token whose lookup fails counts
 * as revoked.
 */
export function validityCheck(): (credential: Credential) => boolean {
  const known = new Map<string, boolean>();
  return ({ id, isValid }) => {
    try {
      if (!known.has(id)) known.set(id, isValid());
      return known.get(id) === true;
    } catch {
      return false;
    }
  };
}

function urlOf(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

export function createAccessControl(store: Store, binding: Binding): AccessControl {
  const requests = createRateLimiter();
  const failures = createRateLimiter();
  const givenDigest = binding.givenToken && tokenDigest(binding.givenToken);
  const certificate = binding.tls && new X509Certificate(binding.tls.cert);

  function isOwnName(name: string): boolean {
    if (isLoopback(name) || name === binding.address.toLowerCase() || certificate?.checkHost(name) !== undefined) return true;
    // Beyond loopback, accept any IP address and this machine's name. DNS rebinding needs a name, and the server may have several
    // addresses.
    return !isLoopback(binding.address) && (isIP(name.replace(/^\[|\]$/g, "")) !== 0 || name === os.hostname().toLowerCase());
  }

  function lookUp(digest: string): Credential | undefined {
    if (digest === givenDigest) return { id: GIVEN_TOKEN_ID, role: "operator", principal: OPERATOR, isValid: () => true };
    const isValid = (): boolean => lookUp(digest) !== undefined;
    const token = findToken(store, digest);
    if (token !== undefined) {
      const { id, role, agent } = token;
      if (agent !== null) return { id, role, principal: { kind: "agent", agentId: agent }, isValid };
      return { id, role, principal: role === "operator" || role === "console" ? OPERATOR : undefined, isValid };
    }
    const node = findNodeByToken(store, digest);
    return node?.status === "paired"
      ? { id: node.id, role: "node", principal: { kind: "node", nodeId: node.name }, isValid }
      : undefined;
  }

  return {
    checkSite({ headers }, config): void {
      const named = [...binding.allowedHosts, ...(config.gateway?.allowedHosts ?? [])];
      const isNamed = (url: URL): boolean => named.some((name) => urlOf(`http://${name}`)?.hostname === url.hostname);
      const host = /^[^/@\\?#]+$/.test(headers.host ?? "") ? urlOf(`http://${headers.host}`) : undefined;
      if (host === undefined || !(isOwnName(host.hostname) || isNamed(host))) {
        const hint = "If that is this gateway's name, add it to gateway.allowedHosts or give --allow-host.";
        throw refusal("host_not_allowed", `The Host "${headers.host ?? ""}" is not this gateway's.`, hint);
      }
      if (headers.origin === undefined) return;
      const origin = urlOf(headers.origin);
      // Behind a proxy that rewrites Host, the page's origin is one of the names that the operator listed.
      if (origin !== undefined && (origin.host === headers.host?.toLowerCase() || (isNamed(origin) && !isNamed(host)))) return;
      throw refusal(
        "origin_not_allowed",
        `Pages from ${headers.origin} may not call this gateway.`,
        "Use the gateway's own console.",
      );
    },

    admit({ headers, socket }, config): Credential {
      const token = bearerToken(headers.authorization);
      if (token === undefined) throw unauthorized("This needs a token.");
      const address = socket.remoteAddress ?? "";
      // On loopback all callers share one address, so a lockout must not block tokens that are too long to guess.
      const tries = failures.peek(address, MAX_FAILED_LOGINS);
      const credential = tries.allowed || token.length >= STRONG_TOKEN_LENGTH ? lookUp(tokenDigest(token)) : undefined;
      if (credential === undefined) {
        if (!failures.take(address, MAX_FAILED_LOGINS).allowed) throw new RateLimited("failed logins", tries);
        throw unauthorized("The token is not valid. It may have expired, or been used up or revoked.");
      }
      const allowance = requests.take(credential.id, limitsOf(config).requestsPerMinute);
      if (!allowance.allowed) throw new RateLimited("requests", allowance);
      return credential;
    },
  };
}
