import type { Duplex } from "node:stream";
import { invalid } from "../../core/base/errors.js";
import { type Destination, formatAuthority, hostsOfUrls, isAddress, parseAuthority } from "../../core/base/host-patterns.js";
import type { ToolProxy } from "../../core/base/outbound-proxy.js";
import type { Context } from "../../core/context/context.js";
import type { GuardedKey } from "../secrets/skill-access.js";

/** What one command's proxy admits. */
export interface NetworkPolicy {
  hosts: readonly string[];
  /** Admits every public host. Used when a sandbox is granted the whole network but can reach it only through the proxy. */
  admitsAll?: boolean | undefined;
  /** The hosts that, once admitted, may lie at a private address. */
  privateHosts: readonly string[];
  /** `network.addresses`: maps `NAME:PORT` to the address to connect to. */
  fixedAddresses: ReadonlyMap<string, Destination>;
  keys: readonly GuardedKey[];
  /** Connections to this port of the sandbox's loopback are served by skillmoat itself. */
  service?: { port: number; accept(socket: Duplex): void } | undefined;
  takesLoopback?: boolean | undefined;
  /** Overrides the outbound proxy that the environment variables name. */
  outboundProxy?: ToolProxy | undefined;
  /** Finds more allowed hosts, which is slow. Called once, at the first destination that `hosts` does not cover. */
  findMoreHosts?: (() => Promise<string[]>) | undefined;
}

/** How one connection ended. */
export interface Connection {
  host: string;
  /** `unlisted`: not among the allowed hosts, but an approval would admit it. `refused`: an approval would not be enough. */
  outcome: "allowed" | "unlisted" | "refused" | "failed";
  reason?: string | undefined;
  sent: number;
  received: number;
}

export function fixedAddresses({ config }: Context): Map<string, Destination> {
  const entries = Object.entries(config.network?.addresses ?? {}).map(([host, address]): [string, Destination] => {
    const from = parseAuthority(host.normalize("NFKC").trim());
    const to = parseAuthority(address.normalize("NFKC").trim());
    if (from?.port !== undefined && to?.port !== undefined && isAddress(to.name)) {
      return [formatAuthority(from), { name: to.name, port: to.port }];
    }
    const message = `network.addresses has "${host}": "${address}", which is not HOST:PORT and IP:PORT.`;
    throw invalid("invalid_config", message, 'Write it like "git.example.com:443": "10.0.0.5:443".');
  });
  return new Map(entries);
}

/** The servers that the operator set up for skillmoat itself. They are often on this machine or its network. */
export function ownServers({ config }: Context): string[] {
  return hostsOfUrls([config.model?.baseUrl ?? "", config.skills?.search?.embeddings?.baseUrl ?? ""]);
}
