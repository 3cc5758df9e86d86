// Runs a command in its scope's warm pod, or else in one made for this run.

import path from "node:path";
import { SkillmoatError } from "../../../../core/base/errors.js";
import type { BackendMachine, BackendResult, SandboxedCommand, SandboxProfile, Scope } from "../../profile/profile.js";
import { isPastMaxAge } from "../../profile/scopes.js";
import { freshSlot, numberedSlot, type Slot } from "../../profile/slots.js";
import { isForbidden } from "./channel.js";
import { ConnectionLost } from "./file-server.js";
import { POD_LIFETIME_SECONDS, type PodPlan, planPod } from "./pod-spec.js";
import { isRetired, markBusy, type Pod, podFolder, podFolders, readRecord, retire } from "./pods.js";
import { POD_IS_CLOSING } from "./scripts.js";
import { openSession, type Session } from "./session.js";

const PROOF_LIFETIME_MS = 5 * 60_000;
const START_WAIT_MS = 20 * 60_000;
/** A pod is reused only in the first half of its lifetime, so that its last command has time to finish. */
const MAX_REUSE_AGE_MS = (POD_LIFETIME_SECONDS / 2) * 1000;
const CONNECT_TRIES = 3;

interface Claim {
  pod: Pod;
  slot: Slot;
}

export async function runInPod(
  profile: SandboxProfile,
  command: SandboxedCommand,
  machine: BackendMachine,
): Promise<BackendResult> {
  const { scope } = profile;
  if (scope === undefined) return runInOwnPod(planPod(profile, command, machine, ""));
  if (!command.egress?.hasHosts) return runInWarmPod(planPod(profile, command, machine, ""), scope);
  // A command with allowed hosts gets a pod to itself, since any other command in the pod could use its hosts and keys.
  const turn = numberedSlot(path.join(scope.folder, "slots", "hosts"));
  try {
    return await runInWarmPod(planPod(profile, command, machine, `hosts ${path.basename(turn.folder)}`), scope);
  } finally {
    turn.release();
  }
}

async function runInOwnPod(plan: PodPlan): Promise<BackendResult> {
  const { explainLostPod, newPodName, startPod } = await import("./start-pod.js");
  const { deletePod } = await import("./api.js");
  const slot = freshSlot(path.join(plan.machine.sandboxesDir, ".pods"));
  const pod = await startPod(plan, newPodName(plan), slot.folder);
  try {
    const session = await openSession(plan, pod, path.join(slot.folder, "run")).catch((error: unknown) =>
      explainLostPod(pod, error),
    );
    return await session.run();
  } finally {
    // Ignore a failed delete: throwing would lose the command's result, and an idle pod ends by itself.
    await deletePod(pod.cluster, pod.name).catch(() => undefined);
    slot.release();
  }
}

/** A warm pod may have ended since its last use. Trying another is safe until the command is sent, and never after. */
async function runInWarmPod(plan: PodPlan, scope: Scope): Promise<BackendResult> {
  for (let tries = 1; ; tries++) {
    const { pod, slot } = claimPod(plan, scope) ?? (await claimNewPod(plan, scope));
    try {
      const session = await enter(plan, { pod, slot }, tries === CONNECT_TRIES);
      if (session !== undefined) return await session.run();
    } finally {
      slot.release();
      if (isRetired(pod.folder)) await (await import("./inventory.js")).removeIfIdle(pod.folder).catch(() => undefined);
    }
  }
}

/** Opens a session in the pod. Returns undefined after a failure that is worth retrying. */
async function enter(plan: PodPlan, { pod, slot }: Claim, isLastTry: boolean): Promise<Session | undefined> {
  try {
    const isProofOld = Date.now() - Date.parse(pod.record.provedAt) > PROOF_LIFETIME_MS;
    if (isProofOld) await (await import("./start-pod.js")).proveAgain(pod);
    return await openSession(plan, pod, slot.folder);
  } catch (error) {
    if (error instanceof SkillmoatError) {
      retire(pod.folder);
      throw error;
    }
    const { explainLostPod } = await import("./start-pod.js");
    if (isLastTry || isForbidden(error)) return explainLostPod(pod, error);
    const { whyEnded } = await import("./pod-status.js");
    const isClosing = error instanceof ConnectionLost && error.exitCode === POD_IS_CLOSING;
    if (isClosing || (await whyEnded(pod)) !== undefined) retire(pod.folder);
    return undefined;
  }
}

function claimPod({ key, cluster }: PodPlan, scope: Scope): Claim | undefined {
  for (const folder of podFolders(scope.folder)) {
    const record = readRecord(folder);
    if (record?.key !== key) continue;
    const ageMs = Date.now() - Date.parse(record.createdAt);
    if (ageMs > MAX_REUSE_AGE_MS || isPastMaxAge(record.createdAt, scope.prune)) retire(folder);
    const slot = markBusy(folder);
    if (!isRetired(folder) && readRecord(folder)) return { pod: { cluster, name: path.basename(folder), folder, record }, slot };
    slot.release();
  }
  return undefined;
}

/** Starts a pod under a lock, so that commands that arrive together share it instead of starting one each. */
async function claimNewPod(plan: PodPlan, scope: Scope): Promise<Claim> {
  const { newPodName, startPod } = await import("./start-pod.js");
  const start = async (): Promise<Claim> => {
    const name = newPodName(plan);
    const folder = podFolder(scope.folder, name);
    const slot = markBusy(folder);
    try {
      return { pod: await startPod(plan, name, folder), slot };
    } catch (error) {
      slot.release();
      throw error;
    }
  };
  const work = async (): Promise<Claim> => claimPod(plan, scope) ?? start();
  return plan.machine.withLock(`pods of ${scope.key} ${plan.key}`, work, START_WAIT_MS);
}
