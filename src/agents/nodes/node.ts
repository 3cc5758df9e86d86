// This machine as a node: it dials the gateway, stays connected, and runs what its own policy allows.

import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { errnoOf, failure, messageOf, refusal } from "../../core/base/errors.js";
import { gatewayUrl } from "../../core/base/gateway-url.js";
import { parseJson5 } from "../../core/base/json5.js";
import { proxyForUrl } from "../../core/base/outbound-proxy.js";
import { proxyAgent } from "../../core/base/proxy-agent.js";
import { readStream } from "../../core/base/read-stream.js";
import { isRecord } from "../../core/base/records.js";
import type { Machine } from "../../core/config/machine.js";
import type { Hooks } from "../../core/context/context.js";
import { type Caller, Runtime } from "../../core/context/runtime.js";
import { nodeIdentity } from "./identity.js";
import {
  CLOSE_REPLACED,
  CLOSE_REVOKED,
  FromGateway,
  MAX_MESSAGE_BYTES,
  NODE_PROTOCOL,
  NODE_ROUTE,
  PING_MS,
  readMessage,
} from "./messages.js";
import { checkedNodeName } from "./pairing.js";
import { buildReport } from "./report.js";
import { NodeJobs } from "./run-job.js";

export interface NodeOptions {
  hooks?: Hooks;
  gateway: string;
  name: string | undefined;
  owner: Caller;
  signal: AbortSignal;
}

interface Dialling {
  url: URL;
  token: string;
  jobs: NodeJobs;
  signal: AbortSignal;
  /** The node's report as it is now. */
  report(): Promise<string>;
  onWelcome(name: string): void;
}

/** Why one attempt ended: the gateway's error code, or `lost`. */
interface Disconnect {
  code: string;
  message: string;
}

const PAIRING_POLL_MS = 1000;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 15_000;
const MAX_REFUSAL_BYTES = 64 * 1024;
const REPORT_MS = 15_000;
const SILENCE_MS = 3.5 * PING_MS;
const CLOSINGS: Record<number, string> = { [CLOSE_REVOKED]: "node_revoked", [CLOSE_REPLACED]: "node_replaced" };

/** Exponential backoff with a cap. The jitter keeps all nodes from reconnecting to a restarted gateway at once. */
export function backoffMs(failures: number, random: number = Math.random()): number {
  return Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** failures) * (0.5 + random / 2);
}

function refusalIn(body: string, status: number | undefined): Disconnect {
  const reading = parseJson5(body);
  const error = "value" in reading && isRecord(reading.value) && isRecord(reading.value.error) ? reading.value.error : {};
  return { code: String(error.code), message: error.message ? `${error.message} ${error.hint}` : `It answered ${status}.` };
}

function dial({ url, token, jobs, signal, report, onWelcome }: Dialling): Promise<Disconnect> {
  const headers = { authorization: `Bearer ${token}` };
  const webUrl = new URL(String(url).replace(/^ws/, "http"));
  const proxy = proxyForUrl(webUrl);
  const agent = proxy && proxyAgent(webUrl, proxy);
  const socket = new WebSocket(url, NODE_PROTOCOL, { agent, headers, maxPayload: MAX_MESSAGE_BYTES, perMessageDeflate: false });
  let disconnect: Disconnect | undefined;
  const end = (why: Disconnect): void => {
    disconnect ??= why;
    socket.terminate();
  };
  const lose = (cause: unknown): void => end({ code: "lost", message: `${messageOf(cause) || errnoOf(cause)}.` });
  const silence = setTimeout(() => lose("It fell silent"), SILENCE_MS);
  const stop = (): void => lose("Stopped");
  let reported = "";
  let reporting: NodeJS.Timeout | undefined;
  async function sendReport(): Promise<void> {
    const current = await report();
    if (current !== reported) socket.send(current);
    reported = current;
  }
  function receive(message: FromGateway): void {
    if (message.type === "welcome") onWelcome(message.name);
    else if (message.type === "cancel") jobs.cancel(message.id);
    // If the connection ends first, the command runs on, and only this machine's audit log records its outcome.
    else void jobs.run(message).then((answer) => socket.send(JSON.stringify(answer)));
  }

  signal.addEventListener("abort", stop);
  socket.on("error", lose);
  socket.on("ping", () => silence.refresh());
  socket.on("unexpected-response", (_request, response) => {
    readStream(response, MAX_REFUSAL_BYTES).then((body) => end(refusalIn(body?.toString() ?? "", response.statusCode)), lose);
  });
  socket.on("open", () => {
    sendReport().catch(lose);
    reporting = setInterval(() => sendReport().catch(lose), REPORT_MS);
  });
  socket.on("message", (data) => {
    try {
      receive(readMessage(FromGateway, data));
    } catch (error) {
      lose(error);
    }
  });
  return new Promise((resolve) => {
    socket.on("close", (code) => {
      clearTimeout(silence);
      clearInterval(reporting);
      signal.removeEventListener("abort", stop);
      resolve(disconnect ?? { code: CLOSINGS[code] ?? "lost", message: "The connection ended." });
    });
  });
}

function defaultName(): string {
  const [label = ""] = os.hostname().toLowerCase().split(".");
  return (
    label
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-/, "")
      .slice(0, 63) || "node"
  );
}

/** Returns once `signal` aborts. Throws if the node is revoked, or another process takes its place. */
export async function runNode(machine: Machine, { gateway, name, owner, signal, hooks }: NodeOptions): Promise<{ id: string }> {
  const { notice } = owner.interaction;
  const url = gatewayUrl(gateway, NODE_ROUTE, machine.env);
  url.search = new URLSearchParams({ name: checkedNodeName(name ?? defaultName()), platform: machine.platform }).toString();
  const runtime = new Runtime(machine, {
    hooks,
    onBrokenConfig: (message) => notice(`The last good config stays in force. ${message}`),
  });
  const jobs = new NodeJobs(runtime, owner);
  const said = new Set<string>();
  const sayOnce = (message: string): void => {
    if (said.has(message)) return;
    said.add(message);
    notice(message);
  };
  const report = async (): Promise<string> =>
    JSON.stringify(await buildReport(await runtime.context({ ...owner, interaction: { notice: sayOnce } })));
  let failures = 0;
  let lastMessage = "";
  function onWelcome(knownAs: string): void {
    failures = 0;
    lastMessage = "";
    notice(`Connected to ${url.origin} as ${knownAs}.`);
  }

  try {
    // Build one report up front, so that a bad config or workspace fails at once instead of being retried.
    await report();
    const { id, token, forget } = nodeIdentity(runtime.locations, url.origin + url.pathname, name);
    while (!signal.aborted) {
      const { code, message } = await dial({ url, token, jobs, signal, report, onWelcome });
      if (signal.aborted) break;
      if (code === "node_revoked") {
        forget();
        throw refusal(code, `The gateway's operator revoked this node (${id}).`, "Start it again to ask for a new pairing.");
      }
      if (code === "node_replaced")
        throw failure(code, `Another process connected as this node (${id}).`, "Give each its own --name.");
      const isPending = code === "node_pending";
      const state = isPending
        ? `Waiting to be paired. At the gateway, run: skillmoat nodes approve ${id}`
        : `Not connected to ${url.origin}, and still trying. ${message}`;
      if (state !== lastMessage) notice(state);
      lastMessage = state;
      await Promise.allSettled([sleep(isPending ? PAIRING_POLL_MS : backoffMs(failures++), undefined, { signal })]);
    }
    return { id };
  } finally {
    await jobs.close();
    await runtime.close();
  }
}
