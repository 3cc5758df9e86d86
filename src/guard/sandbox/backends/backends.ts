import type { ChildResult } from "../../../core/base/child-process.js";
import type { Context } from "../../../core/context/context.js";
import type { BackendMachine, BackendName, Engine, LimitGaps, SandboxedCommand, SandboxProfile } from "../profile/profile.js";
import { unavailable } from "../profile/profile.js";
import { defaultBackend, sandboxSettings } from "../profile/settings.js";

/** One way to confine a command, and what it can do. */
export interface Backend {
  name: BackendName;
  /** Set where commands run an image's programs in a container, which can outlive them. Others run the host's programs. */
  engine: Engine | undefined;
  /** Whether it can show a folder at another path. Without that, a draft is seen at the path of its copy. */
  canMount: boolean;
  /** Throws `sandbox_unavailable`, with the fix, unless it can start a sandbox here. */
  check(machine: BackendMachine, image: string): Promise<void>;
  limitGaps(machine: BackendMachine): Promise<LimitGaps>;
  /** Whether a draft of this folder can be an overlay. Otherwise it is a copy. */
  canOverlay(folder: string, machine: BackendMachine): Promise<boolean>;
  /** Throws `sandbox_unavailable` where the command has hosts and they cannot be served. */
  run(profile: SandboxProfile, command: SandboxedCommand, machine: BackendMachine): Promise<ChildResult>;
}

// Each back end's code loads when it is first used.
const bubblewrap: Backend = {
  name: "bubblewrap",
  engine: undefined,
  canMount: true,
  check: async (machine) => (await import("./bubblewrap.js")).checkBubblewrap(machine),
  limitGaps: async () => (await import("./bubblewrap.js")).bubblewrapGaps(),
  canOverlay: async (folder, machine) => (await import("./overlays.js")).canOverlay(folder, machine),
  run: async (profile, command, machine) => (await import("./bubblewrap.js")).runInBubblewrap(profile, command, machine),
};

const seatbelt: Backend = {
  name: "seatbelt",
  engine: undefined,
  canMount: false,
  check: async (machine) => (await import("./seatbelt.js")).checkSeatbelt(machine),
  limitGaps: async () => ({ memoryBytes: "Seatbelt has no such limit", processes: "Seatbelt has no such limit" }),
  canOverlay: async () => false,
  run: async (profile, command, machine) => (await import("./seatbelt.js")).runInSeatbelt(profile, command, machine),
};

function containerBackend(engine: Engine): Backend {
  return {
    name: engine,
    engine,
    canMount: true,
    canOverlay: async () => false,
    async check(machine, image): Promise<void> {
      const { checkEngine, engineClient } = await import("./container/engine.js");
      await checkEngine(engineClient(engine, machine), image);
    },
    async limitGaps(machine): Promise<LimitGaps> {
      const { engineClient, engineGaps } = await import("./container/engine.js");
      return engineGaps(engineClient(engine, machine));
    },
    async run(profile, command, machine): Promise<ChildResult> {
      const { engineClient } = await import("./container/engine.js");
      const { runInContainer } = await import("./container/run.js");
      const spec = profile.container;
      if (spec === undefined) throw new Error(`A ${engine} profile needs a container.`);
      return runInContainer({ client: engineClient(engine, machine), profile, spec, command });
    },
  };
}

const BACKENDS: readonly Backend[] = [bubblewrap, containerBackend("docker"), containerBackend("podman"), seatbelt];

/** Undefined for a name that only OpenClaw knows, such as `ssh`. */
export function findBackend(name: string): Backend | undefined {
  return BACKENDS.find((backend) => backend.name === name);
}

export function requireBackend(name: string): Backend {
  const backend = findBackend(name);
  if (backend !== undefined) return backend;
  const names = BACKENDS.map((known) => known.name).join(", ");
  throw unavailable(name, "skillmoat has no such back end", `Set agents.defaults.sandbox.backend to one of ${names}.`);
}

export function sessionBackend(context: Context): Backend {
  return requireBackend(sandboxSettings(context).backend);
}

/** A back end that only OpenClaw has does not keep typed skills from running. */
export function typedBackend(context: Context): Backend {
  return findBackend(sandboxSettings(context).backend) ?? requireBackend(defaultBackend(context.machine.platform));
}
