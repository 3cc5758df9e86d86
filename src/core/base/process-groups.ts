// A child in a group of its own gets none of the terminal's signals, so they are passed on, and no group outlives this process.

import { createJobObject, type JobObject } from "./windows-job.js";

/** The child that leads a process group. */
interface Leader {
  readonly pid?: number | undefined;
  kill(signal: NodeJS.Signals): boolean;
}

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const jobObjects = new WeakMap<Leader, JobObject>();

/** Elsewhere the spawn itself makes the group. On Windows the job object is made first, so the child joins it as it starts. */
export function startInGroup<Child extends Leader>(spawn: () => Child): Child {
  if (process.platform !== "win32") return spawn();
  const jobObject = createJobObject();
  try {
    const child = spawn();
    if (child.pid !== undefined && jobObject.add(child.pid)) {
      jobObjects.set(child, jobObject);
      return child;
    }
    // A child that no job object holds must not go on.
    if (child.pid !== undefined) child.kill("SIGKILL");
    jobObject.close();
    return child;
  } catch (error) {
    jobObject.close();
    throw error;
  }
}

/** Windows has no signals, so any of them ends the whole group there. */
export function signalGroup(child: Leader, signal: NodeJS.Signals, group = child.pid): void {
  if (group === undefined) return;
  if (process.platform === "win32") {
    // Killed first, the child ends by a signal. Closing the job object would give it the exit code 0.
    child.kill(signal);
    jobObjects.get(child)?.close();
    return;
  }
  try {
    process.kill(-group, signal);
  } catch {
    // The group is gone.
    child.kill(signal);
  }
}

/** Signals belong to the whole process, so the children that they must reach are listed once for all of it. */
const running = new Map<Leader, (signal: NodeJS.Signals) => void>();

export function track(child: Leader, interrupt: (signal: NodeJS.Signals) => void): void {
  running.set(child, interrupt);
  if (running.size > 1) return;
  for (const signal of FATAL_SIGNALS) process.prependListener(signal, forwardSignal);
  process.on("exit", killAll);
}

export function untrack(child: Leader): void {
  running.delete(child);
  if (running.size > 0) return;
  for (const signal of FATAL_SIGNALS) process.off(signal, forwardSignal);
  process.off("exit", killAll);
}

function killAll(): void {
  for (const child of running.keys()) signalGroup(child, "SIGKILL");
}

function forwardSignal(signal: NodeJS.Signals): void {
  for (const interrupt of running.values()) interrupt(signal);
  if (process.listenerCount(signal) > 1) return;
  // If no other handler exists, this process must still die of the signal, but only after callers have logged how their children
  // ended.
  const poll = setInterval(() => {
    if (running.size > 0) return;
    clearInterval(poll);
    process.kill(process.pid, signal);
  }, 50);
}

/** For work that must tidy up after its child: a fatal signal stops the work, and ends this process only once that has settled. */
export async function deferringSignals<T>(work: (interrupted: AbortSignal) => Promise<T>): Promise<T> {
  const interruption = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => interruption.abort(signal);
  for (const signal of FATAL_SIGNALS) process.on(signal, interrupt);
  try {
    return await work(interruption.signal);
  } finally {
    for (const signal of FATAL_SIGNALS) process.off(signal, interrupt);
    if (interruption.signal.aborted) process.kill(process.pid, interruption.signal.reason);
  }
}
