// A child in its own process group gets none of the terminal's signals. This module forwards them, and kills every such group
// when this process exits.

import { createJobObject, type JobObject } from "./windows-job.js";

/** The child that leads a process group. */
interface Leader {
  readonly pid?: number | undefined;
  kill(signal: NodeJS.Signals): boolean;
}

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const jobObjects = new WeakMap<Leader, JobObject>();

/**
 * On POSIX the spawn itself creates the process group. On Windows a job object stands in for it, and is created first so that the
 * child can be added right after it starts.
 */
export function startInGroup<Child extends Leader>(spawn: () => Child): Child {
  if (process.platform !== "win32") return spawn();
  const jobObject = createJobObject();
  try {
    const child = spawn();
    if (child.pid !== undefined && jobObject.add(child.pid)) {
      jobObjects.set(child, jobObject);
      return child;
    }
    // Kill a child that is in no job object, since the processes that it starts could not be stopped.
    if (child.pid !== undefined) child.kill("SIGKILL");
    jobObject.close();
    return child;
  } catch (error) {
    jobObject.close();
    throw error;
  }
}

/** Signals the child's whole process group. Windows has no signals, so there every signal kills the group. */
export function signalGroup(child: Leader, signal: NodeJS.Signals, group = child.pid): void {
  if (group === undefined) return;
  if (process.platform === "win32") {
    // Kill the child first, so that it is reported as ended by a signal. Closing the job object would give it exit code 0.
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

/** The running children. Signal handlers are process-wide, so this list is too. */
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

/**
 * For work that must clean up after its child. A fatal signal aborts `work`, and ends this process only once `work` has settled.
 */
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
