// The gateway's open connections to its nodes.

import { once } from "node:events";
import type { WebSocket } from "ws";
import { sha256 } from "../../core/base/digest.js";
import { messageOf } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { english, msg } from "../../core/base/message.js";
import { isRunning, processMark } from "../../core/base/process-mark.js";
import type { Context } from "../../core/context/context.js";
import { nodesVersion, noteNodesChanged } from "../sessions/connected-nodes.js";
import { JOB_POLL_MS, JOB_QUEUED, jobSignals } from "./jobs.js";
import {
  type Answer,
  CLOSE_REPLACED,
  CLOSE_REVOKED,
  type FromGateway,
  FromNode,
  PING_MS,
  type Report,
  readMessage,
} from "./messages.js";
import { findNode, type NodeRecord, recordNodeEvent } from "./pairing.js";
import { acceptReport } from "./report.js";

interface Link {
  connection: string;
  node: NodeRecord;
  socket: WebSocket;
  /** A node counts as connected only once it has sent its first report. */
  hasReported: boolean;
  missedPings: number;
  /** The jobs that were sent and not answered. */
  jobs: Set<string>;
}

const GOING_AWAY = 1001;
const BROKE_PROTOCOL = 1008;
const MAX_MISSED_PINGS = 2;
const CLOSE_GRACE_MS = 1000;

const send = ({ socket }: Link, message: FromGateway): void => socket.send(JSON.stringify(message));

export class NodeLinks {
  readonly #context: Context;
  readonly #links = new Map<string, Link>();
  readonly #timers: NodeJS.Timeout[];
  #nodesVersion = "";
  #isClosed = false;

  constructor(context: Context) {
    this.#context = context;
    const tick = (): void => this.#guarded(() => this.#tick());
    this.#timers = [
      setInterval(tick, JOB_POLL_MS).unref(),
      setInterval(() => this.#guarded(() => this.#ping()), PING_MS).unref(),
    ];
    jobSignals(context).on(JOB_QUEUED, (connection: string, id: string) => this.#guarded(() => this.#sendJob(connection, id)));
    // Clean up the connections that a killed gateway left behind.
    for (const { holder } of context.store.all<{ holder: string }>(
      "SELECT DISTINCT holder FROM nodes WHERE holder IS NOT NULL",
    )) {
      if (!isRunning(holder)) context.store.run("UPDATE nodes SET holder = NULL, connection = NULL WHERE holder = ?", holder);
    }
  }

  get size(): number {
    return this.#links.size;
  }

  attach(node: NodeRecord, socket: WebSocket): void {
    const link: Link = { connection: newId("con"), node, socket, hasReported: false, missedPings: 0, jobs: new Set() };
    socket.on("error", (error) => {
      const text = msg`Node ${node.name}: ${error.message}`;
      this.#context.interaction.notice(english(text), text);
    });
    if (this.#isClosed) return void socket.terminate();
    for (const other of this.#links.values()) if (other.node.id === node.id) this.#drop(other, CLOSE_REPLACED);
    this.#links.set(link.connection, link);
    socket.on("pong", () => {
      if (link.hasReported) link.missedPings = 0;
    });
    socket.on("close", () => this.#drop(link, GOING_AWAY));
    socket.on("message", (data) => {
      if (!this.#links.has(link.connection)) return;
      try {
        const message = readMessage(FromNode, data);
        if (message.type === "report") this.#takeReport(link, message);
        else this.#takeAnswer(link, message);
      } catch (error) {
        this.#context.interaction.notice(`Node ${node.name} was dropped: ${messageOf(error)}.`);
        this.#drop(link, BROKE_PROTOCOL);
      }
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const timer of this.#timers) clearInterval(timer);
    const links = [...this.#links.values()];
    for (const link of links) this.#drop(link, GOING_AWAY);
    await Promise.allSettled(links.map(({ socket }) => once(socket, "close")));
  }

  /** A fault in a timer or a socket's event must not end the gateway. */
  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#context.interaction.notice(`The nodes could not be served: ${messageOf(error)}`);
    }
  }

  #takeReport(link: Link, report: Report): void {
    const { store, interaction } = this.#context;
    const { node, connection } = link;
    const json = JSON.stringify(
      acceptReport(report, (name, why) => interaction.notice(`The skill ${name} of node ${node.name} is left out. ${why}`)),
    );
    const isPaired = store.transaction(() => {
      const changed = store.run(
        "UPDATE nodes SET holder = ?, connection = ?, report_digest = ?, platform = ?, address = ?, seen_at = ? WHERE id = ? AND status = 'paired'",
        processMark(),
        connection,
        sha256(json).slice(0, 16),
        report.platform,
        node.address,
        Date.now(),
        node.id,
      );
      if (changed === 0) return false;
      store.run("INSERT OR REPLACE INTO node_reports (node_id, json) VALUES (?, ?)", node.id, json);
      if (!link.hasReported) recordNodeEvent(this.#context, "node.connect", "done", node, `node:${node.name}`);
      return true;
    });
    noteNodesChanged(this.#context);
    if (!isPaired) return void this.#drop(link, CLOSE_REVOKED);
    if (!link.hasReported) send(link, { type: "welcome", name: node.name });
    link.hasReported = true;
  }

  #takeAnswer({ jobs, connection }: Link, answer: Answer): void {
    if (!jobs.delete(answer.id)) return;
    // Ignore the answer if the node has just been revoked.
    const sql =
      "UPDATE node_jobs SET status = 'answered', answer = ? WHERE id = ? AND EXISTS (SELECT 1 FROM nodes WHERE connection = ?)";
    this.#context.store.run(sql, JSON.stringify(answer), answer.id, connection);
    jobSignals(this.#context).emit(answer.id);
  }

  #drop({ connection, node, socket, hasReported }: Link, code: number): void {
    if (!this.#links.delete(connection)) return;
    socket.close(code);
    setTimeout(() => socket.terminate(), CLOSE_GRACE_MS).unref();
    if (!hasReported) return;
    const { store } = this.#context;
    this.#guarded(() =>
      store.transaction(() => {
        store.run("UPDATE nodes SET holder = NULL, connection = NULL, seen_at = ? WHERE connection = ?", Date.now(), connection);
        recordNodeEvent(this.#context, "node.disconnect", "done", node, `node:${node.name}`);
      }),
    );
    noteNodesChanged(this.#context);
    jobSignals(this.#context).emit(connection);
  }

  #tick(): void {
    if (this.#links.size === 0) return;
    const { store } = this.#context;
    const version = nodesVersion(this.#context);
    if (version !== this.#nodesVersion) {
      const held = new Set(store.all<{ connection: string }>("SELECT connection FROM nodes").map(({ connection }) => connection));
      for (const link of this.#links.values()) {
        if (!link.hasReported || held.has(link.connection)) continue;
        this.#drop(link, findNode(store, link.node.id)?.status === "paired" ? CLOSE_REPLACED : CLOSE_REVOKED);
      }
    }
    this.#nodesVersion = version;
    this.#moveJobs();
  }

  /** Sends what is queued, and cancels what its caller no longer waits for. */
  #moveJobs(): void {
    const { store } = this.#context;
    const rows = store.all<Record<"id" | "connection" | "caller" | "status", string>>(
      "SELECT id, connection, caller, status FROM node_jobs",
    );
    const waiting = new Set([...new Set(rows.map(({ caller }) => caller))].filter(isRunning));
    const wanted = new Set<string>();
    for (const { id, connection, caller, status } of rows) {
      if (!waiting.has(caller)) store.run("DELETE FROM node_jobs WHERE id = ?", id);
      else wanted.add(id);
      if (status === "queued" && wanted.has(id)) this.#sendJob(connection, id);
    }
    for (const link of this.#links.values()) {
      for (const id of link.jobs) {
        if (wanted.has(id)) continue;
        link.jobs.delete(id);
        send(link, { type: "cancel", id });
      }
    }
  }

  #sendJob(connection: string, id: string): void {
    const link = this.#links.get(connection);
    if (link === undefined) return;
    const { store } = this.#context;
    // Marked as sent first. After a crash in between, the job's outcome is unknown, but it is never sent twice.
    const claimed = store.get<{ request: string }>(
      "UPDATE node_jobs SET status = 'sent' WHERE id = ? AND status = 'queued' AND connection IN (SELECT connection FROM nodes) RETURNING request",
      id,
    );
    if (claimed === undefined) return;
    link.jobs.add(id);
    link.socket.send(claimed.request);
  }

  #ping(): void {
    for (const link of this.#links.values()) {
      if (link.missedPings++ >= MAX_MISSED_PINGS) this.#drop(link, GOING_AWAY);
      else link.socket.ping();
    }
  }
}
