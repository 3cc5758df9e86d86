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
}

const MAX_KEYS = 100_000;

/** Counts in this process's memory. A key's window opens with its first request. */
export function createRateLimiter(windowMs = 60_000, now: () => number = Date.now): RateLimiter {
  // In order of opening, so the windows that have ended come first.
  const windows = new Map<string, { endsAt: number; count: number }>();
  return {
    take(key, limit) {
      const time = now();
      for (const [oldest, { endsAt }] of windows) {
        if (endsAt > time && windows.size <= MAX_KEYS) break;
        windows.delete(oldest);
      }
      const window = windows.get(key) ?? { endsAt: time + windowMs, count: 0 };
      windows.set(key, window);
      window.count++;
      return {
        allowed: window.count <= limit,
        limit,
        remaining: Math.max(0, limit - window.count),
        resetSeconds: Math.max(1, Math.ceil((window.endsAt - time) / 1000)),
      };
    },
  };
}
