// Brings a container's connections to the proxy. The container has no network: a relay listens inside it, and carries each
// connection as one HTTP/2 stream over its own standard input and output. The relay is not trusted, and decides nothing.

import fs from "node:fs";
import http2, { type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import path from "node:path";
import { Duplex, PassThrough } from "node:stream";
import { keptFile } from "../../profile/kept-files.js";
import type { BackendMachine, Egress, Mount } from "../../profile/profile.js";
import { RESOLV_CONF, refuseIfNeeded } from "../proxy-settings.js";
import { type EngineClient, errorTextOf } from "./engine.js";

const RELAY_FOLDER = "/.skillmoat-relay";
const START_TIMEOUT_MS = 60_000;
const MAX_QUERY_BYTES = 4096;
const MAX_STREAMS = 1024;
const WINDOW_BYTES = 1024 * 1024;
const FIX = "Use an image that has Node, or set agents.defaults.sandbox.backend to another back end.";

/** A port that another command's relay holds is passed over. Only commands without hosts share a container. */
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

/** This process's own Node and the libraries that it runs on, which work in an image of any distribution. */
function ownNodeFiles(): string[] {
  if (process.platform !== "linux") return [];
  const mapped = fs.readFileSync("/proc/self/maps", "utf8").match(/(?<= )\/\S*\.so(\.[\d.]+)?$/gm) ?? [];
  return [process.execPath, ...[...new Set(mapped)].sort()];
}

/** A library is looked for by its major version, as libstdc++.so.6 for libstdc++.so.6.0.30. */
function nameInside(file: string): string {
  if (file === process.execPath) return "node";
  const name = path.basename(file);
  return name.startsWith("ld-") ? "loader" : name.replace(/(\.so\.\d+)\..*$/, "$1");
}

/** What a container needs for its relay. */
export function relayMounts(machine: BackendMachine): Mount[] {
  const mountOf = (source: string, target: string): Mount => ({ source, target, access: "ro", kind: "file", role: "tools" });
  const node = ownNodeFiles().map((file) => mountOf(file, `${RELAY_FOLDER}/${nameInside(file)}`));
  return [...node, mountOf(keptFile(machine, RESOLV_CONF), "/etc/resolv.conf")];
}

/** The image's own Node serves where this machine's can't run. */
const START_NODE = `own="${RELAY_FOLDER}/loader --library-path ${RELAY_FOLDER} ${RELAY_FOLDER}/node"
unset NODE_OPTIONS; if $own -v >/dev/null 2>&1; then exec $own "$@"; else exec node "$@"; fi`;

export interface Relay {
  /** The port inside for the proxy variables. */
  port: number;
  close(): Promise<void>;
}

async function answerQuery(stream: ServerHttp2Stream, egress: Egress): Promise<void> {
  let query = Buffer.alloc(0);
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    query = Buffer.concat([query, chunk as Buffer]);
    if (query.length > MAX_QUERY_BYTES) throw new Error("The query is too long.");
  }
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

/** Undefined where it does not start and the command has no hosts. */
export async function startRelay(client: EngineClient, container: string, egress: Egress): Promise<Relay | undefined> {
  const toRelay = new PassThrough();
  const fromRelay = new PassThrough();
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

  const stop = new AbortController();
  const node = ["/bin/sh", "-c", START_NODE, "sh", "--v8-pool-size=1", "-e", RELAY, ...egress.ports.map(String)];
  const ended = client.call(["exec", "--interactive", container, ...node], {
    stdin: { stream: toRelay },
    timeoutMs: 0,
    maxOutputBytes: 4096,
    onOutput: (stream, chunk) => stream === "stdout" && !fromRelay.destroyed && fromRelay.write(chunk),
    signal: stop.signal,
  });
  const deadline = setTimeout(() => stop.abort(), START_TIMEOUT_MS);
  const started = await Promise.race([ready, ended]).finally(() => clearTimeout(deadline));
  const close = async (): Promise<void> => {
    // The relay ends with its input. One that the command has stopped is left to the container's end.
    const patience = setTimeout(() => stop.abort(), 2000);
    toRelay.end();
    await ended.finally(() => clearTimeout(patience));
    channel.destroy();
  };
  if (typeof started === "number") return { port: started, close };
  await close();
  return refuseIfNeeded(egress, client.engine, `its relay did not start (${errorTextOf(started)})`, FIX);
}
