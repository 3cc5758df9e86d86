import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/base/errors.js";
import type { Hub } from "./hub.js";
import { commitChange } from "./records.js";
import { rescanOutdated, runDueExtraScans } from "./scanning.js";
import { statement } from "./store/hub-store.js";
import { dropExpiredUploads } from "./uploads.js";

/** Resolves to true if there is more to do at once. */
type Chore = (hub: Hub) => Promise<unknown>;

const PAUSE_AFTER_FAULT_MS = 5000;

export async function saveDownloadCounts({ store, downloads }: Hub): Promise<void> {
  const counts = [...downloads];
  if (counts.length === 0) return;
  downloads.clear();
  const changes = counts.map(([slug, count]) =>
    statement("UPDATE hub_skills SET downloads = downloads + ? WHERE slug = ?", count, slug),
  );
  await commitChange(
    store,
    counts.map(([slug]) => slug),
    ...changes,
  );
}

const CHORES: [chore: Chore, everyMs: number][] = [
  [rescanOutdated, 1000],
  [runDueExtraScans, 1000],
  [saveDownloadCounts, 30_000],
  [({ store }) => dropExpiredUploads(store), 600_000],
];

async function repeat(hub: Hub, chore: Chore, everyMs: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    let pauseMs: number;
    try {
      pauseMs = (await chore(hub)) === true ? 0 : everyMs;
    } catch (error) {
      hub.context.interaction.notice(`warning: the hub's upkeep failed, and will be tried again: ${messageOf(error)}`);
      pauseMs = Math.max(everyMs, PAUSE_AFTER_FAULT_MS);
    }
    // `sleep` rejects only when the hub stops. The rejection is ignored, and the loop's condition then ends it.
    await Promise.allSettled([sleep(pauseMs, undefined, { signal })]);
  }
}

/** Does the hub's background work until `signal` aborts. Each chore has its own loop, so a slow scan delays no other. */
export async function runUpkeep(hub: Hub, signal: AbortSignal): Promise<void> {
  await Promise.all(CHORES.map(([chore, everyMs]) => repeat(hub, chore, everyMs, signal)));
}
