// One program in a pod, reached over the exec channel. The client's own `Exec` ignores back pressure, so the streams are made here.

import type { Socket } from "node:net";
import { PassThrough, type Readable, Writable } from "node:stream";
import { WebSocketHandler } from "@kubernetes/client-node/dist/web-socket-handler.js";
import WebSocket from "ws";
import { messageOf } from "../../../../core/base/errors.js";
import { type Cluster, notAvailable } from "./cluster.js";

const HANDSHAKE_TIMEOUT_MS = 30_000;
/** Load balancers close a connection that stays silent. */
const PING_MS = 15_000;
const EXIT_CODE = /"reason":"ExitCode","message":"(\d+)"/;

export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** The exit code. Undefined where the connection ended without one. */
  ended: Promise<number | undefined>;
  socket: Pick<Socket, "ref" | "unref">;
  openedAt: number;
  isOpen(): boolean;
  close(): void;
}

export interface PodAddress {
  cluster: Cluster;
  name: string;
}

export type ContainerName = "sandbox" | "files";

/** The cluster's audit log holds `argv`, so nothing of the user's belongs there. */
export async function openChannel(pod: PodAddress, container: ContainerName, argv: readonly string[]): Promise<Channel> {
  const query = new URLSearchParams({ container, stdin: "true", stdout: "true", stderr: "true" });
  for (const word of argv) query.append("command", word);
  const stdout = new PassThrough();
  const stderr = new PassThrough();
  let webSocket: WebSocket;
  let upgraded: (socket: Socket) => void;
  const upgrade = new Promise<Socket>((resolve) => {
    upgraded = resolve;
  });
  let exitCode: number | undefined;

  const connect = (uri: string, protocols: string[], options: WebSocket.ClientOptions): WebSocket => {
    webSocket = new WebSocket(uri, protocols, { ...options, handshakeTimeout: HANDSHAKE_TIMEOUT_MS, perMessageDeflate: false });
    webSocket.once("upgrade", ({ socket }) => upgraded(socket));
    return webSocket;
  };
  const resume = (): void => {
    if (!stdout.writableNeedDrain && !stderr.writableNeedDrain) webSocket.resume();
  };
  const receive = (stream: number, data: Buffer): boolean => {
    if (data.length === 0) return true;
    if (stream === WebSocketHandler.StatusStream) {
      exitCode = exitCodeIn(data.toString());
      webSocket.terminate();
      return true;
    }
    const output = stream === WebSocketHandler.StdoutStream ? stdout : stderr;
    if (!output.write(data)) webSocket.pause();
    return true;
  };
  stdout.on("drain", resume);
  stderr.on("drain", resume);

  // Left to itself, the handler would close this process's own streams.
  const streams = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  const handler = new WebSocketHandler(pod.cluster.config, connect, streams);
  const route = `/api/v1/namespaces/${pod.cluster.namespace}/pods/${pod.name}/exec?${query}`;
  const opened = await handler.connect(route, null, receive).catch((event: { error?: unknown }) => {
    throw event.error ?? event;
  });
  if (!WebSocketHandler.supportsClose(opened.protocol)) {
    opened.terminate();
    throw notAvailable("the cluster can't end a command's input", "Use Kubernetes 1.30 or later.");
  }
  const pings = setInterval(() => opened.ping(), PING_MS).unref();
  const ended = new Promise<number | undefined>((resolve) => {
    opened.once("close", () => {
      clearInterval(pings);
      stdout.end();
      stderr.end();
      resolve(exitCode);
    });
  });
  return {
    stdin: inputOf(opened),
    stdout,
    stderr,
    ended,
    socket: await upgrade,
    openedAt: performance.now(),
    isOpen: () => opened.readyState === WebSocket.OPEN,
    close: () => opened.terminate(),
  };
}

/** A write that fails is dropped, since `ended` tells of the lost connection. */
function inputOf(socket: WebSocket): Writable {
  const { StdinStream, CloseStream } = WebSocketHandler;
  return new Writable({
    write: (chunk: Buffer, _encoding, done) => socket.send(Buffer.concat([Buffer.of(StdinStream), chunk]), () => done()),
    final: (done) => socket.send(Buffer.of(CloseStream, StdinStream), () => done()),
  });
}

function exitCodeIn(status: string): number | undefined {
  if (status.includes('"status":"Success"')) return 0;
  const digits = EXIT_CODE.exec(status)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function isForbidden(error: unknown): boolean {
  return messageOf(error).endsWith(": 403");
}
