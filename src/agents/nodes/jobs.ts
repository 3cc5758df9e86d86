// Commands on their way to a node. They go through the store, so that every process can send one and none is sent twice.
import { EventEmitter } from "node:events";
import { processMark } from "../../core/base/process-mark.js";
import type { Context } from "../../core/context/context.js";
import type { Answer, Job } from "./messages.js";
import { findNode, isConnected, type NodeRecord } from "./pairing.js";

/** How often each side looks for what another process wrote. */
export const JOB_POLL_MS = 50;
export const JOB_QUEUED = "queued";

/**
 * Wakes waiters in the gateway's own process before the next poll. The events are `JOB_QUEUED`, and a job's id once it is
 * answered.
 */
export function jobSignals(context: Context): EventEmitter {
  return context.shared("node-job-signals", () => new EventEmitter());
}

function pause(context: Context, id: string): Promise<void> {
  const signals = jobSignals(context);
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signals.off(id, wake);
      resolve();
    };
    const timer = setTimeout(wake, JOB_POLL_MS);
    signals.on(id, wake);
  });
}

/**
 * A job belongs to one connection and ends with it. `unsent` means that the node never saw it, and `unknown` that it may
 * have. Removing the row is also how a caller cancels.
 */
export async function submitJob(context: Context, node: NodeRecord, job: Job): Promise<Answer | "unsent" | "unknown"> {
  const { store } = context;
  const sql = "INSERT INTO node_jobs (id, connection, caller, status, request) VALUES (?, ?, ?, 'queued', ?)";
  store.run(sql, job.id, node.connection, processMark(), JSON.stringify(job));
  jobSignals(context).emit(JOB_QUEUED);
  const isOpen = (): boolean => {
    const status = store.get<{ status: string }>("SELECT status FROM node_jobs WHERE id = ?", job.id)?.status;
    const current = status === "queued" || status === "sent" ? findNode(store, node.id) : undefined;
    return current?.connection === node.connection && isConnected(current);
  };
  while (!context.signal?.aborted && isOpen()) await pause(context, job.id);
  const row = store.transaction(() => {
    const last = store.get<{ status: string; answer: string | null }>(
      "SELECT status, answer FROM node_jobs WHERE id = ?",
      job.id,
    );
    store.run("DELETE FROM node_jobs WHERE id = ?", job.id);
    return last;
  });
  if (row?.answer) return JSON.parse(row.answer) as Answer;
  return row?.status === "queued" ? "unsent" : "unknown";
}
