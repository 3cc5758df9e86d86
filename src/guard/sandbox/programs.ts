import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { digestOf } from "../../core/base/digest.js";
import { findProgram, isExecutableFile } from "../../core/base/find-program.js";
import { realPathOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import type { Backend, Containers } from "./backends/backends.js";
import { machineShares } from "./machine-shares.js";
import { bindShares } from "./profile/binds.js";
import { containerSpec } from "./profile/container-spec.js";
import { layOut, mountAt, type Share } from "./profile/layout.js";
import { isSystemPath } from "./profile/machine-programs.js";
import type { BackendName, Network } from "./profile/profile.js";
import { protectedPaths } from "./profile/protected-paths.js";
import { backendMachine, opensNetwork, sandboxSettings } from "./profile/settings.js";
import { runProfile } from "./run.js";

const MAX_LISTING_BYTES = 4 * 1024 * 1024;
const LISTING_TIMEOUT_MS = 60_000;

type ProgramFinder = (name: string) => boolean;

/**
 * A function that tells whether the back end's image has a program. Undefined if it uses no image. Throws if the image can't be
 * inspected.
 */
export async function imageProgramFinder(
  context: Context,
  backend: Backend,
  user: "session" | "typed",
): Promise<ProgramFinder | undefined> {
  if (!backend.containers) return undefined;
  const configured = bindShares(sandboxSettings(context).docker, protectedPaths(context), []);
  const binds = configured.filter(({ access }) => user === "session" || access === "ro");
  const names = new Set(await imagePrograms(context, backend.name, backend.containers, binds));
  return (name) => names.has(path.posix.basename(name));
}

/** A function that tells whether a program is available in a sandbox that uses this machine's programs. */
export function shownProgramFinder(context: Context, backend: Backend, user: "session" | "typed"): ProgramFinder {
  const rules = protectedPaths(context);
  const binds = user === "session" ? bindShares(sandboxSettings(context).docker, rules, []) : [];
  const view = machineShares(context, backend, rules, binds);
  const { mounts } = layOut([...view.shares, ...binds.map((bind): Share => ({ ...bind, access: "ro" }))], rules, view.covers);
  const isShown = (file: string): boolean =>
    (mountAt(mounts, file)?.access ?? (isSystemPath(file) ? "ro" : "hidden")) !== "hidden";
  const onPath = (name: string): string | undefined => findProgram(name, { PATH: view.searchPath });
  // A bind may put a program on the sandbox's PATH at a different path than on the machine.
  const bound = (name: string): boolean =>
    (view.searchPath ?? "").split(path.delimiter).some((folder) => {
      const mount = mountAt(mounts, path.join(folder, name));
      return (
        mount?.access === "ro" &&
        mount.source !== mount.target &&
        isExecutableFile(mount.source + path.join(folder, name).slice(mount.target.length))
      );
    });
  return (name) => {
    const file = onPath(name);
    return (file !== undefined && isShown(realPathOf(file))) || bound(name);
  };
}

/** Lists the programs of the image as `setupCommand` leaves it. The answer is kept until the image or the settings change. */
async function imagePrograms(
  context: Context,
  backend: BackendName,
  containers: Containers,
  binds: readonly Share[],
): Promise<string[]> {
  const { LIST_PROGRAMS } = await import("./backends/container/scripts.js");
  const { imageProfile } = await import("./profile/image-profile.js");
  const { docker } = sandboxSettings(context);
  const machine = backendMachine(context);
  const network: Network = opensNetwork(docker) ? "all" : "none";
  const container = containerSpec(docker, network, "");
  const imageId = await containers.imageId(machine, container.image);
  const file = path.join(
    context.locations.cacheDir,
    `image-programs-1-${digestOf([imageId, container, binds]).slice(0, 16)}.txt`,
  );
  const cached = readTextIfPresent(file, MAX_LISTING_BYTES);
  if (cached !== undefined) return cached.split("\n");

  const layout = layOut(
    binds.map((bind) => ({ ...bind, access: "ro" })),
    protectedPaths(context),
  );
  const profile = { ...imageProfile(backend, container, docker), ...layout, network };
  const command = {
    argv: ["/bin/sh", "-c", LIST_PROGRAMS],
    env: docker.env ?? {},
    timeoutMs: LISTING_TIMEOUT_MS,
    maxOutputBytes: MAX_LISTING_BYTES,
  };
  const { stdout, exitCode, lost } = await runProfile(profile, command, machine);
  if (exitCode === 0 && !lost) writeAtomically(file, stdout, { durable: false });
  return stdout.split("\n");
}
