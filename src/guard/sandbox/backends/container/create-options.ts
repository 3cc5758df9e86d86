import fs from "node:fs";
import { findProgram } from "../../../../core/base/find-program.js";
import { mountAt } from "../../profile/layout.js";
import type { BackendMachine, ContainerSpec, Engine, Mount, SandboxProfile } from "../../profile/profile.js";
import { socketCovers } from "../machine-sockets.js";

/** Podman lowers its own process limit to the highest process id, which is at least this. */
const HIGHEST_ULIMIT = 32768;

/** Everything of `docker run` that defines the container, so that a change in any of it makes a new one. */
export function createOptions(engine: Engine, profile: SandboxProfile, spec: ContainerSpec, machine: BackendMachine): string[] {
  const { memoryBytes, processes } = profile.limits;
  const has = (option: string): boolean => spec.options.includes(option);
  return [
    ...["--pull", "never", "--init", "--stop-timeout", "0", "--security-opt", "no-new-privileges"],
    ...homeOptions(profile),
    ...["--env", "LANG=C.UTF-8"],
    ...(engine === "podman" ? podmanOptions(spec, machine) : []),
    // Run as the operator's user, so that the container can write their folders, and they can delete what it wrote.
    ...(has("--user") || process.getuid === undefined ? [] : ["--user", `${process.getuid()}:${process.getgid?.()}`]),
    ...(memoryBytes === undefined ? [] : ["--memory", `${memoryBytes}`]),
    ...(memoryBytes === undefined || has("--memory-swap") ? [] : ["--memory-swap", `${memoryBytes}`]),
    ...(processes === undefined ? [] : ["--pids-limit", `${processes}`]),
    ...spec.options,
    // An engine's seccomp filter allows Unix sockets, so existing ones are covered.
    ...[...profile.mounts, ...socketCovers(profile.mounts)].flatMap((mount) => mountOptions(engine, mount)),
  ];
}

function mountOptions(engine: Engine, { source, target, access, kind }: Mount): string[] {
  const field = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  // Podman would otherwise fill the cover with a copy of what it hides.
  const cover = [
    "type=tmpfs",
    `target=${target}`,
    "tmpfs-mode=0755",
    ...(engine === "podman" ? ["ro", "notmpcopyup"] : ["readonly"]),
  ];
  const bind = ["type=bind", `source=${access === "hidden" ? "/dev/null" : source}`, `target=${target}`];
  const fields = access === "hidden" && kind === "folder" ? cover : [...bind, ...(access === "rw" ? [] : ["readonly"])];
  return ["--mount", fields.map(field).join(",")];
}

/** A private home that no skill keeps lasts as long as the container. */
function homeOptions({ home, mounts }: SandboxProfile): string[] {
  const isEmpty = home?.isPrivate && mountAt(mounts, home.path) === undefined;
  return ["--env", `HOME=${home?.path ?? "/tmp"}`, ...(isEmpty ? ["--tmpfs", `${home.path}:exec,mode=1777`] : [])];
}

function podmanOptions(spec: ContainerSpec, machine: BackendMachine): string[] {
  const init = findProgram("catatonit", machine.env) ? undefined : findProgram("tini-static", machine.env);
  return [
    "--http-proxy=false",
    ...(process.getuid?.() === 0 ? inheritedUlimits(spec) : ["--userns", "keep-id"]),
    ...(init === undefined ? [] : ["--init-path", init]),
  ];
}

/** Podman as root asks for limits above its own, which a confined root may not have. */
function inheritedUlimits(spec: ContainerSpec): string[] {
  const table = fs.existsSync("/proc/self/limits") ? fs.readFileSync("/proc/self/limits", "utf8") : "";
  return Object.entries({ nofile: "open files", nproc: "processes" }).flatMap(([name, label]) => {
    const hard = new RegExp(`^Max ${label} +\\S+ +(\\d+)`, "m").exec(table)?.[1];
    const configured = spec.options.some((option) => option.startsWith(`${name}=`));
    const limit = Math.min(Number(hard), HIGHEST_ULIMIT);
    return hard === undefined || configured ? [] : ["--ulimit", `${name}=${limit}:${limit}`];
  });
}
