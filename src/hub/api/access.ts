// Authentication and rate limiting of requests.
import type { MiddlewareHandler } from "hono";
import { auth as basicCredentials } from "hono/utils/basic-auth";
import { refusal } from "../../core/base/errors.js";
import { type Allowance, createRateLimiter } from "../../core/base/rate-limit.js";
import { bearerToken } from "../../core/base/tokens.js";
import type { Hub } from "../hub.js";
import { userOf } from "../tokens.js";
import { type Exchange, type HubEnv, requireUser, setHeaders } from "./exchange.js";

/** Requests per minute. These are ClawHub's limits. */
const DEFAULT_LIMITS = {
  read: { ip: 3000, token: 12_000 },
  write: { ip: 300, token: 3000 },
  download: { ip: 1200, token: 6000 },
};

function kindOf({ req: { method, path } }: Exchange): keyof typeof DEFAULT_LIMITS {
  if (path === "/api/v1/download") return "download";
  return method === "GET" || method === "HEAD" || path === "/api/v1/skills/-/security-verdicts" ? "read" : "write";
}

/** Trust only the last entry of `X-Forwarded-For`: the proxy added it, and the client could have forged the rest. */
function addressOf(hub: Hub, { env: { incoming } }: Exchange): string | undefined {
  const forwarded = hub.context.config.hub?.trustProxy ? incoming.headers["x-forwarded-for"]?.toString() : undefined;
  return forwarded?.split(",").at(-1)?.trim() || incoming.socket.remoteAddress;
}

/**
 * A browser sends the token as a Basic password. Basic is accepted only for GET, because another site could make the browser send
 * it with a write (CSRF).
 */
function tokenOf(exchange: Exchange): string | undefined {
  const header = exchange.env.incoming.headers.authorization;
  if (header === undefined) return undefined;
  return bearerToken(header) ?? (exchange.req.method === "GET" ? basicCredentials(exchange.req.raw)?.password : undefined);
}

function limitHeaders({ limit, remaining, resetSeconds }: Allowance): Record<string, number> {
  return {
    "RateLimit-Limit": limit,
    "RateLimit-Remaining": remaining,
    "RateLimit-Reset": resetSeconds,
    "X-RateLimit-Limit": limit,
    "X-RateLimit-Remaining": remaining,
    "X-RateLimit-Reset": Math.floor(Date.now() / 1000) + resetSeconds,
  };
}

/** Finds the user, counts the request, and refuses a write or a private hub's read that has no valid token. */
export function admit(hub: Hub): MiddlewareHandler<HubEnv> {
  const limiter = createRateLimiter();
  return async (exchange, next) => {
    const token = tokenOf(exchange);
    const kind = kindOf(exchange);
    const user = token ? await userOf(hub.store, token) : undefined;
    exchange.set("user", user);

    const by = user ? "token" : "ip";
    const limit = hub.context.config.hub?.rateLimits?.[kind]?.[by] ?? DEFAULT_LIMITS[kind][by];
    const allowance = limiter.take(`${kind} ${by} ${user?.tokenId ?? addressOf(hub, exchange)}`, limit);
    // Forbid caching, or a cached response could still be served after a version is blocked or a token is revoked.
    setHeaders(exchange, { ...limitHeaders(allowance), "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff" });
    if (!allowance.allowed) {
      setHeaders(exchange, { "Retry-After": allowance.resetSeconds });
      throw refusal("rate_limited", "Rate limit exceeded.", `Try again in ${allowance.resetSeconds} s.`);
    }

    if (hub.isPrivate || kind === "write") {
      const isPage = !exchange.req.path.startsWith("/api/");
      if (!user)
        setHeaders(exchange, {
          "WWW-Authenticate": isPage ? 'Basic realm="Any name, and your token as the password"' : "Bearer",
        });
      requireUser(exchange);
    }
    await next();
  };
}
