export interface Allowance {
  allowed: boolean;
  limit: number;
  remaining: number;
  /** Whole seconds until the count starts again; at least 1. */
  resetSeconds: number;
}

export interface RateLimiter {
  /** Counts one request of `key` against `limit`. */
  take(key: string, limit: number): Allowance;
  /** What `take` would answer, without counting. */
  peek(key: string, limit: number): Allowance;
}

const MAX_KEYS = 100_000;

/** Counts in this process's memory. A key's window opens with its first request. */
export function createRateLimiter(windowMs = 60_000, now: () => number = Date.now): RateLimiter {
  // In order of opening, so the windows that have ended come first.
  const windows = new Map<string, { endsAt: number; count: number }>();
  function allowance(key: string, limit: number, counts: boolean): Allowance {
    const time = now();
    for (const [oldest, { endsAt }] of windows) {
      if (endsAt > time && windows.size <= MAX_KEYS) break;
      windows.delete(oldest);
    }
    const { endsAt, count: earlier } = windows.get(key) ?? { endsAt: time + windowMs, count: 0 };
    const count = earlier + 1;
    if (counts) windows.set(key, { endsAt, count });
    return {
      allowed: count <= limit,
      limit,
      remaining: Math.max(0, limit - count),
      resetSeconds: Math.max(1, Math.ceil((endsAt - time) / 1000)),
    };
  }
  return { take: (key, limit) => allowance(key, limit, true), peek: (key, limit) => allowance(key, limit, false) };
}
