import { SkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { bubblewrapGaps, checkBubblewrap } from "./backends/bubblewrap.js";
import { checkEngine, engineClient } from "./backends/container/engine.js";
import { checkSeatbelt } from "./backends/seatbelt.js";
import { DEFAULT_IMAGE } from "./profile/container-spec.js";
import { isEngine, type Limits, SANDBOX_UNAVAILABLE } from "./profile/profile.js";
import { knownBackend, limitsOf, sandboxHost, sandboxSettings } from "./profile/settings.js";

export interface BackendStatus {
  backend: string;
  available: boolean;
  problem?: string;
  fix?: string;
}

export interface LimitStatus {
  name: "time" | "output" | "memory" | "processes";
  enforced: boolean;
  detail: string;
}

/** The `docker.*` settings that every back end follows. The rest describe a container. */
const COMMON_SETTINGS = /^(network|binds|env|memory|pidsLimit|workdir|dangerously.*)$/;

/** Tries a back end for real. */
export async function backendStatus(context: Context, name: string): Promise<BackendStatus> {
  try {
    const backend = knownBackend(name);
    const host = sandboxHost(context);
    if (isEngine(backend)) await checkEngine(engineClient(backend, host), sandboxSettings(context).docker.image ?? DEFAULT_IMAGE);
    else await (backend === "bubblewrap" ? checkBubblewrap(host) : checkSeatbelt());
    return { backend, available: true };
  } catch (error) {
    if (!(error instanceof SkillmoatError) || error.code !== SANDBOX_UNAVAILABLE) throw error;
    return { backend: name, available: false, problem: error.message, fix: error.hint };
  }
}

/** Each limit on a sandboxed command, and whether it really holds on this machine. */
export async function limitStatuses(context: Context, status: BackendStatus, timeoutSeconds: number): Promise<LimitStatus[]> {
  const limits = limitsOf(sandboxSettings(context).docker);
  const gaps = await limitGaps(context, status);
  const describe = (name: LimitStatus["name"], key: keyof Limits, text: (limit: number) => string): LimitStatus => {
    const limit = limits[key];
    if (limit === undefined) return { name, enforced: false, detail: "not enforced: lifted in the config" };
    return { name, enforced: !gaps[key], detail: gaps[key] ? `not enforced: ${gaps[key]}` : text(limit) };
  };
  const reach = isEngine(status.backend) ? "for the container" : "for each process, not for all of them together";
  const time = timeoutSeconds > 0 ? `${timeoutSeconds} s` : "not enforced: lifted in the config";
  return [
    { name: "time", enforced: timeoutSeconds > 0, detail: time },
    { name: "output", enforced: true, detail: "what is kept of each stream is capped" },
    describe("memory", "memoryBytes", (bytes) => `${Math.round(bytes / 1024 ** 2)} MiB ${reach}`),
    describe("processes", "processes", (count) => `${count}, threads included`),
  ];
}

async function limitGaps(
  context: Context,
  { backend, available }: BackendStatus,
): Promise<Partial<Record<keyof Limits, string>>> {
  const both = (why: string): Record<keyof Limits, string> => ({ memoryBytes: why, processes: why });
  if (!available) return both("the back end is not available");
  if (backend === "bubblewrap") return bubblewrapGaps();
  if (!isEngine(backend)) return both("Seatbelt has no such limit");
  // Without the cgroup controller an engine only warns, and runs the container without the limit.
  const [memory, pids] = ["memory", "pids"];
  const format =
    backend === "docker" ? `{{if .MemoryLimit}}${memory}{{end}} {{if .PidsLimit}}${pids}{{end}}` : "{{.Host.CgroupControllers}}";
  const { stdout } = await engineClient(backend, sandboxHost(context)).call(["info", "--format", format]);
  const lacks = (controller: string): string => `${backend} has no ${controller} cgroup controller here`;
  return {
    ...(stdout.includes(memory) ? {} : { memoryBytes: lacks(memory) }),
    ...(stdout.includes(pids) ? {} : { processes: lacks(pids) }),
  };
}

/** The keys under `sandbox.docker` that are set but mean nothing to the chosen back end. */
export function ignoredSettings(context: Context): string[] {
  const { backend, docker } = sandboxSettings(context);
  return isEngine(backend) ? [] : Object.keys(docker).filter((key) => !COMMON_SETTINGS.test(key));
}
