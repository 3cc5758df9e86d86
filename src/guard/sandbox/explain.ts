import { SkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { findBackend, requireBackend } from "./backends/backends.js";
import { DEFAULT_IMAGE } from "./profile/container-spec.js";
import type { LimitGaps, Limits } from "./profile/profile.js";
import { SANDBOX_FULL, SANDBOX_UNAVAILABLE } from "./profile/profile.js";
import { backendMachine, limitsOf, sandboxSettings } from "./profile/settings.js";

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

const POD_SETTINGS = /^(image|containerPrefix|user|cpus|extraHosts|setupCommand|ulimits)$/;

/** Tries a back end for real. */
export async function backendStatus(context: Context, name: string): Promise<BackendStatus> {
  try {
    await requireBackend(name).check(backendMachine(context), sandboxSettings(context).docker.image ?? DEFAULT_IMAGE);
    return { backend: name, available: true };
  } catch (error) {
    if (!(error instanceof SkillmoatError) || ![SANDBOX_UNAVAILABLE, SANDBOX_FULL].includes(error.code)) throw error;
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
  const reach = findBackend(status.backend)?.containers ? "for the container" : "for each process, not for all of them together";
  const time = timeoutSeconds > 0 ? `${timeoutSeconds} s` : "not enforced: lifted in the config";
  return [
    { name: "time", enforced: timeoutSeconds > 0, detail: time },
    { name: "output", enforced: true, detail: "what is kept of each stream is capped" },
    describe("memory", "memoryBytes", (bytes) => `${Math.round(bytes / 1024 ** 2)} MiB ${reach}`),
    describe("processes", "processes", (count) => `${count}, threads included`),
  ];
}

async function limitGaps(context: Context, { backend, available }: BackendStatus): Promise<LimitGaps> {
  if (available) return requireBackend(backend).limitGaps(backendMachine(context));
  const why = "the back end is not available";
  return { memoryBytes: why, processes: why };
}

/** The keys under `sandbox.docker` that are set but mean nothing to the chosen back end. */
export function ignoredSettings(context: Context): string[] {
  const { backend, docker } = sandboxSettings(context);
  const chosen = findBackend(backend);
  if (chosen?.engine) return [];
  const others = Object.keys(docker).filter((key) => !COMMON_SETTINGS.test(key));
  if (!chosen?.isRemote) return others;
  const otherLimits = Object.keys(docker.ulimits ?? {}).filter((name) => name !== "nofile");
  return [...others.filter((key) => !POD_SETTINGS.test(key)), ...otherLimits.map((name) => `ulimits.${name}`)];
}
