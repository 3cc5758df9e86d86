// Closes a pod's network with a NetworkPolicy, and tests that it is closed. A cluster accepts a policy even if nothing enforces
// it.

import { setTimeout as sleep } from "node:timers/promises";
import type { V1LabelSelector, V1NetworkPolicy } from "@kubernetes/client-node";
import { destinationOf, isAddress } from "../../../../core/base/host-patterns.js";
import { ownValue } from "../../../../core/base/records.js";
import { createNetworkPolicy, listNetworkPolicies } from "./api.js";
import { type Cluster, notAvailable } from "./cluster.js";
import type { FileServer } from "./file-server.js";
import { OWN_LABELS } from "./pod-spec.js";
import { networkProbe } from "./scripts.js";

const POLICY_NAME = "skillmoat-deny-all";
const KUBELET_PORT = 10250;
/** A network plugin may take a moment to cover a new pod. */
const ENFORCEMENT_DELAY_MS = 5000;
const RETRY_MS = 500;

const DENY_ALL: V1NetworkPolicy = {
  metadata: { name: POLICY_NAME },
  spec: { podSelector: { matchLabels: OWN_LABELS }, policyTypes: ["Ingress", "Egress"] },
};

/** Creates the deny-all policy if it is missing. Policies are additive, so this throws if any allows traffic for sandbox pods. */
export async function applyDenyAll(cluster: Cluster): Promise<void> {
  const policies = await listNetworkPolicies(cluster);
  const own = policies.find(({ metadata }) => metadata?.name === POLICY_NAME);
  if (own === undefined) await createNetworkPolicy(cluster, DENY_ALL);
  const isOwnAltered = own !== undefined && !(selectsSandboxes(own.spec?.podSelector) && own.spec?.policyTypes?.length === 2);
  const opening = policies.find(
    ({ spec }) => selectsSandboxes(spec?.podSelector) && (spec?.egress?.length || spec?.ingress?.length),
  );
  const name = isOwnAltered ? POLICY_NAME : opening?.metadata?.name;
  if (name === undefined) return;
  const fix = "Delete that policy, or give the sandboxes a namespace of their own with sandbox.kubernetes.namespace.";
  throw notAvailable(`the NetworkPolicy ${name} opens the network of sandbox pods in ${cluster.namespace}`, fix);
}

function selectsSandboxes({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector = {}): boolean {
  const hasLabels = Object.entries(matchLabels).every(([key, value]) => ownValue(OWN_LABELS, key) === value);
  const meetsExpressions = matchExpressions.every(({ key, operator, values = [] }) => {
    const value = ownValue(OWN_LABELS, key);
    const isMet = operator.endsWith("In") ? value !== undefined && values.includes(value) : value !== undefined;
    return operator === "NotIn" || operator === "DoesNotExist" ? !isMet : isMet;
  });
  return hasLabels && meetsExpressions;
}

/**
 * Throws if the pod can connect to the API server or its node's kubelet. Every cluster has both, and a pod can normally reach
 * them unless a policy is enforced.
 */
export async function proveIsolation(cluster: Cluster, server: FileServer, nodeAddress: string): Promise<void> {
  const targets = [`${nodeAddress}:${KUBELET_PORT}`];
  const api = destinationOf(cluster.server);
  if (api && isAddress(api.name) && !/^(127\.|::1$|0\.0\.0\.0$)/.test(api.name)) targets.push(`${api.name}:${api.port}`);
  const deadline = Date.now() + ENFORCEMENT_DELAY_MS;
  for (;;) {
    const { output } = await server.request(networkProbe(targets));
    if (!/^working$/m.test(output)) {
      const fix = "Use an image that has bash or BusyBox's nc, such as the one that `skillmoat sandbox build` makes.";
      throw notAvailable("the image has nothing with which to prove that a pod's network is closed", fix);
    }
    const reached = /^reached (.*)$/m.exec(output)?.[1];
    if (reached === undefined) return;
    if (Date.now() > deadline) {
      const fix = "Use a network plugin that enforces egress policies, also towards the node, such as Calico or Cilium.";
      throw notAvailable(`this cluster does not enforce NetworkPolicy: under a deny-all policy, a pod reached ${reached}`, fix);
    }
    await sleep(RETRY_MS);
  }
}
