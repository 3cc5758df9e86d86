import path from "node:path";
import { invalid } from "../../../core/base/errors.js";
import { mergeDeep } from "../../../core/base/records.js";
import type { Context } from "../../../core/context/context.js";
import type { BackendMachine, BackendName, ClusterChoice, DockerSettings, KubernetesSettings, Limits, Scope } from "./profile.js";

export interface SandboxSettings {
  mode: "off" | "non-main" | "all";
  scope: "agent" | "session" | "shared";
  workspaceAccess: "none" | "ro" | "rw";
  /** As configured, so it may name a back end that skillmoat does not have. */
  backend: string;
  workspaceRoot: string | undefined;
  docker: DockerSettings;
  kubernetes: KubernetesSettings;
  prune: Scope["prune"];
}

export interface Sandboxing extends Pick<SandboxSettings, "mode" | "scope" | "backend" | "workspaceAccess"> {
  /** Whether this session's commands run in the sandbox. */
  sandboxed: boolean;
  reason: string;
}

const DEFAULT_MEMORY = "4g";
const DEFAULT_PROCESSES = 1024;

export function defaultBackend(platform: NodeJS.Platform): BackendName {
  if (platform === "linux") return "bubblewrap";
  return platform === "darwin" ? "seatbelt" : "docker";
}

/** The agent's settings, falling back to `agents.defaults` and then to skillmoat's defaults. */
export function sandboxSettings({ config, agent, machine }: Context): SandboxSettings {
  const defaults = config.agents?.defaults?.sandbox ?? {};
  const merged = mergeDeep(defaults, agent.sandbox ?? {});
  const scope = merged.scope ?? "agent";
  // In a shared sandbox, one agent's settings must not change what the others get.
  const { docker, kubernetes = {}, prune } = scope === "shared" ? defaults : merged;
  const binds = [...(defaults.docker?.binds ?? []), ...(docker?.binds ?? [])];
  const backend = merged.backend?.trim().toLowerCase() ?? defaultBackend(machine.platform);
  return {
    mode: merged.mode ?? "non-main",
    scope,
    workspaceAccess: merged.workspaceAccess ?? "none",
    backend: backend === "bwrap" ? "bubblewrap" : backend,
    workspaceRoot: merged.workspaceRoot,
    docker: { ...docker, binds: [...new Set(binds)] },
    kubernetes,
    prune: { idleHours: prune?.idleHours ?? 24, maxAgeDays: prune?.maxAgeDays ?? 7 },
  };
}

/** Where this session's commands run, and why. */
export function sandboxingOf(context: Context): Sandboxing {
  const { mode, scope, backend, workspaceAccess } = sandboxSettings(context);
  const sandboxing = (sandboxed: boolean, reason: string): Sandboxing => ({
    sandboxed,
    mode,
    scope,
    backend,
    workspaceAccess,
    reason,
  });
  if (mode === "all") return sandboxing(true, 'Mode "all" sandboxes every session.');
  if ((context.agent.tools?.exec?.host ?? context.config.tools?.exec?.host) === "sandbox") {
    return sandboxing(true, 'tools.exec.host is "sandbox".');
  }
  if (mode === "off") return sandboxing(false, 'Mode "off" runs commands on the host.');
  return context.isMainSession
    ? sandboxing(false, 'Mode "non-main" runs the main session on the host.')
    : sandboxing(true, `Mode "non-main" sandboxes ${context.sessionKey}, which is not the main session.`);
}

/** True unless skillmoat's own config says otherwise: nothing inherited from OpenClaw turns this off. */
export function sandboxesTypedSkills(context: Context): boolean {
  return context.settings.own.skills?.typed?.sandbox !== false;
}

/** `env` is the process's own environment, without any `.env` file, since a sandbox may have written that file. */
export function backendMachine(context: Context): BackendMachine {
  return {
    env: context.machine.env,
    sandboxesDir: path.join(context.locations.stateDir, "sandboxes"),
    docker: sandboxSettings(context).docker,
    cluster: clusterChoice(context),
    async withLock(name, work, waitMs) {
      const { withPathLocks } = await import("../../../core/store/locks.js");
      return withPathLocks(context.store, [name], work, { waitMs });
    },
  };
}

/** The first of these is used: the `kubeconfig` setting, KUBECONFIG, ~/.kube/config, the service account of skillmoat's pod. */
export function clusterChoice(context: Context): ClusterChoice {
  const { env, homeDir } = context.machine;
  const { kubeconfig, ...settings } = sandboxSettings(context).kubernetes;
  const listed = (env.KUBECONFIG ?? "").split(path.delimiter).filter(Boolean);
  const named = kubeconfig === undefined ? listed.map((file) => path.resolve(file)) : [kubeconfig];
  if (named.length > 0) return { ...settings, kubeconfigFiles: named, mayUseOwnAccount: false };
  const kubeconfigFiles = [path.join(homeDir, ".kube", "config")];
  return { ...settings, kubeconfigFiles, mayUseOwnAccount: Boolean(env.KUBERNETES_SERVICE_HOST) };
}

export function workdirOf(docker: DockerSettings): string {
  return path.posix.resolve("/", docker.workdir ?? "/workspace");
}

/** A value of zero or less means no limit. */
export function limitsOf(docker: DockerSettings): Limits {
  const memoryBytes = bytesOf(docker.memory ?? DEFAULT_MEMORY);
  const processes = Math.floor(docker.pidsLimit ?? DEFAULT_PROCESSES);
  return { memoryBytes: memoryBytes > 0 ? memoryBytes : undefined, processes: processes > 0 ? processes : undefined };
}

function bytesOf(size: string | number): number {
  const [, amount, unit = ""] = /^(-?\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?$/.exec(`${size}`.trim().toLowerCase()) ?? [];
  if (amount !== undefined) return Math.floor(Number(amount) * 1024 ** ["", "k", "m", "g", "t"].indexOf(unit));
  throw invalid("invalid_config", `sandbox.docker.memory is "${size}", which is not a size.`, 'Write it like "512m" or "2g".');
}

/** Whether the settings give every command the network. Ways into another network namespace are refused. */
export function opensNetwork(docker: DockerSettings): boolean {
  const network = docker.network?.trim().toLowerCase() || "none";
  const joins = /^(container|ns):/.test(network) && !docker.dangerouslyAllowContainerNamespaceJoin;
  if (network !== "host" && !joins) return network !== "none";
  const fix = 'Use "none" with `skillmoat skills grant`, or "bridge".';
  throw unsafeSetting(`sandbox.docker.network "${docker.network}" would put the sandbox in another's network.`, fix);
}

export function unsafeSetting(message: string, hint: string): Error {
  return invalid("unsafe_sandbox_setting", message, hint);
}
