import fs from "node:fs";
import { type ChildRequest, type ChildResult, runChild } from "../../../../core/base/child-process.js";
import { findProgram } from "../../../../core/base/find-program.js";
import { DEFAULT_IMAGE, OPENCLAW_IMAGE } from "../../profile/container-spec.js";
import type { LimitGaps } from "../../profile/profile.js";
import { type BackendMachine, type Engine, unavailable } from "../../profile/profile.js";
import { installEngineFix, startEngineFix, USE_WSL } from "../set-up-fixes.js";

const CALL_TIMEOUT_MS = 60_000;
const CHECK_TIMEOUT_MS = 10_000;
const LOCAL_ADDRESS = /^(unix:|npipe:|fd:|(tcp:\/\/)?(localhost|127(\.\d+){3}|\[::1\])(:\d+)?\/?$)/;

/** The `docker` or `podman` command, ready to call. */
export interface EngineClient {
  engine: Engine;
  machine: BackendMachine;
  call(args: readonly string[], request?: Partial<ChildRequest>): Promise<ChildResult>;
}

export function engineClient(engine: Engine, machine: BackendMachine): EngineClient {
  // A read-only mount protects only one spelling of a path, and on Windows' disks a path has many.
  if (process.platform === "win32") throw unavailable(engine, "a container can't protect folders on a Windows disk", USE_WSL);
  const variable = engine === "docker" ? "DOCKER_HOST" : "CONTAINER_HOST";
  const address = machine.env[variable];
  if (address && !LOCAL_ADDRESS.test(address)) {
    throw unavailable(
      engine,
      `${variable} names a remote engine (${address.replace(/\/\/.*@/, "//")}), which cannot mount this machine's workspace and skills`,
      `Unset ${variable} to use a local engine, or run skillmoat on that machine.`,
    );
  }
  const program = findProgram(engine, machine.env);
  if (program === undefined) {
    throw unavailable(engine, `${engine} is not on PATH`, installEngineFix(engine));
  }
  const env = Object.fromEntries(
    Object.entries(machine.env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
  const argv = [program];
  if (engine === "podman" && !address) argv.push(...podmanRuntime(machine));
  return {
    engine,
    machine,
    call: (args, request = {}) =>
      runChild({ timeoutMs: CALL_TIMEOUT_MS, ...request, argv: [...argv, ...args], cwd: "/", env: { ...env, ...request.env } }),
  };
}

/** Podman's default runtime, crun, refuses machines that mix both versions of cgroups. */
function podmanRuntime(machine: BackendMachine): string[] {
  return fs.existsSync("/sys/fs/cgroup/unified") && findProgram("runc", machine.env) ? ["--runtime", "runc"] : [];
}

/** The image that will run for `wanted`. Throws `sandbox_unavailable` with what is wrong: the engine or the image. */
export async function checkEngine(client: EngineClient, wanted: string): Promise<{ name: string; id: string }> {
  const { engine } = client;
  const isDefault = wanted === DEFAULT_IMAGE;
  for (const name of isDefault ? [DEFAULT_IMAGE, OPENCLAW_IMAGE] : [wanted]) {
    const id = await imageId(client, name);
    if (id !== undefined) return { name, id };
  }
  const fix = isDefault
    ? "Build it: skillmoat sandbox build"
    : `Pull or build it ("${engine} pull ${wanted}"), or set agents.defaults.sandbox.docker.image to one that you have.`;
  throw unavailable(engine, `the image ${wanted} is not on this machine`, fix);
}

/** Undefined where the image is missing. Throws `sandbox_unavailable` where the engine does not answer. */
export async function imageId({ engine, call }: EngineClient, image: string): Promise<string | undefined> {
  const found = await call(["image", "inspect", "--format", "{{.Id}}", "--", image], { timeoutMs: CHECK_TIMEOUT_MS });
  if (found.exitCode === 0) return found.stdout.trim();
  if (/no such image|image not known/i.test(found.stderr)) return undefined;
  throw unavailable(engine, errorTextOf(found), startEngineFix(engine, found.stdout + found.stderr));
}

/** Without a cgroup controller an engine only warns, and runs the container without that limit. */
export async function engineGaps({ engine, call }: EngineClient): Promise<LimitGaps> {
  const format =
    engine === "docker" ? "{{if .MemoryLimit}}memory{{end}} {{if .PidsLimit}}pids{{end}}" : "{{.Host.CgroupControllers}}";
  const { stdout } = await call(["info", "--format", format]);
  const gaps: LimitGaps = {};
  if (!stdout.includes("memory")) gaps.memoryBytes = `${engine} has no memory cgroup controller here`;
  if (!stdout.includes("pids")) gaps.processes = `${engine} has no pids cgroup controller here`;
  return gaps;
}

export function errorTextOf(result: ChildResult): string {
  if (result.ending === "timed_out") return "it did not answer in time";
  const lines = result.stderr.split("\n").filter((line) => line.trim() !== "" && !/--help/.test(line));
  return lines.at(-1) ?? `it exited with code ${result.exitCode}`;
}
