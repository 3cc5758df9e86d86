import { setTimeout as sleep } from "node:timers/promises";
import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import type { VirusTotal } from "../registry/virustotal.js";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const FREE_QUOTA = { requestsPerMinute: 4, requestsPerDay: 500 };

/**
 * Reserves a request in the store, so that all processes share the quota. Returns how long to wait, or undefined if the day's
 * quota is used up.
 */
function reserveRequest({ store, config }: Context): number | undefined {
  const { requestsPerMinute, requestsPerDay } = { ...FREE_QUOTA, ...config.scan?.virusTotal };
  return store.transaction(() => {
    const now = Date.now();
    store.run("DELETE FROM virustotal_requests WHERE at < ?", now - DAY_MS);
    const times = store.all<{ at: number }>("SELECT at FROM virustotal_requests ORDER BY at DESC").map(({ at }) => at);
    if (times.filter((at) => at >= now - (now % DAY_MS)).length >= requestsPerDay) return undefined;
    const turn = Math.max(now, (times[requestsPerMinute - 1] ?? 0) + MINUTE_MS);
    store.run("INSERT INTO virustotal_requests VALUES (?)", turn);
    return turn - now;
  });
}

export function openVirusTotal(context: Context): VirusTotal {
  const { env, config, interaction, signal } = context;
  const apiKey = (env.VIRUSTOTAL_API_KEY ?? env.VT_API_KEY)?.trim();
  if (!apiKey) throw invalid("virustotal_key_missing", "VirusTotal needs an API key.", "Set VIRUSTOTAL_API_KEY.");
  const takeTurn = async (): Promise<boolean> => {
    const waitMs = reserveRequest(context);
    if (waitMs) interaction.notice(`Waiting ${Math.ceil(waitMs / 1000)} s to stay within VirusTotal's quota.`);
    if (waitMs) await sleep(waitMs, undefined, { signal });
    return waitMs !== undefined;
  };
  return { apiKey, url: config.scan?.virusTotal?.url, takeTurn, signal };
}
