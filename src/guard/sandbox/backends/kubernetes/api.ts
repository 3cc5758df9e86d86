// The calls to the API server. Each failure becomes a refusal with its own fix.

import { setTimeout as sleep } from "node:timers/promises";
import { CoreV1Api, NetworkingV1Api, type V1NetworkPolicy, type V1Pod } from "@kubernetes/client-node";
import { messageOf, refusal, type SkillmoatError } from "../../../../core/base/errors.js";
import { SANDBOX_FULL } from "../../profile/profile.js";
import { type Cluster, notAvailable } from "./cluster.js";
import { OWN_LABELS } from "./pod-spec.js";

const CALL_TIMEOUT_MS = 30_000;
const QUOTA_TRIES = 10;
const QUOTA_RETRY_MS = 300;
const NOT_FOUND = 404;
const CONFLICT = 409;

/** The API server's answer to a failed call. `code` is the HTTP status, or undefined if no answer came. */
interface Rejection {
  code: number | undefined;
  message: string;
}

export function missingPermission({ namespace }: Cluster, action: string): SkillmoatError {
  const fix = "Bind the Role in skillmoat's deploy/sandboxes.yaml to this account, or set sandbox.kubernetes.namespace.";
  return notAvailable(`this account has no permission to ${action} in the namespace ${namespace}`, fix);
}

function rejectionOf(error: unknown): Rejection {
  const { code, body } = error as { code?: unknown; body?: unknown };
  if (typeof code !== "number") return { code: undefined, message: messageOf(error) };
  // The body may not be JSON, since a proxy in front of the API server answers with its own error page.
  const quoted = /"message":("(?:[^"\\]|\\.)*")/.exec(typeof body === "string" ? body : JSON.stringify(body));
  return { code, message: quoted?.[1] === undefined ? `HTTP ${code}` : (JSON.parse(quoted[1]) as string) };
}

function explain(cluster: Cluster, action: string, { code, message }: Rejection): SkillmoatError {
  const { server, namespace } = cluster;
  const reason = message.replace(/^pods "[^"]*" is forbidden: /, "");
  if (code === undefined) {
    return notAvailable(`the cluster at ${server} can't be reached (${message})`, "Check it with `kubectl version`.");
  }
  if (code === 401) return notAvailable(`the cluster at ${server} rejected the credentials`, "Log in to the cluster again.");
  if (/ cannot \w+ resource /.test(message)) return missingPermission(cluster, action);
  if (/exceeded quota/.test(message)) {
    const fix = `Wait for running commands to end, lower sandbox.docker.memory or cpus, or raise the quota (\`kubectl -n ${namespace} describe quota\`).`;
    return refusal(SANDBOX_FULL, `The quota of the namespace ${namespace} is full (${reason}).`, fix);
  }
  if (/^namespaces .* not found/.test(message)) {
    const fix = `Create it (\`kubectl create namespace ${namespace}\`), or set sandbox.kubernetes.namespace.`;
    return notAvailable(`there is no namespace ${namespace}`, fix);
  }
  if (/RuntimeClass .* not found/.test(message)) {
    return notAvailable(reason, "Set sandbox.kubernetes.runtimeClassName to one that `kubectl get runtimeclass` lists.");
  }
  const fix = "Check sandbox.docker and sandbox.kubernetes against the rules of the namespace.";
  return notAvailable(`the cluster refused to ${action} (${reason})`, fix);
}

/** The client has no time limit of its own. */
async function inTime<T>(call: Promise<T>): Promise<T> {
  const finished = new AbortController();
  const deadline = sleep(CALL_TIMEOUT_MS, undefined, { signal: finished.signal }).then((): never => {
    throw new Error("it did not answer in time");
  });
  return Promise.race([call, deadline]).finally(() => finished.abort());
}

/** Returns undefined, instead of throwing, if the call fails with the HTTP status `harmless`. */
async function call<T>(cluster: Cluster, action: string, answer: Promise<T>, harmless?: number): Promise<T | undefined> {
  try {
    return await inTime(answer);
  } catch (error) {
    const rejection = rejectionOf(error);
    if (harmless !== undefined && rejection.code === harmless) return undefined;
    throw explain(cluster, action, rejection);
  }
}

const coreApi = (cluster: Cluster): CoreV1Api => cluster.config.makeApiClient(CoreV1Api);
const networkingApi = (cluster: Cluster): NetworkingV1Api => cluster.config.makeApiClient(NetworkingV1Api);

export async function createPod(cluster: Cluster, body: V1Pod): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await inTime(coreApi(cluster).createNamespacedPod({ namespace: cluster.namespace, body }));
      return;
    } catch (error) {
      const rejection = rejectionOf(error);
      // Retry these: a ResourceQuota briefly rejects pods just after it is created, and when two pods are created at once.
      const isQuotaBusy = rejection.code === CONFLICT || /status unknown for quota/.test(rejection.message);
      if (!isQuotaBusy || tries === QUOTA_TRIES) throw explain(cluster, "create pods", rejection);
      await sleep(QUOTA_RETRY_MS);
    }
  }
}

export function readPod(cluster: Cluster, name: string): Promise<V1Pod | undefined> {
  return call(cluster, "get pods", coreApi(cluster).readNamespacedPod({ namespace: cluster.namespace, name }), NOT_FOUND);
}

/** The sandbox pods of the namespace, whichever installation made them. */
export async function listPods(cluster: Cluster, fieldSelector?: string): Promise<V1Pod[]> {
  const labelSelector = Object.entries(OWN_LABELS)
    .map(([name, value]) => `${name}=${value}`)
    .join(",");
  const answer = coreApi(cluster).listNamespacedPod({ namespace: cluster.namespace, labelSelector, fieldSelector });
  return (await call(cluster, "list pods", answer))?.items ?? [];
}

/** Never forced: Kubernetes 1.34's kubelet can crash when a pod vanishes while it is being synced. */
export async function deletePod(cluster: Cluster, name: string): Promise<void> {
  const answer = coreApi(cluster).deleteNamespacedPod({ namespace: cluster.namespace, name });
  await call(cluster, "delete pods", answer, NOT_FOUND);
}

export async function listNetworkPolicies(cluster: Cluster): Promise<V1NetworkPolicy[]> {
  const answer = networkingApi(cluster).listNamespacedNetworkPolicy({ namespace: cluster.namespace });
  return (await call(cluster, "list networkpolicies", answer))?.items ?? [];
}

export async function createNetworkPolicy(cluster: Cluster, body: V1NetworkPolicy): Promise<void> {
  const answer = networkingApi(cluster).createNamespacedNetworkPolicy({ namespace: cluster.namespace, body });
  await call(cluster, "create networkpolicies", answer, CONFLICT);
}
