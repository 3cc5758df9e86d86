import { invalid } from "../../core/base/errors.js";
import { type Destination, formatAuthority, hostsOfUrls, isAddress, parseAuthority } from "../../core/base/host-patterns.js";
import type { Context } from "../../core/context/context.js";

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
