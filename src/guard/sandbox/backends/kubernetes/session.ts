// One command's visit to a pod: connect and send files, run it, bring its changes back.

import { messageOf } from "../../../../core/base/errors.js";
import { newId } from "../../../../core/base/ids.js";
import type { BackendResult, DockerSettings, LostCommand } from "../../profile/profile.js";
import { proxyVariables } from "../proxy-settings.js";
import type { Relay } from "../relay.js";
import { type CommandEnd, type Launcher, openLauncher, runCommand } from "./command.js";
import { ConnectionLost, FileServer } from "./file-server.js";
import type { PodPlan } from "./plan.js";
import { type Pod, retire } from "./pods.js";
import { type BroughtBack, bringChangesBack, type Sync, sendChanges } from "./sync.js";

const SYNC_WAIT_MS = 15 * 60_000;
const KILLED = 137;

export interface Session {
  /** Sends the command, once, and closes the session. `workFolder` holds files on their way back. */
  run(workFolder: string): Promise<BackendResult>;
}

/** The command has not been sent when this throws, so another pod may be tried. */
export async function openSession(plan: PodPlan, pod: Pod): Promise<Session> {
  const { egress } = plan.command;
  const runId = newId("exec");
  const opening = {
    sync: openSync(plan, pod, runId),
    launcher: openLauncher(pod, runId),
    tunnel: egress && import("./tunnel.js").then(({ openTunnel }) => openTunnel(pod, egress)),
  };
  const [sync, launcher, tunnel] = await Promise.allSettled([opening.sync, opening.launcher, opening.tunnel]);
  const close = (): void => {
    if (sync.status === "fulfilled") sync.value.server.close();
    if (launcher.status === "fulfilled") launcher.value.channel.close();
    if (tunnel.status === "fulfilled") void tunnel.value?.close();
  };
  if (sync.status === "fulfilled" && launcher.status === "fulfilled" && tunnel.status === "fulfilled") {
    return { run: (workFolder) => run(plan, sync.value, launcher.value, tunnel.value, workFolder).finally(close) };
  }
  close();
  throw [sync, launcher, tunnel].find((part) => part.status === "rejected")?.reason;
}

async function openSync({ machine, storage }: PodPlan, pod: Pod, runId: string): Promise<Sync> {
  const server = await FileServer.open(pod);
  const withLock: Sync["withLock"] = (work) => machine.withLock(`pod ${pod.name}`, work, SYNC_WAIT_MS);
  const sync = { pod, server, storage, withLock };
  try {
    // Should this connection end before the run is taken off its mark, the pod ends the command.
    await server.request(`echo ${runId} >$mark`);
    await sendChanges(sync);
    return sync;
  } catch (error) {
    server.close();
    throw error;
  }
}

async function run(
  plan: PodPlan,
  sync: Sync,
  launcher: Launcher,
  tunnel: Relay | undefined,
  workFolder: string,
): Promise<BackendResult> {
  const { profile, command } = plan;
  const env: Record<string, string> = { HOME: profile.home?.path ?? "/tmp", ...command.env };
  if (tunnel && command.egress) {
    // BusyBox's wget ignores NO_PROXY, and would no longer reach a server that the command itself started.
    const use = { ...command.egress, forPlainHttp: command.egress.hasHosts };
    Object.assign(env, proxyVariables(`http://127.0.0.1:${tunnel.port}`, use));
  }
  // A configured user id is shared by all pods of a node, and so would its limit be.
  const processes = plan.machine.docker.user ? undefined : profile.limits.processes;
  const openFiles = openFilesLimit(plan.machine.docker);
  const launch = { argv: command.argv, env, cwd: profile.cwd, programDirs: profile.programDirs, processes, openFiles };
  const { hasExitCode, isSwept, ...result } = await runCommand(launcher, launch, command);
  await tunnel?.close();

  const back = await bringChangesBack(sync, workFolder).catch((error: unknown) => failedTransfer(error));
  if (isSwept && back.problem === undefined) await sync.server.request(": >$mark").catch(() => undefined);
  if (!isSwept || !back.isReusable) retire(sync.pod.folder);
  const end = { ...result, hasExitCode, isSwept };
  if (back.problem === undefined && isSwept && (hasExitCode || result.ending !== "exited"))
    return { ...result, notices: back.notices };
  return explainEnd(sync.pod, end, back);
}

/** Docker's forms are a number, `SOFT:HARD` and an object. The lower limit is set as both. */
function openFilesLimit({ ulimits }: DockerSettings): number | undefined {
  const configured = ulimits?.nofile;
  const limit = typeof configured === "object" ? (configured.soft ?? configured.hard) : configured;
  const count = Number.parseInt(`${limit}`, 10);
  return count > 0 ? count : undefined;
}

function failedTransfer(error: unknown): BroughtBack {
  return { notices: [], problem: messageOf(error), isReusable: false, isCutOff: error instanceof ConnectionLost };
}

/** For a command that did not end in the usual way. */
async function explainEnd(pod: Pod, { hasExitCode, isSwept, ...result }: CommandEnd, back: BroughtBack): Promise<BackendResult> {
  const { notices, problem } = back;
  const { whyEnded, OUT_OF_MEMORY } = await import("./pod-status.js");
  const isPodSuspect = back.isCutOff === true || !isSwept || !hasExitCode;
  const end = isPodSuspect ? await whyEnded(pod) : undefined;
  // With cgroup v2, the kernel ends the whole container.
  if (end === OUT_OF_MEMORY && problem === undefined) {
    return {
      ...result,
      exitCode: KILLED,
      notices: [...notices, "The pod ran out of memory. sandbox.docker.memory sets its limit."],
    };
  }
  const lost: LostCommand = {
    reason: lostReason(end, isPodSuspect, problem),
    hint: "It was not run again. Check what it did before you run it again, which takes a new pod.",
  };
  return { ...result, notices, lost };
}

function lostReason(end: string | undefined, isPodSuspect: boolean, problem: string | undefined): string {
  if (end !== undefined) return `The pod ended after the command was sent (${end}), so it may have run, wholly or in part.`;
  if (isPodSuspect)
    return "The connection to the pod was lost after the command was sent, so it may have run, wholly or in part.";
  return `The command ran, but not all of its changes could be brought back from the pod (${problem}).`;
}
