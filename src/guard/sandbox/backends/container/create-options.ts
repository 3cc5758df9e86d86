import fs from "node:fs";
import { findProgram } from "../../../../core/base/find-program.js";
import { mountAt } from "../../profile/layout.js";
import type { BackendMachine, ContainerSpec, Engine, Mount, SandboxProfile } from "../../profile/profile.js";
import { socketCovers } from "../machine-sockets.js";

/** Podman lowers its own process limit to the highest process id, which is at least this. */
const HIGHEST_ULIMIT = 32768;

/** The `docker run` options that define the container. If any of them changes, a new container is made. */
export function createOptions(engine: Engine, profile: SandboxProfile, spec: ContainerSpec, machine: BackendMachine): string[] {
  const { memoryBytes, processes } = profile.limits;
  const has = (option: string): boolean => spec.options.includes(option);
  const options = ["--pull", "never", "--init", "--stop-timeout", "0", "--security-opt", "no-new-privileges"];
  options.push(...homeOptions(profile), "--env", "LANG=C.UTF-8");
  if (engine === "podman") options.push(...podmanOptions(spec, machine));
  // Run as the operator's user, so that the container can write their folders, and they can delete what it wrote.
  if (!has("--user") && process.getuid !== undefined) options.push("--user", `${process.getuid()}:${process.getgid?.()}`);
  if (memoryBytes !== undefined) {
    options.push("--memory", `${memoryBytes}`);
    if (!has("--memory-swap")) options.push("--memory-swap", `${memoryBytes}`);
  }
  if (processes !== undefined) options.push("--pids-limit", `${processes}`);
  options.push(...spec.options);
  // An engine's seccomp filter allows Unix sockets, so hide the machine's existing sockets under other mounts.
  for (const mount of [...profile.mounts, ...socketCovers(profile.mounts)]) options.push(...mountOptions(engine, mount));
  return options;
}

function mountOptions(engine: Engine, mount: Mount): string[] {
  const quoted = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return ["--mount", mountFields(engine, mount).map(quoted).join(",")];
}

function mountFields(engine: Engine, { source, target, access, kind }: Mount): string[] {
  if (access === "hidden" && kind === "folder") {
    // Without notmpcopyup, Podman would fill the tmpfs with a copy of the folder that it is meant to hide.
    const readOnly = engine === "podman" ? ["ro", "notmpcopyup"] : ["readonly"];
    return ["type=tmpfs", `target=${target}`, "tmpfs-mode=0755", ...readOnly];
  }
  const fields = ["type=bind", `source=${access === "hidden" ? "/dev/null" : source}`, `target=${target}`];
  if (access !== "rw") fields.push("readonly");
  return fields;
}

/** A private home with no skill state mounted on it is a tmpfs, which lasts as long as the container. */
function homeOptions({ home, mounts }: SandboxProfile): string[] {
  const isEmpty = home?.isPrivate && mountAt(mounts, home.path) === undefined;
  const options = ["--env", `HOME=${home?.path ?? "/tmp"}`];
  if (isEmpty) options.push("--tmpfs", `${home.path}:exec,mode=1777`);
  return options;
}

function podmanOptions(spec: ContainerSpec, machine: BackendMachine): string[] {
  const init = findProgram("catatonit", machine.env) ? undefined : findProgram("tini-static", machine.env);
  const options = ["--http-proxy=false"];
  if (process.getuid?.() === 0) options.push(...inheritedUlimits(spec));
  else options.push("--userns", "keep-id");
  if (init !== undefined) options.push("--init-path", init);
  return options;
}

/** As root, Podman asks for ulimits above its own, which a confined root may not be allowed. So pass the current ones. */
function inheritedUlimits(spec: ContainerSpec): string[] {
  const table = fs.existsSync("/proc/self/limits") ? fs.readFileSync("/proc/self/limits", "utf8") : "";
  return Object.entries({ nofile: "open files", nproc: "processes" }).flatMap(([name, label]) => {
    const hard = new RegExp(`^Max ${label} +\\S+ +(\\d+)`, "m").exec(table)?.[1];
    const configured = spec.options.some((option) => option.startsWith(`${name}=`));
    const limit = Math.min(Number(hard), HIGHEST_ULIMIT);
    return hard === undefined || configured ? [] : ["--ulimit", `${name}=${limit}:${limit}`];
  });
}
