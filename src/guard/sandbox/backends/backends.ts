import type { Context } from "../../../core/context/context.js";
import type {
  BackendMachine,
  BackendName,
  BackendResult,
  ContainerInfo,
  Engine,
  LimitGaps,
  SandboxedCommand,
  SandboxProfile,
} from "../profile/profile.js";
import { unavailable } from "../profile/profile.js";
import { defaultBackend, sandboxSettings } from "../profile/settings.js";

/** The containers of a back end whose commands run an image's programs. They can outlive a command. */
export interface Containers {
  /** An id that changes when the image does. Throws `sandbox_unavailable` if the image is known to be missing. */
  imageId(machine: BackendMachine, image: string): Promise<string>;
  list(machine: BackendMachine): Promise<ContainerInfo[]>;
  remove(machine: BackendMachine, names: readonly string[]): Promise<void>;
}

/** One way to confine a command, and what it can do. */
export interface Backend {
  name: BackendName;
  /** Absent where commands run this machine's programs. */
  containers?: Containers;
  /** Set if a container engine on this machine runs the commands. */
  engine?: Engine;
  /** Set where commands run on other machines, on copies of their folders, with no network but the proxy. */
  isRemote?: boolean;
  /** Whether it can show a folder at another path. Without that, a draft is seen at the path of its copy. */
  canMount: boolean;
  /** Throws `sandbox_unavailable`, with the fix, unless it can start a sandbox here. */
  check(machine: BackendMachine, image: string): Promise<void>;
  /** Used instead of `check` before a command, by a back end whose `check` is slow. */
  checkQuickly?(machine: BackendMachine): Promise<void>;
  limitGaps(machine: BackendMachine): Promise<LimitGaps>;
  /** Whether a draft of this folder can be an overlay. Otherwise it is a copy. */
  canOverlay(folder: string, machine: BackendMachine): Promise<boolean>;
  /** Throws `sandbox_unavailable` if the command has allowed hosts and the proxy can't be set up. */
  run(profile: SandboxProfile, command: SandboxedCommand, machine: BackendMachine): Promise<BackendResult>;
}

// Each back end's code loads when it is first used.
const bubblewrap: Backend = {
  name: "bubblewrap",
  canMount: true,
  check: async (machine) => (await import("./bubblewrap.js")).checkBubblewrap(machine),
  limitGaps: async () => (await import("./bubblewrap.js")).bubblewrapGaps(),
  canOverlay: async (folder, machine) => (await import("./overlays.js")).canOverlay(folder, machine),
  run: async (profile, command, machine) => (await import("./bubblewrap.js")).runInBubblewrap(profile, command, machine),
};

const seatbelt: Backend = {
  name: "seatbelt",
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
    containers: {
      async imageId(machine, image): Promise<string> {
        const { checkEngine, engineClient } = await import("./container/engine.js");
        return (await checkEngine(engineClient(engine, machine), image)).id;
      },
      async list(machine): Promise<ContainerInfo[]> {
        const { engineClient } = await import("./container/engine.js");
        return (await import("./container/inventory.js")).listContainers(engineClient(engine, machine));
      },
      async remove(machine, names): Promise<void> {
        const { engineClient } = await import("./container/engine.js");
        await (await import("./container/inventory.js")).removeContainers(engineClient(engine, machine), names);
      },
    },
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
    async run(profile, command, machine): Promise<BackendResult> {
      const { engineClient } = await import("./container/engine.js");
      const { runInContainer } = await import("./container/run.js");
      const spec = profile.container;
      if (spec === undefined) throw new Error(`A ${engine} profile needs a container.`);
      return runInContainer({ client: engineClient(engine, machine), profile, spec, command });
    },
  };
}

const kubernetes: Backend = {
  name: "kubernetes",
  isRemote: true,
  containers: {
    // Only a pod can tell which image a tag refers to, so the id changes daily, and what is cached for an image lasts a day.
    imageId: async ({ cluster }, image) => JSON.stringify([cluster, image, new Date().toDateString()]),
    list: async (machine) => (await import("./kubernetes/inventory.js")).listOwnPods(machine),
    remove: async (machine, names) => (await import("./kubernetes/inventory.js")).removeOwnPods(machine, names),
  },
  canMount: true,
  canOverlay: async () => false,
  check: async (machine, image) => (await import("./kubernetes/check.js")).checkCluster(machine, image),
  checkQuickly: async (machine) => (await import("./kubernetes/check.js")).checkReachable(machine),
  limitGaps: async (machine) => (await import("./kubernetes/check.js")).podGaps(machine),
  run: async (profile, command, machine) => (await import("./kubernetes/run.js")).runInPod(profile, command, machine),
};

const BACKENDS: readonly Backend[] = [bubblewrap, containerBackend("docker"), containerBackend("podman"), kubernetes, seatbelt];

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

/** If the configured back end is one that only OpenClaw has, typed skills use the default one. */
export function typedBackend(context: Context): Backend {
  return findBackend(sandboxSettings(context).backend) ?? requireBackend(defaultBackend(context.machine.platform));
}
