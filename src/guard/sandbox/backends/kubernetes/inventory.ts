// Lists and deletes the pods that this machine has records of.

import path from "node:path";
import { removeTree } from "../../../../core/base/remove-tree.js";
import type { BackendMachine, ContainerInfo } from "../../profile/profile.js";
import { readScopes } from "../../profile/scopes.js";
import { deletePod, listPods } from "./api.js";
import { type Cluster, clusterOf } from "./cluster.js";
import { endOf, START_TIMEOUT_MS } from "./pod-status.js";
import { isBusy, lastUseOf, podFolders, readRecord, retire } from "./pods.js";

export async function listOwnPods(machine: BackendMachine): Promise<ContainerInfo[]> {
  const listings = new Map<string, ReturnType<typeof listPods>>();
  const found: ContainerInfo[] = [];
  for (const scope of readScopes(machine.sandboxesDir)) {
    for (const folder of podFolders(scope.folder)) {
      const record = readRecord(folder);
      if (record === undefined) continue;
      // Each agent may have a cluster of its own.
      const choice = JSON.stringify(record.cluster);
      const listing = listings.get(choice) ?? listPods(clusterOf(record.cluster));
      listings.set(choice, listing);
      const name = path.basename(folder);
      const pod = (await listing).find(({ metadata }) => metadata?.name === name);
      if (pod === undefined) continue;
      const { image, createdAt, purpose } = record;
      const running = endOf(pod) === undefined;
      found.push({ name, image, scope: scope.key, variant: purpose, running, busy: running && isBusy(folder), createdAt });
    }
  }
  return found;
}

function allPodFolders(machine: BackendMachine): string[] {
  return readScopes(machine.sandboxesDir).flatMap((scope) => podFolders(scope.folder));
}

export async function removeOwnPods(machine: BackendMachine, names: readonly string[]): Promise<void> {
  const folders = allPodFolders(machine);
  for (const folder of folders.filter((each) => names.includes(path.basename(each)))) await removePod(folder);
}

/** Retires the pod, and deletes it unless it is busy. A busy one is removed after its last command, or ends when idle. */
export async function removeIfIdle(folder: string): Promise<void> {
  retire(folder);
  if (!isBusy(folder)) await removePod(folder);
}

/** Removes this machine's longest-idle pod in the current cluster. Returns false if there is none. */
export async function removeLongestIdle(machine: BackendMachine): Promise<boolean> {
  const running = new Set((await listOwnPods(machine)).filter((pod) => pod.running && !pod.busy).map(({ name }) => name));
  const folders = allPodFolders(machine);
  const isHere = (folder: string): boolean => JSON.stringify(readRecord(folder)?.cluster) === JSON.stringify(machine.cluster);
  const idle = folders.filter((folder) => running.has(path.basename(folder)) && isHere(folder));
  const [oldest] = idle.sort((a, b) => lastUseOf(a) - lastUseOf(b));
  if (oldest !== undefined) await removeIfIdle(oldest);
  return oldest !== undefined;
}

async function removePod(folder: string): Promise<void> {
  const record = readRecord(folder);
  if (record) await deletePod(clusterOf(record.cluster), path.basename(folder));
  removeTree(folder);
}

/** Kubernetes removes ended pods only once there are thousands, and never removes one that failed to start. */
export async function removeEndedPods(cluster: Cluster): Promise<void> {
  for (const pod of await listPods(cluster, "status.phase!=Running")) {
    const { name, creationTimestamp } = pod.metadata ?? {};
    const isGivenUp = Date.now() - Number(creationTimestamp) > 3 * START_TIMEOUT_MS;
    const hasEnded = pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
    if (name && (hasEnded || isGivenUp)) await deletePod(cluster, name);
  }
}
