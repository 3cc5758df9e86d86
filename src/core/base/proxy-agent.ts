import http from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import tls from "node:tls";
import { type Destination, destinationOf, isAddress } from "./host-patterns.js";
import { openTunnel } from "./outbound-proxy.js";

/** For `node:http` and WebSockets: an agent that reaches this address through the proxy. */
export function proxyAgent(url: URL, proxy: URL): http.Agent {
  const destination = destinationOf(url) as Destination;
  const host = destination.name;
  const isSecure = url.protocol === "https:";
  const secure = (socket: Socket): Socket => tls.connect({ socket, host, servername: isAddress(host) ? undefined : host });
  const createConnection = (_options: unknown, done: (error: unknown, socket?: Socket) => void): void => {
    openTunnel(proxy, destination).then((socket) => done(null, isSecure ? secure(socket) : socket), done);
  };
  return Object.assign(isSecure ? new https.Agent() : new http.Agent(), { createConnection });
}
