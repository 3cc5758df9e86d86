// One program in a pod, reached over the exec channel. The client's own `Exec` ignores back pressure, so the streams are made here.

import type { Socket } from "node:net";
import { PassThrough, type Readable, Writable } from "node:stream";
import { WebSocketHandler } from "@kubernetes/client-node/dist/web-socket-handler.js";
import WebSocket from "ws";
import { messageOf } from "../../../../core/base/errors.js";
import { type Cluster, notAvailable } from "./cluster.js";

const HANDSHAKE_TIMEOUT_MS = 20_000;
/** Load balancers close a connection that stays silent. */
const PING_MS = 10_000;
const MAX_MISSED_PINGS = 3;
/** The API server takes no message above 32 MiB. */
const MESSAGE_BYTES = 1024 * 1024;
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
  /**
   * From now on, closes the channel if pings go unanswered. Don't use it for a program that may leave its input unread, since
   * pings queue behind that input.
   */
  closeWhenSilent(): void;
  /** Calls `listener` when the connection closes. Returns a function that removes the listener. */
  onLost(listener: () => void): () => void;
  close(): void;
}

export interface PodAddress {
  cluster: Cluster;
  name: string;
}

export type ContainerName = "sandbox" | "files";

/** The cluster's audit log records `argv`, so it must hold no user data or secrets. */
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

  // Pass dummy streams, or the handler would close this process's own stdin, stdout and stderr.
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
  let mayBeSilent = true;
  let missedPings = 0;
  const heard = (): void => {
    missedPings = 0;
  };
  opened.on("pong", heard).on("message", heard);
  const pings = setInterval(() => {
    missedPings++;
    if (mayBeSilent || opened.isPaused || missedPings <= MAX_MISSED_PINGS) opened.ping();
    else opened.terminate();
  }, PING_MS).unref();
  const ended = new Promise<number | undefined>((resolve) => {
    opened.once("close", () => {
      clearInterval(pings);
      stdout.end();
      stderr.end();
      resolve(exitCode);
    });
  });
  return {
    stdin: inputOf(opened, heard),
    stdout,
    stderr,
    ended,
    socket: await upgrade,
    openedAt: performance.now(),
    isOpen: () => opened.readyState === WebSocket.OPEN,
    closeWhenSilent(): void {
      mayBeSilent = false;
    },
    onLost(listener): () => void {
      opened.once("close", listener);
      return () => void opened.off("close", listener);
    },
    close: () => opened.terminate(),
  };
}

/** Failed writes are ignored, since `ended` reports the lost connection. */
function inputOf(socket: WebSocket, onSent: () => void): Writable {
  const { StdinStream, CloseStream } = WebSocketHandler;
  const send = (message: Buffer): Promise<unknown> => new Promise((sent) => socket.send(message, sent));
  return new Writable({
    async write(chunk: Buffer, _encoding, done): Promise<void> {
      for (let start = 0; start < chunk.length; start += MESSAGE_BYTES) {
        await send(Buffer.concat([Buffer.of(StdinStream), chunk.subarray(start, start + MESSAGE_BYTES)]));
        onSent();
      }
      done();
    },
    final: (done) => void send(Buffer.of(CloseStream, StdinStream)).then(() => done()),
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
