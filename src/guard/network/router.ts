// Decides where each of a command's connections may go, and opens them. No other code opens a socket for a sandbox.

import dns from "node:dns/promises";
import { once, setMaxListeners } from "node:events";
import net, { type OnReadOpts, type Socket } from "node:net";
import os from "node:os";
import tls from "node:tls";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import {
  coversName,
  type Destination,
  destinationOf,
  formatAuthority,
  hostOf,
  isAddress,
  splitHost,
} from "../../core/base/host-patterns.js";
import { openTunnel, proxyFor } from "../../core/base/outbound-proxy.js";
import type { GuardedKey } from "../secrets/skill-access.js";
import { isPublicAddress } from "./address-rule.js";
import type { Connection, NetworkPolicy } from "./policy.js";

const CONNECT_TIMEOUT_MS = 30_000;
/** Names are resolved again after this long, so that a long command follows a host whose address changes. */
const ROUTE_LIFETIME_MS = 60_000;
const MAX_ROUTES = 1000;

/** An admitted destination, and how it is reached. */
export interface Route {
  destination: Destination;
  /**
   * The addresses that passed the check. Only these are dialled, which prevents DNS rebinding, unless there is an outbound proxy:
   * that resolves the name again.
   */
  addresses: readonly string[];
  port: number;
  proxy: URL | undefined;
}

interface DialOptions {
  /** Connect to the route's proxy itself, without a tunnel. Used for plain HTTP. */
  toProxy?: boolean;
  /** Only for a route without a proxy. */
  onread?: OnReadOpts;
}

/** Why a connection was not made. The message is safe to show to the command. */
export class NoConnection extends Error {
  readonly outcome: Exclude<Connection["outcome"], "allowed">;

  constructor(outcome: NoConnection["outcome"], reason: string) {
    super(reason);
    this.outcome = outcome;
  }
}

async function admits(host: string, name: string): Promise<boolean> {
  if (!coversName(host, name)) return false;
  return !splitHost(host).isWildcard || (await import("./wildcards.js")).hasOneOwner(host, name);
}

/** Leave out the port to ask about the name alone. */
async function isAmong(hosts: readonly string[], name: string, port?: number): Promise<boolean> {
  for (const host of hosts) {
    if ((port === undefined || splitHost(host).ports.includes(port)) && (await admits(host, name))) return true;
  }
  return false;
}

function ownAddresses(): string[] {
  return Object.values(os.networkInterfaces()).flatMap((addresses) => addresses?.map(({ address }) => address) ?? []);
}

function privateAddress(destination: Destination): NoConnection {
  const { name, port } = destination;
  const fix = isAddress(name)
    ? `Only the operator can admit it, by typing --allow-host ${formatAuthority(destination)}.`
    : `Only the operator can admit it, by giving its address for "${name}:${port}" under network.addresses.`;
  return new NoConnection("refused", `${hostOf(destination)} is on this machine or a private network. ${fix}`);
}

export class Router {
  readonly #policy: NetworkPolicy;
  readonly #report: (connection: Connection) => void;
  readonly #routes = new Map<string, { route: Route; expiresAt: number }>();
  readonly #sockets = new Set<Socket>();
  /** The names that are being resolved and the connections that are being made. */
  readonly #attempts = new Set<{ destination: Destination }>();
  readonly #closing = new AbortController();
  #moreHosts: Promise<string[]> | undefined;

  constructor(policy: NetworkPolicy, report: (connection: Connection) => void) {
    this.#policy = policy;
    this.#report = report;
    setMaxListeners(0, this.#closing.signal);
  }

  async admitsName(name: string): Promise<boolean> {
    if (this.#policy.admitsAll) return true;
    return (await isAmong(this.#policy.hosts, name)) || isAmong(await this.#findMoreHosts(), name);
  }

  async keysFor({ name, port }: Destination): Promise<GuardedKey[]> {
    const keys: GuardedKey[] = [];
    for (const key of this.#policy.keys) if (await isAmong(key.hosts, name, port)) keys.push(key);
    return keys;
  }

  /** Throws `NoConnection` unless the destination is admitted. */
  async route(destination: Destination, scheme: "http" | "https"): Promise<Route> {
    const id = `${scheme} ${formatAuthority(destination)}`;
    const known = this.#routes.get(id);
    if (known !== undefined && known.expiresAt > performance.now()) return known.route;
    const route = await this.#findRoute(destination, scheme);
    if (this.#routes.size >= MAX_ROUTES) this.#routes.clear();
    this.#routes.set(id, { route, expiresAt: performance.now() + ROUTE_LIFETIME_MS });
    return route;
  }

  /** Opens a connection, which is reported when it closes. */
  async dial(route: Route, options: DialOptions = {}): Promise<Socket> {
    const socket = await this.#attempt(route.destination, connect(route, options, this.#closing.signal));
    socket.on("error", () => socket.destroy());
    if (this.#closing.signal.aborted) {
      socket.destroy();
      throw new NoConnection("failed", "The command has ended.");
    }
    this.#sockets.add(socket);
    socket.once("close", () => {
      this.#sockets.delete(socket);
      this.#report({
        host: hostOf(route.destination),
        outcome: "allowed",
        sent: socket.bytesWritten,
        received: socket.bytesRead,
      });
    });
    return socket;
  }

  /** Reports why a connection was not made, and returns the reason as a `NoConnection`. */
  reject(destination: Destination, error: unknown): NoConnection {
    const host = hostOf(destination);
    const rejection = error instanceof NoConnection ? error : failed(destination, error);
    if (!this.#closing.signal.aborted)
      this.#report({ host, outcome: rejection.outcome, reason: rejection.message, sent: 0, received: 0 });
    return rejection;
  }

  /** Resolves once every connection is reported. */
  async close(): Promise<void> {
    for (const { destination } of this.#attempts) this.reject(destination, new Error("no answer came before the command ended"));
    this.#closing.abort();
    await Promise.all([...this.#sockets].map((socket) => new Promise((resolve) => socket.once("close", resolve).destroy())));
  }

  #attempt<T>(destination: Destination, work: Promise<T>): Promise<T> {
    const attempt = { destination };
    this.#attempts.add(attempt);
    return work.finally(() => this.#attempts.delete(attempt));
  }

  #findMoreHosts(): Promise<string[]> {
    this.#moreHosts ??= this.#policy.findMoreHosts?.() ?? Promise.resolve([]);
    return this.#moreHosts;
  }

  async #findRoute(destination: Destination, scheme: "http" | "https"): Promise<Route> {
    const { hosts, privateHosts, fixedAddresses, outboundProxy } = this.#policy;
    const { name, port } = destination;
    const isListed = this.#policy.admitsAll || (await isAmong(hosts, name, port));
    const isFound = !isListed && (await isAmong(await this.#findMoreHosts(), name, port));
    const fixed = fixedAddresses.get(formatAuthority(destination));
    const mayBePrivate = isFound || fixed !== undefined || (await isAmong(privateHosts, name, port));
    const isAllowed = (address: string): boolean => mayBePrivate || isPublicAddress(address, ownAddresses());
    if (isAddress(name) && !isAllowed(name)) throw privateAddress(destination);
    if (!isListed && !isFound) throw unlisted(destination);
    if (fixed !== undefined) return { destination, addresses: [fixed.name], port: fixed.port, proxy: undefined };

    const proxy = proxyFor(destination, scheme, outboundProxy);
    const found = await this.#attempt(destination, dns.lookup(name, { all: true })).catch((error: unknown) => {
      // Behind a proxy, this machine may have no name server for the internet.
      if (proxy === undefined) throw error;
      return [];
    });
    const addresses = found.map(({ address }) => address).filter(isAllowed);
    // An outbound proxy resolves the name itself and may pick any address, so all of them must be allowed.
    const needed = proxy === undefined ? 1 : found.length;
    if (addresses.length < needed) throw privateAddress(destination);
    return { destination, addresses, port, proxy };
  }
}

export function unlisted(destination: Destination): NoConnection {
  return new NoConnection("unlisted", `${hostOf(destination)} is not among this command's allowed hosts.`);
}

function failed(destination: Destination, error: unknown): NoConnection {
  const cause = messageOf(error).replace(/\.$/, "") || errnoOf(error);
  return new NoConnection("failed", `The connection to ${hostOf(destination)} failed: ${cause}.`);
}

async function connect(
  { destination, addresses, port, proxy }: Route,
  { toProxy, onread }: DialOptions,
  signal: AbortSignal,
): Promise<Socket> {
  if (proxy !== undefined && !toProxy) return openTunnel(proxy, destination, signal);
  const socket = proxy === undefined ? connectToAny(addresses, port, onread) : connectToProxy(proxy);
  await untilReady(socket, "connect", signal);
  return socket.setNoDelay();
}

/** Waits for the event, and destroys the socket if it doesn't come in time. */
export async function untilReady(socket: Socket, event: "connect" | "secureConnect", signal?: AbortSignal): Promise<void> {
  const giveUp = (): unknown => socket.destroy(new Error(`no answer came in ${CONNECT_TIMEOUT_MS / 1000} seconds`));
  const deadline = setTimeout(giveUp, CONNECT_TIMEOUT_MS).unref();
  try {
    await once(socket, event, { signal });
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}

function connectToAny(addresses: readonly string[], port: number, onread: OnReadOpts | undefined): Socket {
  const checked = addresses.map((address) => ({ address, family: net.isIP(address) }));
  // Node tries several addresses only when it looks up a name, so give it a look-up that returns the checked ones.
  const lookup: net.LookupFunction = (_name, _options, done) => process.nextTick(done, null, checked);
  return net.connect({
    host: "checked.invalid",
    port,
    lookup,
    onread,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 1000,
  });
}

function connectToProxy(proxy: URL): Socket {
  const { name: host, port } = destinationOf(proxy) as Destination;
  const servername = isAddress(host) ? undefined : host;
  return proxy.protocol === "https:" ? tls.connect({ host, port, servername }) : net.connect({ host, port });
}
