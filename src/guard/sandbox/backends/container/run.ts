import path from "node:path";
import { PassThrough } from "node:stream";
import tty from "node:tty";
import type { ChildResult } from "../../../../core/base/child-process.js";
import { digestOf } from "../../../../core/base/digest.js";
import { failure } from "../../../../core/base/errors.js";
import { newId } from "../../../../core/base/ids.js";
import { DEFAULT_IMAGE } from "../../profile/container-spec.js";
import { statIfReachable } from "../../profile/path-rules.js";
import {
  type ContainerSpec,
  type SandboxedCommand,
  type SandboxProfile,
  type Scope,
  unavailable,
} from "../../profile/profile.js";
import { isExpired, isPastMaxAge, readScopes } from "../../profile/scopes.js";
import { proxyVariables } from "../proxy-settings.js";
import { endMarker, feedInput, withoutMarker } from "../unread-input.js";
import { createOptions } from "./create-options.js";
import { checkEngine, type EngineClient, errorTextOf } from "./engine.js";
import { inspectContainers, labelOptions, listContainers, removeContainers } from "./inventory.js";
import { relayMounts, startRelay } from "./relay.js";
import { carrierName, commandScript, stopScript } from "./scripts.js";

const SETUP_TIMEOUT_MS = 600_000;
const STOP_TIMEOUT_MS = 10_000;
const FOREVER_SECONDS = 2 ** 31 - 1;
/** Part of a container's name until its set-up is done. */
const UNFINISHED = "draft";

interface ContainerRun {
  client: EngineClient;
  profile: SandboxProfile;
  spec: ContainerSpec;
  command: SandboxedCommand;
}

/**
 * Runs a command in its scope's long-lived container, or else in one made for this run. A command with hosts always gets its
 * own, since whatever shares its container could use its hosts and keys.
 */
export async function runInContainer(given: ContainerRun): Promise<ChildResult> {
  const containerRun = given.command.egress ? withRelay(given) : given;
  const { client, profile, spec, command } = containerRun;
  const options = createOptions(client.engine, profile, spec, client.machine);
  if (profile.scope) return executeWithEgress(containerRun, await scopeContainer(containerRun, profile.scope, options));
  // Should this process be killed, the container still ends by itself.
  const seconds = command.timeoutMs ? Math.ceil((command.timeoutMs + SETUP_TIMEOUT_MS) / 1000) : FOREVER_SECONDS;
  const name = await create(containerRun, ["--rm", ...options], Math.min(seconds, FOREVER_SECONDS));
  try {
    return await executeWithEgress(containerRun, name);
  } finally {
    await removeContainers(client, [name]);
  }
}

function withRelay({ client, profile, spec, command }: ContainerRun): ContainerRun {
  const mounts = [...profile.mounts, ...relayMounts(client.machine)];
  const scope = command.egress?.hasHosts ? undefined : profile.scope;
  const options = [...spec.options, "--sysctl", "net.ipv4.ip_unprivileged_port_start=0"];
  return { client, command, profile: { ...profile, mounts, scope }, spec: { ...spec, options } };
}

async function executeWithEgress({ client, profile, command }: ContainerRun, name: string): Promise<ChildResult> {
  const { egress } = command;
  const relay = egress && (await startRelay(client, name, egress));
  if (egress === undefined || relay === undefined) return execute(client, name, profile, command);
  // BusyBox's wget ignores NO_PROXY, and would no longer reach a server that the command itself started.
  const variables = proxyVariables(`http://127.0.0.1:${relay.port}`, { ...egress, forPlainHttp: egress.hasHosts });
  return execute(client, name, profile, { ...command, env: { ...command.env, ...variables } }).finally(relay.close);
}

async function scopeContainer(containerRun: ContainerRun, scope: Scope, options: string[]): Promise<string> {
  const { client, profile, spec } = containerRun;
  // A bind mount follows the inode, not the path. If a mounted file was replaced on the machine, as git does with its config, a
  // new container is needed.
  const files = profile.mounts.map((mount) => statIfReachable(mount.source)).map((stats) => [stats?.ino, stats?.birthtimeMs]);
  const name = `${spec.prefix}${path.basename(scope.folder)}-${digestOf([spec, options, files, scope.folder]).slice(0, 10)}`;
  const [existing] = await inspectContainers(client, [name]);
  const outlived = existing && !existing.busy && isPastMaxAge(existing.createdAt, scope.prune);
  if (existing?.running && !outlived) return name;

  await checkEngine(client, spec.image);
  await removeStale(containerRun, scope, name, existing !== undefined);
  // The final name is taken only after set-up, so that no other process runs a command in a half-made container.
  const unfinished = await create(containerRun, options, FOREVER_SECONDS);
  const renamed = await client.call(["rename", unfinished, name]);
  if (renamed.exitCode !== 0) await removeContainers(client, [unfinished]);
  return name;
}

/** Removes idle containers that the new one replaces, and expired ones of any scope. */
async function removeStale({ client, spec }: ContainerRun, scope: Scope, name: string, replace: boolean): Promise<void> {
  const records = readScopes(client.machine.sandboxesDir);
  const stale = (await listContainers(client)).filter((container) => {
    if (container.name === name) return replace;
    if (container.busy || container.name.includes(`${UNFINISHED}_`)) return false;
    if (container.scope === scope.key && container.variant === spec.variant) return true;
    const record = records.find(({ key }) => key === container.scope);
    return record !== undefined && isExpired({ ...record, createdAt: container.createdAt }, record.prune);
  });
  await removeContainers(
    client,
    stale.map((container) => container.name),
  );
}

async function create({ client, profile, spec, command }: ContainerRun, options: string[], seconds: number): Promise<string> {
  const name = spec.prefix + newId(UNFINISHED);
  const labels = labelOptions(client.machine, profile.scope?.key ?? "", spec.variant);
  const image = spec.image === DEFAULT_IMAGE ? (await checkEngine(client, spec.image)).name : spec.image;
  const run = ["run", "--detach", "--name", name, ...labels, ...options, "--entrypoint", "sleep", "--", image, `${seconds}`];
  const started = await client.call(run);
  if (started.exitCode !== 0) {
    await checkEngine(client, spec.image);
    await removeContainers(client, [name]);
    const fix = "Check agents.defaults.sandbox.docker. The engine must see this machine's folders, which a remote one does not.";
    throw unavailable(client.engine, `the container did not start: ${errorTextOf(started)}`, fix);
  }
  if (spec.setupCommand === undefined) return name;
  const argv = ["/bin/sh", "-lc", spec.setupCommand];
  const setup = await execute(client, name, profile, {
    argv,
    env: command.env,
    timeoutMs: SETUP_TIMEOUT_MS,
    signal: command.signal,
  });
  if (setup.exitCode === 0 && setup.ending === "exited") return name;
  await removeContainers(client, [name]);
  const fix = 'Installing packages needs docker.network, docker.readOnlyRoot: false and docker.user: "0:0".';
  throw failure("sandbox_setup_failed", `The sandbox's setupCommand failed: ${errorTextOf(setup)}`, fix);
}

function execute(
  client: EngineClient,
  name: string,
  { cwd, programDirs }: SandboxProfile,
  command: SandboxedCommand,
): Promise<ChildResult> {
  const runId = newId("exec");
  const env = Object.fromEntries(
    Object.entries(command.env).map(([key, value], index) => [carrierName(index), `${key}=${value}`]),
  );
  const carriers = Object.keys(env);
  const options = command.stdin ? ["--interactive"] : [];
  options.push("--workdir", cwd);
  for (const carrier of carriers) options.push("--env", carrier);
  const onStop = async (): Promise<void> => {
    const swept = await client.call(["exec", name, "/bin/sh", "-c", stopScript(runId)], { timeoutMs: STOP_TIMEOUT_MS });
    if (swept.exitCode !== 0) await client.call(["kill", name]);
  };
  const drainsInput = mustDrainInput(client, command);
  const script = commandScript(runId, carriers.length, programDirs, drainsInput);
  const args = ["exec", ...options, name, "/bin/sh", "-c", script, "sh", ...command.argv];
  const request = { ...command, timeoutMs: command.timeoutMs, env, onStop };
  if (!drainsInput) return client.call(args, request);
  const input = new PassThrough();
  const endInput = feedInput(input, command.stdin);
  const stderrFilter = withoutMarker(endMarker(runId), endInput);
  return client.call(args, { ...request, stdin: { stream: input }, stderrFilter }).finally(endInput);
}

/**
 * If an exec ends with input unread, Podman's connection is reset, and its client silently drops the output that it had not yet
 * read. A terminal is left to Podman: typed input does not pile up, and reading it here would suspend a background job.
 */
function mustDrainInput({ engine }: EngineClient, { stdin }: SandboxedCommand): boolean {
  if (engine !== "podman" || stdin === undefined) return false;
  return stdin !== "inherit" || !tty.isatty(0);
}
