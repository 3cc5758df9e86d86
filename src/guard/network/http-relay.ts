// Forwards one HTTP request to an admitted destination with the real keys inserted, and masks the keys in the response.

import http, { type ClientRequest, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { type Duplex, pipeline, type Transform } from "node:stream";
import tls from "node:tls";
import zlib from "node:zlib";
import { type Destination, formatAuthority, isAddress, LOOPBACK } from "../../core/base/host-patterns.js";
import { proxyHeaders } from "../../core/base/outbound-proxy.js";
import type { GuardedKey } from "../secrets/skill-access.js";
import { headerWithKeys, targetWithKeys } from "./insert-keys.js";
import { formsOfKeys, maskHeader, maskStream } from "./mask-keys.js";
import { NoConnection, type Route, type Router, untilReady } from "./router.js";
import { splice } from "./splice.js";

export const MAX_HEADER_BYTES = 128 * 1024;
/** Shorter than servers' own idle timeouts, so that no connection is reused just as the server closes it. */
const IDLE_MS = 4000;
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|upgrade|expect)$/i;
/** These headers are removed, because a key could not be found and masked in a compressed answer. */
const ASKS_FOR_COMPRESSION = /^(accept-encoding|sec-websocket-extensions)$/i;

type Header = [name: string, value: string];

export interface Target {
  destination: Destination;
  isSecure: boolean;
  /** The path and query. */
  path: string;
}

interface Dialling extends http.RequestOptions {
  route: Route;
  isSecure: boolean;
}

export function headersOf({ rawHeaders }: IncomingMessage): Header[] {
  return rawHeaders.flatMap((name, index): Header[] => (index % 2 === 0 ? [[name, rawHeaders[index + 1] ?? ""]] : []));
}

export function formatHead(firstLine: string, headers: readonly Header[]): Buffer {
  return Buffer.from([firstLine, ...headers.map(([name, value]) => `${name}: ${value}`), "", ""].join("\r\n"), "latin1");
}

/** Whether a request is sent to the outbound proxy as plain HTTP, rather than through a tunnel. */
const goesToProxy = ({ proxy }: Route, isSecure: boolean): boolean => !isSecure && proxy?.protocol.startsWith("http") === true;

/** Node uses chunked encoding even for a request with no body, and many servers refuse that. */
function wouldBeChunked({ method = "", headers }: IncomingMessage): boolean {
  return /^(POST|PUT|PATCH)$/.test(method) && (headers["content-length"] ?? headers["transfer-encoding"]) === undefined;
}

export class HttpRelay {
  readonly #router: Router;
  readonly #agents: Record<"plain" | "secure", http.Agent>;

  constructor(router: Router) {
    this.#router = router;
    this.#agents = { plain: this.#newAgent(), secure: this.#newAgent() };
  }

  /** Rejects if it fails before the response begins. `upgrade` is the client's socket, if the client asks for a WebSocket. */
  async forward(request: IncomingMessage, response: ServerResponse, target: Target, upgrade?: Duplex): Promise<void> {
    const route = await this.#router.route(target.destination, target.isSecure ? "https" : "http");
    const keys = await this.#router.keysFor(target.destination);
    if (response.destroyed) return;
    const outgoing = this.#send(request, target, route, keys, upgrade !== undefined);
    response.once("close", () => response.writableFinished || outgoing.destroy());
    if (upgrade === undefined) passBody(request, outgoing);
    else outgoing.end();
    const answer = await new Promise<IncomingMessage | undefined>((resolve, reject) => {
      outgoing.on("error", reject);
      outgoing.once("close", () => reject(new Error("it closed without an answer")));
      outgoing.once("response", resolve);
      if (upgrade === undefined) return;
      outgoing.once("upgrade", (switched, socket, head) => {
        passWebSocket(switched, socket, head, upgrade, keys);
        resolve(undefined);
      });
    });
    if (answer !== undefined) passAnswer(answer, response, keys);
  }

  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }

  #send(request: IncomingMessage, target: Target, route: Route, keys: GuardedKey[], isUpgrade: boolean): ClientRequest {
    const { destination, isSecure } = target;
    const usable = isSecure || destination.name === LOOPBACK ? keys : [];
    const isDropped = (name: string): boolean =>
      HOP_BY_HOP.test(name) || name.toLowerCase() === "host" || (keys.length > 0 && ASKS_FOR_COMPRESSION.test(name));
    const headers: Header[] = [["Host", request.headers.host ?? formatAuthority(destination)]];
    for (const [name, value] of headersOf(request))
      if (!isDropped(name)) headers.push([name, headerWithKeys(name, value, usable)]);
    if (keys.length > 0) headers.push(["Accept-Encoding", "identity"]);
    if (wouldBeChunked(request)) headers.push(["Content-Length", "0"]);
    if (isUpgrade) headers.push(["Connection", "Upgrade"], ["Upgrade", "websocket"]);
    let path = targetWithKeys(target.path, usable);
    if (route.proxy !== undefined && goesToProxy(route, isSecure)) {
      path = `http://${formatAuthority(destination)}${path}`;
      headers.push(...Object.entries(proxyHeaders(route.proxy)));
    }
    const options: Dialling = {
      agent: this.#agents[isSecure ? "secure" : "plain"],
      host: destination.name,
      port: destination.port,
      method: request.method,
      path,
      headers: headers.flat(),
      maxHeaderSize: MAX_HEADER_BYTES,
      route,
      isSecure,
    };
    return http.request(options);
  }

  #newAgent(): http.Agent {
    const createConnection = (options: Dialling, done: (error: unknown, socket?: Socket) => void): void => {
      this.#connect(options).then((socket) => done(null, socket), done);
    };
    return Object.assign(new http.Agent({ keepAlive: true, timeout: IDLE_MS }), { createConnection });
  }

  async #connect({ route, isSecure }: Dialling): Promise<Socket> {
    const socket = await this.#router.dial(route, { toProxy: goesToProxy(route, isSecure) });
    if (!isSecure) return socket;
    const { name } = route.destination;
    // Set explicitly, since NODE_TLS_REJECT_UNAUTHORIZED could otherwise let a key go to an impostor.
    const secure = tls.connect({ socket, host: name, servername: isAddress(name) ? undefined : name, rejectUnauthorized: true });
    await untilReady(secure, "secureConnect");
    return secure;
  }
}

/** A server may answer before it has the whole body, while many clients read nothing until they have sent it all. */
function passBody(request: IncomingMessage, outgoing: ClientRequest): void {
  request.pipe(outgoing);
  outgoing.once("close", () => request.resume());
  outgoing.once("response", ({ socket }) => {
    if (outgoing.writableEnded) return;
    // Node stops passing this event on once the answer is complete.
    const drain = (): boolean => outgoing.emit("drain");
    socket.on("drain", drain);
    outgoing.once("finish", () => socket.off("drain", drain));
  });
}

function maskedHeaders(answer: IncomingMessage, keys: readonly GuardedKey[], forms: readonly Buffer[]): Header[] {
  return headersOf(answer).map(([name, value]) => [maskHeader(name, keys, forms), maskHeader(value, keys, forms)]);
}

/** For a server that compresses although it was asked not to. The flush options keep an empty body from being an error. */
function decoderFor(encoding: string): Transform {
  if (/^(x-gzip|gzip|deflate)$/.test(encoding)) return zlib.createUnzip({ finishFlush: zlib.constants.Z_SYNC_FLUSH });
  if (encoding === "br") return zlib.createBrotliDecompress({ finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH });
  throw new NoConnection("refused", "The answer is compressed in a way that can't be checked for the key.");
}

function passAnswer(answer: IncomingMessage, response: ServerResponse, keys: readonly GuardedKey[]): void {
  const forms = formsOfKeys(keys);
  const encoding = answer.headers["content-encoding"]?.toLowerCase() || "identity";
  const decoders = keys.length > 0 && encoding !== "identity" ? [decoderFor(encoding)] : [];
  const isDropped = (name: string): boolean =>
    HOP_BY_HOP.test(name) ||
    /^transfer-encoding$/i.test(name) ||
    (decoders.length > 0 && /^content-(encoding|length)$/i.test(name));
  const headers = maskedHeaders(answer, keys, forms).filter(([name]) => !isDropped(name));
  response.sendDate = false;
  response.writeHead(answer.statusCode ?? 502, maskHeader(answer.statusMessage ?? "", keys, forms), headers.flat());
  response.flushHeaders();
  const masks = keys.length > 0 ? [maskStream(forms)] : [];
  // A failure on either side destroys both. The headers have been sent, so there is no other way to tell the client.
  pipeline([answer, ...decoders, ...masks, response], () => undefined);
}

function passWebSocket(answer: IncomingMessage, server: Socket, head: Buffer, client: Duplex, keys: readonly GuardedKey[]): void {
  const forms = formsOfKeys(keys);
  client.write(formatHead("HTTP/1.1 101 Switching Protocols", maskedHeaders(answer, keys, forms)));
  server.setTimeout(0);
  server.unshift(head);
  splice(client, server, keys.length > 0 ? maskStream(forms) : undefined);
}
