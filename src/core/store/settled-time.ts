import type { Store } from "./store.js";

const WEEK_MS = 7 * 86_400_000;

/**
 * The time before which things count as older than `keepMs`. It is measured from the last audit event that is some days old, not
 * from now, so a clock that is briefly wrong deletes nothing.
 */
export function expiryCutoff(store: Store, keepMs: number): number {
  const settled = new Date(Date.now() - Math.min(keepMs, WEEK_MS)).toISOString();
  const last = store.get<{ at: string | null }>("SELECT max(at) AS at FROM audit_events WHERE at <= ?", settled)?.at;
  return last ? Date.parse(last) - keepMs : 0;
}
