// Commands on their way to a node. They go through the store, so that every process can send one and none is sent twice.
import { EventEmitter } from "node:events";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import type { Context } from "../../core/context/context.js";
import type { Answer, Job } from "./messages.js";
import type { NodeRecord } from "./pairing.js";

/** How often callers and the gateway poll the store for each other's writes. */
export const JOB_POLL_MS = 50;
/** A slow fallback poll for callers in the gateway's own process, which are signalled on every change. */
const SIGNALLED_POLL_MS = 2000;
export const JOB_QUEUED = "queued";

/**
 * Wakes waiters in the gateway's own process. The events are `JOB_QUEUED` (with a connection and a job's id), a job's id once it is
 * answered, and a connection once it has ended.
 */
export function jobSignals(context: Context): EventEmitter {
  return context.shared("node-job-signals", () => new EventEmitter().setMaxListeners(0));
}

function waitForChange(context: Context, node: NodeRecord, jobId: string): Promise<void> {
  const signals = jobSignals(context);
  const names = [jobId, String(node.connection)];
  const isSignalled = signals.listenerCount(JOB_QUEUED) > 0 && node.holder === processMark();
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      for (const name of names) signals.off(name, wake);
      context.signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, isSignalled ? SIGNALLED_POLL_MS : JOB_POLL_MS);
    for (const name of names) signals.on(name, wake);
    context.signal?.addEventListener("abort", wake);
  });
}

/** Whether the job still waits for an answer, on a connection that is still open. */
function isOpen({ store }: Context, node: NodeRecord, jobId: string): boolean {
  const sql = `SELECT holder FROM node_jobs JOIN nodes USING (connection)
    WHERE node_jobs.id = ? AND nodes.id = ? AND node_jobs.status IN ('queued', 'sent')`;
  const holder = store.get<{ holder: string | null }>(sql, jobId, node.id)?.holder;
  return typeof holder === "string" && isRunning(holder);
}

/**
 * A job belongs to one connection and ends with it. `unsent` means that the node never saw it, and `unknown` that the node may
 * have run it. Removing the row is also how a caller cancels.
 */
export async function submitJob(context: Context, node: NodeRecord, job: Job): Promise<Answer | "unsent" | "unknown"> {
  const { store } = context;
  const sql = "INSERT INTO node_jobs (id, connection, caller, status, request) VALUES (?, ?, ?, 'queued', ?)";
  store.run(sql, job.id, node.connection, processMark(), JSON.stringify(job));
  jobSignals(context).emit(JOB_QUEUED, node.connection, job.id);
  while (!context.signal?.aborted && isOpen(context, node, job.id)) await waitForChange(context, node, job.id);
  const row = store.transaction(() =>
    store.get<{ status: string; answer: string | null }>("DELETE FROM node_jobs WHERE id = ? RETURNING status, answer", job.id),
  );
  if (row?.answer) return JSON.parse(row.answer) as Answer;
  return row?.status === "queued" ? "unsent" : "unknown";
}
