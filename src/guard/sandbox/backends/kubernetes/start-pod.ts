// Makes a pod, and hands it over only once its network is proved closed and `setupCommand` has run.

import { randomBytes } from "node:crypto";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { failure, messageOf, SkillmoatError } from "../../../../core/base/errors.js";
import { statOf } from "../../../../core/base/paths.js";
import { removeTree } from "../../../../core/base/remove-tree.js";
import { SANDBOX_FULL, type Scope } from "../../profile/profile.js";
import { createPod, deletePod, missingPermission, readPod } from "./api.js";
import { isForbidden, type PodAddress } from "./channel.js";
import { notAvailable } from "./cluster.js";
import { FileServer } from "./file-server.js";
import { removeEndedPods, removeIfIdle, removeLongestIdle } from "./inventory.js";
import { applyDenyAll, proveIsolation } from "./isolation.js";
import { type PodPlan, podManifest } from "./pod-spec.js";
import { endOf, waitUntilRunning } from "./pod-status.js";
import { isBusy, isRetired, type Pod, podFolders, readRecord, saveRecord } from "./pods.js";
import { openSession } from "./session.js";

const SETUP_TIMEOUT_MS = 600_000;
const QUOTA_TRIES = 15;
const QUOTA_WAITS = 5;
const QUOTA_DELAY_MS = 2000;
const MAX_NAME_STEM = 50;

export function newPodName({ spec, profile }: PodPlan): string {
  const wanted = spec.prefix + (profile.scope ? path.basename(profile.scope.folder).replace(/-[^-]*$/, "") : "run");
  const words =
    wanted
      .toLowerCase()
      .slice(0, MAX_NAME_STEM)
      .match(/[a-z\d]+/g) ?? [];
  return [...words, randomBytes(5).toString("hex")].join("-");
}

/** `folder` is where the pod's record is saved. */
export async function startPod(plan: PodPlan, name: string, folder: string): Promise<Pod> {
  const { cluster, profile, command } = plan;
  await Promise.all([applyDenyAll(cluster), removeEndedPods(cluster), profile.scope && removeReplaced(plan, profile.scope)]);
  await createWithinQuota(plan, name);
  const address = { cluster, name };
  try {
    const nodeAddress = await waitUntilRunning(address, command.signal);
    const hasNode = await inspect(address, nodeAddress);
    const now = new Date().toISOString();
    const { key, purpose, drafts, spec, machine } = plan;
    const record = { key, purpose, drafts, image: spec.image, cluster: machine.cluster, nodeAddress, hasNode };
    const pod = { ...address, folder, record: { ...record, createdAt: now, provedAt: now } };
    await runSetupCommand(plan, pod);
    saveRecord(folder, pod.record);
    return pod;
  } catch (error) {
    // If this fails too, the pod ends by itself.
    await deletePod(cluster, name).catch(() => undefined);
    removeTree(folder);
    throw error;
  }
}

/** If the quota is full, deletes idle pods to make room. That loses no work, since their changes are already on this machine. */
async function createWithinQuota({ cluster, machine, template }: PodPlan, name: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await createPod(cluster, podManifest(name, template));
    } catch (error) {
      const isFull = error instanceof SkillmoatError && error.code === SANDBOX_FULL;
      if (!isFull || tries === QUOTA_TRIES) throw error;
      const madeRoom = await removeLongestIdle(machine);
      // A pod that was just deleted still counts against the quota for a moment.
      if (!madeRoom && tries >= QUOTA_WAITS) throw error;
      await sleep(QUOTA_DELAY_MS);
    }
  }
}

async function removeReplaced({ purpose }: PodPlan, scope: Scope): Promise<void> {
  for (const folder of podFolders(scope.folder)) {
    const record = readRecord(folder);
    if (isBusy(folder)) continue;
    const isUseless = record === undefined || isRetired(folder) || record.drafts.some((draft) => statOf(draft) === undefined);
    // The pod may be in another cluster that can't be reached. Then only its record is removed, and it ends by itself.
    if (isUseless || record.purpose === purpose) await removeIfIdle(folder).catch(() => removeTree(folder));
  }
}

/** Proves the pod's isolation, and tells whether its image has Node. */
async function inspect(address: PodAddress, nodeAddress: string): Promise<boolean> {
  const server = await FileServer.open(address).catch((error: unknown) => explainLostPod(address, error));
  try {
    await proveIsolation(address.cluster, server, nodeAddress);
    return (await server.request("command -v node")).exitCode === 0;
  } catch (error) {
    return await explainLostPod(address, error);
  } finally {
    server.close();
  }
}

/** Repeats the isolation test, since the NetworkPolicy can be removed or overridden while a pod is kept for reuse. */
export async function proveAgain(pod: Pod): Promise<void> {
  await applyDenyAll(pod.cluster);
  const server = await FileServer.open(pod);
  await proveIsolation(pod.cluster, server, pod.record.nodeAddress).finally(() => server.close());
  saveRecord(pod.folder, { ...pod.record, provedAt: new Date().toISOString() });
}

/** Throws the refusal for a pod that could not be entered. */
export async function explainLostPod({ cluster, name }: PodAddress, error: unknown): Promise<never> {
  if (error instanceof SkillmoatError) throw error;
  const cause = messageOf(error);
  const end = endOf(await readPod(cluster, name));
  if (isForbidden(error)) throw missingPermission(cluster, "get and create pods/exec");
  const fix = "Run it again. If it keeps failing, check that the image has /bin/sh and dd, and that `kubectl exec` works.";
  throw notAvailable(`the pod ${name} could not be entered (${end ?? cause})`, fix);
}

async function runSetupCommand(plan: PodPlan, pod: Pod): Promise<void> {
  const { setupCommand } = plan.spec;
  if (setupCommand === undefined) return;
  const { env, signal } = plan.command;
  const command = { argv: ["/bin/sh", "-lc", setupCommand], env, signal, timeoutMs: SETUP_TIMEOUT_MS };
  const session = await openSession({ ...plan, command }, pod, path.join(pod.folder, "setup")).catch((error: unknown) =>
    explainLostPod(pod, error),
  );
  const { exitCode, ending, stderr, lost } = await session.run();
  if (exitCode === 0 && ending === "exited" && lost === undefined) return;
  const cause = lost?.reason ?? (stderr.trim().split("\n").at(-1) || `it exited with code ${exitCode}`);
  const fix = "In a pod it has no network, no root and a read-only image. Install packages in the image.";
  throw failure("sandbox_setup_failed", `The sandbox's setupCommand failed: ${cause}`, fix);
}
