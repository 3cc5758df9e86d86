import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf, failure } from "../base/errors.js";
import { isInside } from "../base/paths.js";
import { isRunning, processMark } from "../base/process-mark.js";
import type { Store } from "./store.js";

const WAIT_MS = 120_000;
const POLL_MS = 25;
const RETRY_MS = 250;

export interface LockOptions {
  waitMs?: number;
  signal?: AbortSignal | undefined;
}

/**
 * Runs `work` while no other caller, in any process, holds one of these real paths or a path above or below them. A lock whose
 * holder died is taken over. The locks are not reentrant.
 */
export async function withPathLocks<T>(
  store: Store,
  paths: readonly string[],
  work: () => Promise<T> | T,
  { waitMs = WAIT_MS, signal }: LockOptions = {},
): Promise<T> {
  assertWanted(signal);
  const wanted = [...new Set(paths)];
  const deadline = Date.now() + waitMs;
  for (let busy = tryToLock(store, wanted); busy !== undefined; busy = tryToLock(store, wanted)) {
    if (Date.now() > deadline) {
      throw failure("path_busy", `Another skillmoat process is still changing ${busy}.`, "Let it finish, then try again.");
    }
    await sleep(POLL_MS);
    assertWanted(signal);
  }
  try {
    return await work();
  } finally {
    release(store, wanted);
  }
}

function assertWanted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw failure("cancelled", "It was cancelled before its turn came.", "Nothing was done.");
}

/** On a full disk even this delete fails. It is retried until it works, or a server would hold the lock until it exits. */
function release(store: Store, names: string[]): void {
  try {
    if (store.isOpen) store.run("DELETE FROM locks WHERE name IN (SELECT value FROM json_each(?))", JSON.stringify(names));
  } catch (error) {
    if (!errnoOf(error)?.startsWith("SQLITE_")) throw error;
    setTimeout(() => release(store, names), RETRY_MS).unref();
  }
}

/** Takes every lock or none. Returns the path that is in the way. */
function tryToLock(store: Store, wanted: string[]): string | undefined {
  return store.transaction(() => {
    for (const { name, holder } of store.all<{ name: string; holder: string }>("SELECT name, holder FROM locks")) {
      if (!isRunning(holder)) store.run("DELETE FROM locks WHERE name = ?", name);
      else if (wanted.some((path) => isInside(path, name) || isInside(name, path))) return name;
    }
    for (const path of wanted) store.run("INSERT INTO locks (name, holder) VALUES (?, ?)", path, processMark());
    return undefined;
  });
}
