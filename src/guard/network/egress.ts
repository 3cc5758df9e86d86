// One command's network access. Most commands never connect, so the proxy's code loads at the first connection.

import type { Duplex } from "node:stream";
import type { SecureContext } from "node:tls";
import { splitHost, WEB_PORTS } from "../../core/base/host-patterns.js";
import type { Egress } from "../sandbox/profile/profile.js";
import type { Identity } from "./certificates.js";
import type { NameServer } from "./name-server.js";
import type { Connection, NetworkPolicy } from "./policy.js";
import type { SandboxProxy } from "./proxy.js";
import type { Router } from "./router.js";

const MAX_OPEN_CONNECTIONS = 512;

interface Parts {
  router: Router;
  nameServer: NameServer;
  proxy: SandboxProxy;
}

export interface OpenEgress extends Egress {
  /** Ends every connection, and resolves once each is reported. */
  close(): Promise<void>;
}

async function loadParts(
  policy: NetworkPolicy,
  authority: Identity | undefined,
  report: (connection: Connection) => void,
): Promise<Parts> {
  const { Router } = await import("./router.js");
  const { NameServer } = await import("./name-server.js");
  const { SandboxProxy } = await import("./proxy.js");
  const router = new Router(policy, report);
  const certificates = new Map<string, Promise<SecureContext>>();
  const issue = async (name: string): Promise<SecureContext> => {
    if (authority === undefined) throw new Error("A command with a key needs an authority.");
    const { newServerIdentity } = await import("./certificates.js");
    return (await import("node:tls")).createSecureContext(await newServerIdentity(authority, name));
  };
  const certificateFor = (name: string): Promise<SecureContext> => {
    if (certificates.size >= MAX_OPEN_CONNECTIONS) certificates.clear();
    const certificate = certificates.get(name) ?? issue(name);
    certificates.set(name, certificate);
    return certificate;
  };
  return { router, nameServer: new NameServer(router), proxy: new SandboxProxy(router, certificateFor) };
}

export function openEgress(
  policy: NetworkPolicy,
  authority: Identity | undefined,
  report: (connection: Connection) => void,
): OpenEgress {
  const { service } = policy;
  const sockets = new Set<Duplex>();
  let parts: Promise<Parts> | undefined;
  let isClosed = false;
  const load = (): Promise<Parts> => {
    parts ??= loadParts(policy, authority, report);
    return parts;
  };
  const accept = (socket: Duplex, serve: (loaded: Parts) => unknown): void => {
    socket.on("error", () => socket.destroy());
    if (isClosed || sockets.size >= MAX_OPEN_CONNECTIONS) {
      socket.destroy();
      return;
    }
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
    load()
      .then(serve)
      .catch(() => socket.destroy());
  };
  const ports = new Set([...WEB_PORTS, ...policy.hosts.flatMap((host) => splitHost(host).ports)]);
  if (service) ports.add(service.port);
  return {
    hasHosts: policy.admitsAll === true || policy.hosts.length > 0 || policy.findMoreHosts !== undefined || service !== undefined,
    takesLoopback: policy.takesLoopback === true,
    ports: [...ports],
    acceptProxied: (socket, authorization) => accept(socket, ({ proxy }) => proxy.serveProxied(socket, authorization)),
    acceptDirect: (socket, address, port) =>
      accept(socket, ({ proxy, nameServer }) => {
        if (port === service?.port) return service.accept(socket);
        return proxy.serveDirect(socket, { name: nameServer.nameAt(address) ?? address, port });
      }),
    answerQuery: (query) =>
      load()
        .then(({ nameServer }) => nameServer.answer(query))
        .catch(() => undefined),
    async close(): Promise<void> {
      isClosed = true;
      const loaded = await parts;
      await loaded?.router.close();
      loaded?.proxy.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
