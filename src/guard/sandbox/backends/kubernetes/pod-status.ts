// Reads a pod's status: whether it can take a command, and if not, why.

import { setTimeout as sleep } from "node:timers/promises";
import type { V1Pod } from "@kubernetes/client-node";
import { failure } from "../../../../core/base/errors.js";
import { DEFAULT_IMAGE } from "../../profile/container-spec.js";
import { readPod } from "./api.js";
import type { PodAddress } from "./channel.js";
import { notAvailable } from "./cluster.js";

export const OUT_OF_MEMORY = "it ran out of memory";
const STATUS_DELAY_MS = 3000;
export const START_TIMEOUT_MS = 5 * 60_000;
/** Long enough for most autoscalers to begin adding a node. */
const SCHEDULING_TIMEOUT_MS = 60_000;
const MIN_POLL_MS = 100;
const MAX_POLL_MS = 2000;
const NO_IMAGE = /^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName|RegistryUnavailable)$/;

/** Why a pod can take no more commands, or undefined where it can. */
export function endOf(pod: V1Pod | undefined): string | undefined {
  if (pod === undefined) return "it was deleted";
  const { reason, message, phase, conditions = [], containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const disruption = conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True");
  if (reason === "Evicted" || disruption) return `it was evicted: ${(message ?? disruption?.message ?? "").trim()}`;
  if (pod.metadata?.deletionTimestamp) return "it was deleted";
  if (reason !== undefined) return message ?? reason;
  const failedInit = initContainerStatuses.filter(({ state }) => state?.terminated?.exitCode);
  for (const { name, state } of [...failedInit, ...containerStatuses]) {
    const end = state?.terminated;
    if (end?.reason === "OOMKilled") return OUT_OF_MEMORY;
    if (end) return `its container ${name} ended: ${end.message?.trim() || `exit code ${end.exitCode}`}`;
  }
  return phase === "Failed" || phase === "Succeeded" ? "it has ended" : undefined;
}

/** Like `endOf`, but polls for a few seconds, since a node is slow to report that a pod has ended. */
export async function whyEnded({ cluster, name }: PodAddress): Promise<string | undefined> {
  const deadline = Date.now() + STATUS_DELAY_MS;
  for (;;) {
    const end = endOf(await readPod(cluster, name));
    if (end !== undefined || Date.now() > deadline) return end;
    await sleep(3 * MIN_POLL_MS);
  }
}

/** Returns the address of the pod's node. */
export async function waitUntilRunning({ cluster, name }: PodAddress, signal: AbortSignal | undefined): Promise<string> {
  const startedAt = Date.now();
  const describe = `\`kubectl -n ${cluster.namespace} get events\` shows more.`;
  for (;;) {
    const pod = await readPod(cluster, name);
    const end = endOf(pod);
    if (pod === undefined || end !== undefined) {
      throw notAvailable(`the pod did not start (${end})`, `The image needs /bin/sh and the tools of BusyBox. ${describe}`);
    }
    const { hostIP, phase, conditions = [], containerStatuses = [] } = pod.status ?? {};
    if (hostIP && phase === "Running" && containerStatuses.every(({ state }) => state?.running)) return hostIP;
    checkImage(pod);

    const waited = Date.now() - startedAt;
    const unscheduled = conditions.find(({ reason }) => reason === "Unschedulable");
    if (unscheduled && waited > SCHEDULING_TIMEOUT_MS) {
      const fix = "Check sandbox.kubernetes.nodeSelector and runtimeClassName, or add a node.";
      throw notAvailable(`no node can take the pod (${unscheduled.message})`, fix);
    }
    if (waited > START_TIMEOUT_MS) throw notAvailable("the pod did not start in time", describe);
    if (signal?.aborted) throw failure("cancelled", "It was cancelled before its turn came.", "Nothing was done.");
    await sleep(Math.min(Math.max(MIN_POLL_MS, waited / 20), MAX_POLL_MS));
  }
}

function checkImage({ status }: V1Pod): void {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const missing = containers.find(({ state }) => NO_IMAGE.test(state?.waiting?.reason ?? ""));
  if (missing === undefined) return;
  const fix = missing.image.endsWith(DEFAULT_IMAGE)
    ? "Build it with `skillmoat sandbox build`, push it to a registry that the cluster can pull from, and set sandbox.docker.image."
    : "Push it to a registry that the cluster can pull from, or set sandbox.docker.image to one that is there.";
  throw notAvailable(`the cluster can't pull the image ${missing.image} (${missing.state?.waiting?.reason})`, fix);
}
