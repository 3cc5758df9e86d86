// Checks that a cluster can run sandboxes, for `doctor` and for skills' requirements.

import { containerSpec } from "../../profile/container-spec.js";
import { imageProfile } from "../../profile/image-profile.js";
import type { BackendMachine, LimitGaps } from "../../profile/profile.js";
import { clusterOf, notAvailable } from "./cluster.js";
import { runInPod } from "./run.js";

/** Starts a real pod, which tests the permissions, the image and the network policy. */
export async function checkCluster(machine: BackendMachine, image: string): Promise<void> {
  const container = containerSpec({ image, containerPrefix: machine.docker.containerPrefix }, "none", "");
  const profile = imageProfile("kubernetes", container, machine.docker);
  const tools = 'for tool in tar find xargs stat; do command -v $tool >/dev/null || echo "$tool"; done';
  const { stdout, lost } = await runInPod(profile, { argv: ["/bin/sh", "-c", tools], env: {}, timeoutMs: 60_000 }, machine);
  if (lost) throw notAvailable(lost.reason, "Try again.");
  const [missing] = stdout.split("\n");
  if (missing) throw notAvailable(`the image ${image} has no ${missing}`, "Use an image that has at least the tools of BusyBox.");
}

/** A quick check that starts no pod. It only makes sure that the deny-all policy is in place. */
export async function checkReachable(machine: BackendMachine): Promise<void> {
  const { applyDenyAll } = await import("./isolation.js");
  await applyDenyAll(clusterOf(machine.cluster));
}

export function podGaps({ docker, cluster }: BackendMachine): LimitGaps {
  if (docker.user) return { processes: "sandbox.docker.user gives all pods one user id, whose processes count together" };
  return cluster.runtimeClassName ? { processes: "it depends on the runtime class" } : {};
}
