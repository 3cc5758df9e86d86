// One command's session in a pod: connect and upload files, run it, and download its changes.

import path from "node:path";
import { messageOf } from "../../../../core/base/errors.js";
import { newId } from "../../../../core/base/ids.js";
import { track, untrack } from "../../../../core/base/process-groups.js";
import type { BackendResult, DockerSettings, Egress } from "../../profile/profile.js";
import { proxyVariables } from "../proxy-settings.js";
import type { Channel } from "./channel.js";
import { type Launcher, openLauncher, runCommand } from "./command.js";
import { ConnectionLost, FileServer } from "./file-server.js";
import { IdlePool } from "./idle-pool.js";
import type { PodPlan } from "./pod-spec.js";
import { type Pod, retire } from "./pods.js";
import { resultOf } from "./result.js";
import type { Launch } from "./scripts.js";
import { type BroughtBack, bringChangesBack, type Sync, sendChanges } from "./sync.js";
import { closeTunnel, openTunnel, type Tunnel } from "./tunnel.js";

const SYNC_WAIT_MS = 15 * 60_000;

/** Module state, so that every command in this process can reuse an idle connection. */
const idleServers = new IdlePool<FileServer>();
const idleTunnels = new IdlePool<Tunnel>();

export interface Session {
  /** Sends the command, once, and closes the session. */
  run(): Promise<BackendResult>;
}

/** If this throws, the command has not been sent, so another pod may be tried. `workFolder` holds downloaded files. */
export async function openSession(plan: PodPlan, pod: Pod, workFolder: string): Promise<Session> {
  const { egress } = plan.command;
  const runId = newId("exec");
  const parts = await Promise.allSettled([
    openSync(plan, pod, runId, workFolder),
    openLauncher(pod, runId),
    egress && tunnelFor(pod, egress),
  ]);
  const [sync, launcher, tunnel] = parts;
  const close = (): void => {
    for (const part of parts) if (part.status === "fulfilled") part.value?.channel.close();
  };
  if (sync.status === "fulfilled" && launcher.status === "fulfilled" && tunnel.status === "fulfilled") {
    const connections = { sync: sync.value, launcher: launcher.value, tunnel: tunnel.value };
    return {
      async run(): Promise<BackendResult> {
        // As with a local child, Ctrl-C stops the command. This process then ends once the changes are back.
        const interrupted = new AbortController();
        const remoteChild = { kill: () => false };
        track(remoteChild, () => interrupted.abort());
        const signal = AbortSignal.any([interrupted.signal, plan.command.signal ?? interrupted.signal]);
        try {
          return await run({ ...plan, command: { ...plan.command, signal } }, connections);
        } catch (error) {
          close();
          throw error;
        } finally {
          untrack(remoteChild);
        }
      },
    };
  }
  close();
  throw parts.find((part) => part.status === "rejected")?.reason;
}

/** A command with allowed hosts needs listeners on those hosts' ports, so it can't reuse an idle relay. */
async function tunnelFor(pod: Pod, egress: Egress): Promise<Tunnel | undefined> {
  const kept = egress.hasHosts ? undefined : idleTunnels.take(pod.name);
  if (kept === undefined) return openTunnel(pod, egress);
  kept.egress = egress;
  return kept;
}

async function releaseTunnel(pod: Pod, tunnel: Tunnel): Promise<void> {
  const hadHosts = tunnel.egress?.hasHosts;
  tunnel.egress = undefined;
  if (hadHosts) await closeTunnel(tunnel);
  else idleTunnels.keep(pod.name, tunnel);
}

async function openSync({ machine, storage }: PodPlan, pod: Pod, runId: string, workFolder: string): Promise<OpenSync> {
  const server = idleServers.take(pod.name) ?? (await FileServer.open(pod));
  const withLock: Sync["withLock"] = (work) => machine.withLock(`pod ${pod.name}`, work, SYNC_WAIT_MS);
  const undeliveredDir = path.join(machine.sandboxesDir, ".undelivered");
  const sync = { pod, server, storage, workFolder, undeliveredDir, withLock };
  try {
    // Record the run in the file server's mark. If this connection drops before the mark is cleared, the pod kills the command.
    await server.request(`echo ${runId} >$mark`);
    return { ...sync, channel: server.channel, notices: await sendChanges(sync) };
  } catch (error) {
    server.close();
    throw error;
  }
}

interface OpenSync extends Sync {
  channel: Channel;
  /** Notices from uploading the files. */
  notices: string[];
}

interface Connections {
  sync: OpenSync;
  launcher: Launcher;
  tunnel: Tunnel | undefined;
}

function launchOf(plan: PodPlan, tunnel: Tunnel | undefined): Launch {
  const { profile, command } = plan;
  const env: Record<string, string> = { HOME: profile.home?.path ?? "/tmp", ...command.env };
  if (tunnel && command.egress) {
    // BusyBox's wget ignores NO_PROXY, and would no longer reach a server that the command itself started.
    const use = { ...command.egress, forPlainHttp: command.egress.hasHosts };
    Object.assign(env, proxyVariables(`http://127.0.0.1:${tunnel.port}`, use));
  }
  // No process limit with a configured user id: all pods on a node share that id, so they would share the limit too.
  const processes = plan.machine.docker.user ? undefined : profile.limits.processes;
  const openFiles = openFilesLimit(plan.machine.docker);
  return { argv: command.argv, env, cwd: profile.cwd, programDirs: profile.programDirs, processes, openFiles };
}

async function run(plan: PodPlan, { sync, launcher, tunnel }: Connections): Promise<BackendResult> {
  const { pod, server } = sync;
  // Only the file server's connection detects a silent cluster, so losing it closes the command's connection too.
  const forget = server.channel.onLost(launcher.channel.close);
  const end = await runCommand(launcher, launchOf(plan, tunnel), plan.command).finally(forget);
  const [back] = await Promise.all([bringChangesBack(sync).catch(failedTransfer), tunnel && releaseTunnel(pod, tunnel)]);
  if (end.isSwept && back.isReusable) {
    await server.request(": >$mark").catch(() => undefined);
    idleServers.keep(pod.name, server);
  } else {
    retire(pod.folder);
    server.close();
  }
  return resultOf(pod, end, { ...back, notices: [...sync.notices, ...back.notices] });
}

/** Docker accepts a number, `SOFT:HARD` or an object. The soft limit is used as both the soft and the hard limit. */
function openFilesLimit({ ulimits }: DockerSettings): number | undefined {
  const configured = ulimits?.nofile;
  const limit = typeof configured === "object" ? (configured.soft ?? configured.hard) : configured;
  const count = Number.parseInt(`${limit}`, 10);
  return count > 0 ? count : undefined;
}

function failedTransfer(error: unknown): BroughtBack {
  return { notices: [], problem: messageOf(error), isReusable: false, isCutOff: error instanceof ConnectionLost };
}
