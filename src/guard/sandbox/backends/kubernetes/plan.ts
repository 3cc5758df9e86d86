// Everything that decides which pod a command runs in.

import type { V1PodSpec } from "@kubernetes/client-node";
import { digestOf } from "../../../../core/base/digest.js";
import type { BackendMachine, ContainerSpec, SandboxedCommand, SandboxProfile } from "../../profile/profile.js";
import { type Cluster, clusterOf } from "./cluster.js";
import { podTemplate } from "./pod-spec.js";
import type { PodRecord } from "./pods.js";
import { planStorage, type Storage } from "./storage.js";

export interface PodPlan extends Pick<PodRecord, "key" | "purpose" | "drafts"> {
  machine: BackendMachine;
  cluster: Cluster;
  profile: SandboxProfile;
  spec: ContainerSpec;
  command: SandboxedCommand;
  storage: Storage;
  template: V1PodSpec;
}

/** Commands with different `variant`s never share a pod. */
export function planPod(profile: SandboxProfile, command: SandboxedCommand, machine: BackendMachine, variant: string): PodPlan {
  const spec = profile.container;
  if (spec === undefined) throw new Error("A kubernetes profile needs a container.");
  const cluster = clusterOf(machine.cluster);
  const storage = planStorage(profile);
  const template = podTemplate(profile, spec.image, storage, machine);
  const draftFolders = profile.outside?.draftFolders ?? [];
  const drafts = profile.mounts.filter(({ target }) => draftFolders.includes(target)).map(({ source }) => source);
  const purpose = digestOf([spec.variant, variant, drafts]).slice(0, 16);
  const key = digestOf([cluster.server, cluster.namespace, template, spec.setupCommand, spec.prefix, purpose]).slice(0, 16);
  return { machine, cluster, profile, spec, command, storage, template, key, purpose, drafts };
}
