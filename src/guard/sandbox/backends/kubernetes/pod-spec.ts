// A sandbox's pod. It meets the restricted Pod Security Standard.

import type { V1Container, V1HostAlias, V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { digestOf, sha256 } from "../../../../core/base/digest.js";
import type { BackendMachine, ContainerSpec, DockerSettings, SandboxedCommand, SandboxProfile } from "../../profile/profile.js";
import { unsafeSetting } from "../../profile/settings.js";
import { type Cluster, clusterOf } from "./cluster.js";
import type { PodRecord } from "./pods.js";
import { CONTROL, idleWatch, prepareStorage, RUN_WATCH, STORAGE } from "./scripts.js";
import { planStorage, type Storage } from "./storage.js";

export const OWN_LABELS = { "app.kubernetes.io/name": "skillmoat-sandbox", "app.kubernetes.io/managed-by": "skillmoat" };

/** The cluster ends a pod after this long, whatever runs in it. */
export const POD_LIFETIME_SECONDS = 2 * 24 * 3600;
const MAX_IDLE_SECONDS = 15 * 60;
const MIN_IDLE_SECONDS = 10;
const ONE_RUN_IDLE_SECONDS = 60;
const DEFAULT_CPUS = 2;
const STORAGE_LIMIT = "8Gi";
const SMALL_REQUESTS = { cpu: "10m", memory: "32Mi" };
const HELPER_RESOURCES = { requests: SMALL_REQUESTS, limits: { cpu: "1", memory: "512Mi" } };
const FIRST_USER_ID = 20_000;
const USER_IDS = 45_000;

/** The whole pod spec except for its name. If any of it changes, a new pod is made. */
export function podTemplate(profile: SandboxProfile, image: string, storage: Storage, machine: BackendMachine): V1PodSpec {
  const { docker, cluster } = machine;
  const container = (name: string, script: string): V1Container => ({
    name,
    image,
    imagePullPolicy: "IfNotPresent",
    // Escape each `$`, or Kubernetes would expand $(NAME) and $$.
    command: ["/bin/sh", "-c", script.replaceAll("$", () => "$$")],
    workingDir: "/",
    resources: HELPER_RESOURCES,
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [
      { name: "storage", mountPath: STORAGE },
      { name: "control", mountPath: CONTROL },
    ],
  });
  const sandbox = container("sandbox", RUN_WATCH);
  sandbox.env = [{ name: "LANG", value: "C.UTF-8" }];
  sandbox.resources = { requests: SMALL_REQUESTS, limits: { cpu: `${docker.cpus || DEFAULT_CPUS}` } };
  const { memoryBytes } = profile.limits;
  if (memoryBytes !== undefined) sandbox.resources.limits = { ...sandbox.resources.limits, memory: `${memoryBytes}` };
  sandbox.volumeMounts = [
    { name: "control", mountPath: CONTROL, readOnly: true },
    ...storage.mounts.map(({ subPath, mountPath, readOnly }) => ({ name: "storage", subPath, mountPath, readOnly })),
  ];
  const pathsOf = (kind: string): string[] => [...storage.skeleton.keys()].filter((file) => storage.skeleton.get(file) === kind);

  return {
    restartPolicy: "Never",
    activeDeadlineSeconds: POD_LIFETIME_SECONDS,
    terminationGracePeriodSeconds: 1,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    hostname: "sandbox",
    hostAliases: hostAliases(docker),
    // No cluster DNS. Only the relay on loopback answers queries, if it is running.
    dnsPolicy: "None",
    dnsConfig: { nameservers: ["127.0.0.1"] },
    runtimeClassName: cluster.runtimeClassName,
    nodeSelector: cluster.nodeSelector,
    securityContext: {
      ...configuredUser(docker),
      runAsNonRoot: true,
      seccompProfile: { type: "RuntimeDefault" },
      sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }],
    },
    volumes: [
      { name: "storage", emptyDir: { sizeLimit: STORAGE_LIMIT } },
      { name: "control", emptyDir: { sizeLimit: "16Mi" } },
    ],
    initContainers: [container("prepare", prepareStorage(pathsOf("folder"), pathsOf("file")))],
    containers: [sandbox, container("files", idleWatch(idleSeconds(profile)))],
  };
}

/**
 * A pod spec can't limit processes, so `ulimit` is used, and it counts processes per user id. Each pod therefore gets a user id
 * hashed from its name, unless one is configured.
 */
export function podManifest(name: string, template: V1PodSpec): V1Pod {
  const id = FIRST_USER_ID + (Number.parseInt(sha256(name).slice(0, 8), 16) % USER_IDS);
  const securityContext = { runAsUser: id, runAsGroup: id, ...template.securityContext };
  return { metadata: { name, labels: OWN_LABELS }, spec: { ...template, securityContext } };
}

function idleSeconds({ scope }: SandboxProfile): number {
  if (scope === undefined) return ONE_RUN_IDLE_SECONDS;
  const configured = Math.ceil(scope.prune.idleHours * 3600) || MAX_IDLE_SECONDS;
  return Math.max(MIN_IDLE_SECONDS, Math.min(configured, MAX_IDLE_SECONDS));
}

function configuredUser({ user }: DockerSettings): { runAsUser?: number; runAsGroup?: number } {
  if (!user) return {};
  const [, userId, groupId = userId] = /^([1-9]\d*)(?::([1-9]\d*))?$/.exec(user.trim()) ?? [];
  if (userId !== undefined) return { runAsUser: Number(userId), runAsGroup: Number(groupId) };
  throw unsafeSetting(
    `sandbox.docker.user is "${user}", but a pod needs a numeric id that is not root's.`,
    'Remove it, or write it like "1000:1000".',
  );
}

/** Docker's form is `NAME:ADDRESS` or `NAME=ADDRESS`. */
function hostAliases({ extraHosts = [] }: DockerSettings): V1HostAlias[] {
  return extraHosts.map((entry) => {
    const cut = entry.search(/[:=]/);
    return { hostnames: [entry.slice(0, cut)], ip: entry.slice(cut + 1) };
  });
}

/** Everything that decides which pod a command runs in. */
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
