// The proxy's client side: it learns where a connection wants to go, and checks that its TLS name and HTTP Host agree.

import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import tls, { type SecureContext } from "node:tls";
import { getExtensionData, readTlsClientHello } from "read-tls-client-hello";
import { errnoOf } from "../../core/base/errors.js";
import { type Destination, destinationOf, hostOf, parseAuthority, WEB_PORTS } from "../../core/base/host-patterns.js";
import { formatHead, HttpRelay, headersOf, MAX_HEADER_BYTES, type Target } from "./http-relay.js";
import { NoConnection, type Router } from "./router.js";
import { passThrough, peek, splice } from "./splice.js";

const TLS_HANDSHAKE = 0x16;
const TLS_MAJOR_VERSION = 3;
/** An HTTP method and its space, or as much of that as has arrived. Servers skip blank lines before it. */
const REQUEST_START = /^\s*([a-z][\w-]*([ \t]|$)|$)/i;
const MAX_UNANSWERED_REQUESTS = 100;
/** In SMTP, MySQL and their like the server speaks first, so a client that is silent this long is waiting for it. */
const GREETING_WAIT_MS = 200;

/** What is known of a client's connection. Without a destination, each request names its own. */
interface Client {
  destination?: Destination;
  isSecure?: boolean;
  /** What its `Proxy-Authorization` must be. */
  authorization?: string | undefined;
}

/** A connection's requests that are not answered yet. */
interface Queue {
  length: number;
  last: Promise<unknown>;
}

function mismatch(destination: Destination, what: string): NoConnection {
  return new NoConnection("refused", `A connection to ${hostOf(destination)} named another host in its ${what}.`);
}

/** Anything that a web server could take for a request goes to the HTTP parser, so that its Host is checked. */
function mayBeHttp(start: Buffer, { port }: Destination): boolean {
  const text = start.toString("latin1", 0, 64);
  return !text.startsWith("SSH-") && (WEB_PORTS.includes(port) || REQUEST_START.test(text));
}

/** One byte is not enough to tell, since many protocols start with a length. */
function mayBeTls([type, version = TLS_MAJOR_VERSION]: Buffer): boolean {
  return type === TLS_HANDSHAKE && version === TLS_MAJOR_VERSION;
}

function certificateRejected(destination: Destination): NoConnection {
  const cause = "it does not trust skillmoat's certificate, or needs HTTP/2";
  const fix = "The operator can store the key with --reveal.";
  return new NoConnection("failed", `The client broke off TLS with ${hostOf(destination)}: ${cause}. ${fix}`);
}

export class SandboxProxy {
  readonly #router: Router;
  readonly #certificateFor: (name: string) => Promise<SecureContext>;
  readonly #relay: HttpRelay;
  readonly #clients = new WeakMap<Duplex, Client>();
  readonly #queues = new WeakMap<Duplex, Queue>();
  readonly #parser = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0, keepAliveTimeout: 0 });

  constructor(router: Router, certificateFor: (name: string) => Promise<SecureContext>) {
    this.#router = router;
    this.#certificateFor = certificateFor;
    this.#relay = new HttpRelay(router);
    this.#parser.on("request", (request, response) => {
      const closed = new Promise((resolve) => response.once("close", resolve));
      this.#inTurn(request, () => Promise.all([this.#answer(request, response), closed]));
    });
    this.#parser.on("connect", (request, socket, head) => {
      socket.unshift(head);
      this.#inTurn(request, () => this.#openTunnel(request, socket));
    });
    this.#parser.on("upgrade", (request, socket, head) => {
      socket.unshift(head);
      this.#inTurn(request, () => this.#upgrade(request, socket));
    });
  }

  /** For a client that is configured to use a proxy. */
  serveProxied(socket: Duplex, authorization: string | undefined): void {
    this.#parse(socket, { authorization });
  }

  /** For a client that believes it is connected directly to the destination. */
  async serveDirect(socket: Duplex, destination: Destination): Promise<void> {
    try {
      const start = await this.#firstBytes(socket, destination);
      if (start === undefined) return;
      if (mayBeTls(start)) await this.#serveTls(socket, destination);
      else if (mayBeHttp(start, destination)) this.#parse(socket, { destination });
      else splice(socket, await this.#dial(destination));
    } catch (error) {
      this.#router.reject(destination, error);
      socket.destroy();
    }
  }

  close(): void {
    this.#relay.close();
  }

  async #dial(destination: Destination): Promise<Socket> {
    return this.#router.dial(await this.#router.route(destination, "https"));
  }

  /** The client's first bytes. Undefined if the client has gone, or if the server spoke first and the two are now spliced. */
  async #firstBytes(socket: Duplex, destination: Destination): Promise<Buffer | undefined> {
    const early = await peek([socket], WEB_PORTS.includes(destination.port) ? undefined : GREETING_WAIT_MS);
    if (early !== undefined) return early.bytes ?? void socket.destroy();
    const server = await this.#dial(destination);
    const first = await peek([socket, server]);
    if (first?.stream === server) return void splice(socket, server);
    server.destroy();
    return first?.bytes ?? void socket.destroy();
  }

  async #serveTls(socket: Duplex, destination: Destination): Promise<void> {
    const route = await this.#router.route(destination, "https");
    const hello = await readTlsClientHello(socket).catch(() => {
      throw new NoConnection("refused", `The TLS greeting for ${hostOf(destination)} could not be read.`);
    });
    const named = getExtensionData(hello, "sni");
    if (named !== undefined && parseAuthority(named?.serverName ?? "")?.name !== destination.name) {
      throw mismatch(destination, "TLS greeting");
    }
    const keys = await this.#router.keysFor(destination);
    if (keys.length === 0) return passThrough(socket, this.#router, route);
    const secureContext = await this.#certificateFor(destination.name);
    if (socket.destroyed) return;
    const secure = new tls.TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] });
    const explain = (error: Error): void => {
      if (errnoOf(error)?.startsWith("ERR_SSL_")) this.#router.reject(destination, certificateRejected(destination));
    };
    secure.on("error", () => secure.destroy());
    secure.once("error", explain).once("secure", () => secure.off("error", explain));
    this.#parse(secure, { destination, isSecure: true });
  }

  #parse(socket: Duplex, client: Client): void {
    this.#clients.set(socket, client);
    this.#parser.emit("connection", socket);
    socket.resume();
  }

  /** Serves pipelined requests one at a time. Served at once, each would open its own connection to the server. */
  #inTurn({ socket }: IncomingMessage, serve: () => unknown): void {
    const queue = this.#queues.get(socket) ?? { length: 0, last: Promise.resolve() };
    this.#queues.set(socket, queue);
    if (++queue.length > MAX_UNANSWERED_REQUESTS) return void socket.destroy();
    queue.last = queue.last
      .then(() => socket.writable && serve())
      .catch(() => socket.destroy())
      .then(() => queue.length--);
  }

  #clientOf({ socket, headers }: IncomingMessage): Client | undefined {
    const client = this.#clients.get(socket);
    return client?.authorization === undefined || client.authorization === headers["proxy-authorization"] ? client : undefined;
  }

  async #openTunnel(request: IncomingMessage, socket: Duplex): Promise<void> {
    const client = this.#clientOf(request);
    const { name, port } = parseAuthority(request.url ?? "") ?? {};
    if (client === undefined) return hangUp(socket, formatHead("HTTP/1.1 407 Login Required", [LOGIN_HEADER]));
    if (client.destination !== undefined || name === undefined || port === undefined) {
      return hangUp(socket, formatHead("HTTP/1.1 400 Bad Request", []));
    }
    const destination = { name, port };
    try {
      await this.#router.route(destination, "https");
    } catch (error) {
      const rejection = this.#router.reject(destination, error);
      socket.write(formatHead(`HTTP/1.1 ${statusOf(rejection)} ${statusTextOf(rejection)}`, [["Connection", "close"]]));
      return hangUp(socket, `${statusTextOf(rejection)}\n`);
    }
    socket.write(formatHead("HTTP/1.1 200 Connection Established", []));
    await this.serveDirect(socket, destination);
  }

  #upgrade(request: IncomingMessage, socket: Duplex): void {
    if (request.headers.upgrade?.toLowerCase() === "websocket") {
      const response = new http.ServerResponse(request);
      response.shouldKeepAlive = false;
      response.assignSocket(socket as Socket);
      response.once("finish", () => hangUp(socket));
      // The HTTP parser has released the socket and no longer forwards `drain` to the response, so do that here.
      socket.on("drain", () => response.emit("drain"));
      void this.#answer(request, response, socket);
      return;
    }
    // After an upgrade to HTTP/2, Host headers could not be checked. So parse the request again without its upgrade headers.
    const headers = headersOf(request).filter(([name]) => !/^(upgrade|http2-settings)$/i.test(name));
    socket.unshift(formatHead(`${request.method} ${request.url} HTTP/1.1`, headers));
    this.#parse(socket, this.#clients.get(socket) ?? {});
  }

  async #answer(request: IncomingMessage, response: ServerResponse, upgrade?: Duplex): Promise<void> {
    const client = this.#clientOf(request);
    if (client === undefined) return void response.writeHead(407, LOGIN_HEADER).end();
    const target = targetOf(request.url ?? "", client);
    if (target === undefined) return void response.writeHead(400).end();
    const destination = client.destination ?? target.destination;
    try {
      const host = request.headers.host === undefined ? destination : parseAuthority(request.headers.host);
      const agrees = (named: typeof host): boolean =>
        named?.name === destination.name && (named.port ?? destination.port) === destination.port;
      if (!agrees(host) || !agrees(target.destination)) throw mismatch(destination, "Host header");
      await this.#relay.forward(request, response, target, upgrade);
    } catch (error) {
      // Don't report a failed connection if it was the client that left.
      if (!response.destroyed) refuse(response, this.#router.reject(destination, error));
    }
  }
}

const LOGIN_HEADER: [string, string] = ["Proxy-Authenticate", "Basic"];

function targetOf(url: string, { destination, isSecure = false }: Client): Target | undefined {
  if (url.startsWith("/")) return destination && { destination, isSecure, path: url };
  const named = destinationOf(url);
  const rest = url.replace(/^\w+:\/\/[^/?#]*/, "");
  return (
    named && { destination: named, isSecure: isSecure || /^https:/i.test(url), path: rest.startsWith("/") ? rest : `/${rest}` }
  );
}

const statusOf = ({ outcome }: NoConnection): number => (outcome === "failed" ? 502 : 403);
const statusTextOf = ({ message }: NoConnection): string => `skillmoat: ${message.replace(/[^ -~]/g, "?")}`;

/**
 * Discards unread input, because a socket with unread bytes never closes and would always count against the connection limit.
 */
function hangUp(socket: Duplex, lastBytes?: Buffer | string): void {
  socket.end(lastBytes).resume();
}

/** The response is deliberately truncated. Otherwise curl and similar tools would save the refusal as the page, and succeed. */
function refuse(response: ServerResponse, rejection: NoConnection): void {
  const { socket } = response;
  if (response.headersSent || socket === null) return void response.destroy();
  const text = `${statusTextOf(rejection)}\n`;
  response.writeHead(statusOf(rejection), text.trim(), { "Content-Length": text.length + 1, Connection: "close" });
  response.write(text);
  response.req.resume();
  hangUp(socket);
}
