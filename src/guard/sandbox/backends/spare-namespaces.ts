// Making a network namespace starts a Node process, which takes longer than the rest of a sandbox. So a server keeps a few for
// reuse. Only commands with no allowed hosts reuse one, so a connection that an earlier command left there gains nothing.

import type { Egress } from "../profile/profile.js";
import type { NetworkNamespace } from "./network-namespace.js";

const MAX_SPARES = 8;
const IDLE_MS = 60_000;

const spares = new Map<NetworkNamespace, NodeJS.Timeout>();

export function takeSpare(egress: Egress): NetworkNamespace | undefined {
  const [namespace] = spares.keys();
  if (namespace === undefined) return undefined;
  clearTimeout(spares.get(namespace));
  spares.delete(namespace);
  namespace.tenant.egress = egress;
  return namespace;
}

/** Call it once every process in the namespace has ended. */
export function keepSpare(namespace: NetworkNamespace): void {
  const drop = (): void => {
    spares.delete(namespace);
    namespace.close();
  };
  namespace.tenant.egress = undefined;
  if (namespace.isReusable && spares.size < MAX_SPARES) spares.set(namespace, setTimeout(drop, IDLE_MS).unref());
  else drop();
}
