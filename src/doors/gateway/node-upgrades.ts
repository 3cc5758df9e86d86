import { IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import * as v from "valibot";
import { WebSocketServer } from "ws";
import type { NodeLinks } from "../../agents/nodes/links.js";
import { MAX_MESSAGE_BYTES, NODE_PROTOCOL, NODE_ROUTE, NODE_TOKEN, Platform } from "../../agents/nodes/messages.js";
import { findNodeByToken, type NodeRecord, requestPairing, touchNode } from "../../agents/nodes/pairing.js";
import { invalid, refusal, toSkillmoatError } from "../../core/base/errors.js";
import { OPERATOR } from "../../core/base/principal.js";
import { createRateLimiter } from "../../core/base/rate-limit.js";
import { bearerToken, tokenDigest } from "../../core/base/tokens.js";
import type { Runtime } from "../../core/context/runtime.js";
import { type AccessControl, unauthorized } from "./access-control.js";
import { RateLimited, statusOf } from "./faults.js";

/** Per client address, per minute. */
const MAX_PAIRING_REQUESTS = 120;

function refuse(socket: Duplex, thrown: unknown): void {
  const error = toSkillmoatError(thrown);
  const status = statusOf(error);
  const body = JSON.stringify({ error });
  const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, "connection: close", "content-type: application/json"];
  socket.end(`${head.join("\r\n")}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`, () => socket.destroy());
}

/**
 * Node 20 hands every request with an Upgrade header to the upgrade listener, and that can't be turned off. Some HTTP clients
 * offer h2c on each request, and those must be answered as usual.
 */
export class NodeAwareRequest extends IncomingMessage {
  set upgrade(_offered: boolean) {
    // Node assigns what the client offered; the getter decides.
  }

  get upgrade(): boolean {
    return this.url?.split("?")[0] === NODE_ROUTE && this.headers.upgrade?.toLowerCase() === "websocket";
  }
}

/** Only a paired node gets a WebSocket. An unknown one is recorded for approval, and disconnected. */
export function nodeUpgrades(
  runtime: Runtime,
  accessControl: AccessControl,
  links: NodeLinks,
  log: (message: string) => void,
): (request: IncomingMessage, socket: Duplex, head: Buffer) => void {
  const sockets = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_MESSAGE_BYTES });
  const pairings = createRateLimiter();

  async function pairedNode(request: IncomingMessage): Promise<NodeRecord> {
    const context = await runtime.context({ principal: OPERATOR, interaction: { notice: log } });
    accessControl.checkSite(request, context.config);
    const token = bearerToken(request.headers.authorization) ?? "";
    if (!NODE_TOKEN.test(token)) throw unauthorized("This needs a node's token.");
    if (request.headers["sec-websocket-protocol"] !== NODE_PROTOCOL) {
      throw invalid("protocol_mismatch", `This gateway speaks ${NODE_PROTOCOL}.`, "Use the same skillmoat on both machines.");
    }
    const address = request.socket.remoteAddress ?? "";
    let node = findNodeByToken(context.store, tokenDigest(token));
    if (node === undefined) {
      const allowance = pairings.take(address, MAX_PAIRING_REQUESTS);
      if (!allowance.allowed) throw new RateLimited("requests to pair", allowance);
      const query = new URL(request.url ?? "", "http://gateway.invalid").searchParams;
      const platform = v.parse(v.fallback(Platform, "unknown"), query.get("platform"));
      node = requestPairing(context, tokenDigest(token), { name: query.get("name") ?? "", platform, address });
      log(`${node.name} (${address}) asks to be a node. If it shows the same id, run: skillmoat nodes approve ${node.id}`);
    }
    if (node.status === "revoked") throw refusal("node_revoked", "This node was revoked.", "Ask for a new pairing.");
    touchNode(context.store, node);
    if (node.status === "pending") throw refusal("node_pending", "This node is not paired yet.", "The operator must approve it.");
    accessControl.admit(request, context.config);
    return { ...node, address };
  }

  return (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    pairedNode(request)
      .then((node) => sockets.handleUpgrade(request, socket, head, (opened) => links.attach(node, opened)))
      .catch((error) => refuse(socket, error));
  };
}
