// Brings a container's connections to the proxy. The container has no network: a relay listens inside it, and carries each
// connection as one HTTP/2 stream over its own standard input and output. The relay is not trusted, and decides nothing.

import http2, { type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import { Duplex, type Readable, type Writable } from "node:stream";
import { readStream } from "../../../core/base/read-stream.js";
import type { Egress } from "../profile/profile.js";

const MAX_QUERY_BYTES = 4096;
const MAX_STREAMS = 1024;
const WINDOW_BYTES = 1024 * 1024;

/** A port that another command's relay holds is skipped. Only commands without hosts share a container. */
const RELAY = `
const net = require("net");
const channel = require("stream").Duplex.from({ readable: process.stdin, writable: process.stdout });
const options = { createConnection: () => channel, settings: { initialWindowSize: ${WINDOW_BYTES} }, maxSessionMemory: 64 };
const session = require("http2").connect("http://relay.invalid", options);
session.on("connect", () => session.setLocalWindowSize(${WINDOW_BYTES * 16})).on("error", process.exit);
process.stdin.on("end", process.exit);
const open = (kind, headers) => session.request({ ":method": "POST", ":path": "/" + kind, ...headers }).on("error", () => {});
const carry = (kind) => net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
  const stream = open(kind, { address: socket.localAddress, port: socket.localPort });
  socket.on("error", () => stream.destroy()).pipe(stream).pipe(socket);
  stream.on("close", () => stream.readableEnded || socket.destroy());
});
const names = require("dgram").createSocket("udp4", (query, from) => {
  open("names").on("data", (answer) => names.send(answer, from.port, from.address, () => {})).end(query);
});
const proxy = carry("proxied").listen(0, "127.0.0.1");
const direct = process.argv.slice(1).map((port) => carry("direct").listen(port, "0.0.0.0"));
const started = (socket) => new Promise((done) => socket.on("listening", done).on("error", done));
Promise.all([proxy, ...direct, names.bind(53, "127.0.0.1")].map(started))
  .then(() => open("ready", { port: proxy.address().port }).end());`;

/** Node's arguments for the relay. */
export function relayArguments(egress: Egress): string[] {
  return ["--v8-pool-size=1", "-e", RELAY, ...egress.ports.map(String)];
}

export interface Relay {
  /** The port in the container that the proxy variables point to. */
  port: number;
  close(): Promise<void>;
}

async function answerQuery(stream: ServerHttp2Stream, egress: Egress): Promise<void> {
  const query = await readStream(stream.iterator({ destroyOnReturn: false }), MAX_QUERY_BYTES);
  if (query === undefined) throw new Error("The query is too long.");
  stream.end(await egress.answerQuery(query));
}

function accept(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, egress: Egress): void {
  const kind = headers[":path"];
  const port = Number(headers.port);
  const address = String(headers.address);
  if (kind === "/proxied") egress.acceptProxied(stream);
  else if (kind === "/direct" && egress.ports.includes(port) && /^127(\.\d{1,3}){3}$/.test(address)) {
    egress.acceptDirect(stream, address, port);
  } else if (kind === "/names") answerQuery(stream, egress).catch(() => stream.destroy());
  else stream.end();
}

/** Serves skillmoat's end of a relay. `ready` resolves to the relay's port, for the proxy variables. */
export function serveRelay(fromRelay: Readable, toRelay: Writable, egress: Egress): { ready: Promise<number>; close(): void } {
  const channel = Duplex.from({ readable: fromRelay, writable: toRelay }).on("error", () => undefined);
  const settings = { initialWindowSize: WINDOW_BYTES, maxConcurrentStreams: MAX_STREAMS };
  const server = http2.createServer({ settings, maxSessionMemory: 64 });
  server.on("session", (session) => session.setLocalWindowSize(WINDOW_BYTES * 16));
  const ready = new Promise<number>((resolve) => {
    server.on("stream", (stream, headers) => {
      stream.on("error", () => stream.destroy());
      if (stream.destroyed) return;
      stream.respond();
      if (headers[":path"] === "/ready") resolve(Number(headers.port));
      accept(stream, headers, egress);
    });
  });
  server.emit("connection", channel);
  return { ready, close: () => void channel.destroy() };
}
