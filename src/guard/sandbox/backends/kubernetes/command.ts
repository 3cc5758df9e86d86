// Runs one command in a pod's sandbox container, with the same limits and output capture as a local child.

import { once } from "node:events";
import { capture } from "../../../../core/base/capture.js";
import { type ChildControls, type ChildResult, LONGEST_TIMER_MS, type StopReason } from "../../../../core/base/child-process.js";
import { stopScript } from "../container/scripts.js";
import { endMarker, feedInput, withoutMarker } from "../unread-input.js";
import { type Channel, openChannel, type PodAddress } from "./channel.js";
import { ConnectionLost } from "./file-server.js";
import { type Launch, launcher, launchScript } from "./scripts.js";

const STOP_TIMEOUT_MS = 10_000;
const READY_TIMEOUT_MS = 60_000;
export const KILLED = 137;
/** Exit codes from this one up mean a signal, which may have killed the launcher before it ended leftover processes. */
const FIRST_SIGNAL_CODE = 129;

/** A shell in the sandbox container that waits for its command. */
export interface Launcher {
  pod: PodAddress;
  runId: string;
  channel: Channel;
}

export interface CommandEnd extends ChildResult {
  /** False where the connection ended without an exit code. */
  hasExitCode: boolean;
  /** False if a process that the command started may still be running. */
  isSwept: boolean;
}

/** Resolves once the shell runs. Until it is given its command, a failure is safe to retry. */
export async function openLauncher(pod: PodAddress, runId: string): Promise<Launcher> {
  const channel = await openChannel(pod, "sandbox", ["/bin/sh", "-c", launcher(runId)]);
  const deadline = setTimeout(channel.close, READY_TIMEOUT_MS);
  await Promise.race([once(channel.stdout, "readable"), channel.ended]).finally(() => clearTimeout(deadline));
  if (channel.stdout.read(1) === null) throw new ConnectionLost();
  return { pod, runId, channel };
}

/** Kills the command's processes from inside the pod, since closing the connection would leave them running. */
async function sweep(shell: Launcher): Promise<boolean> {
  const channel = await openChannel(shell.pod, "sandbox", ["/bin/sh", "-c", stopScript(shell.runId)]).catch(() => undefined);
  if (channel === undefined) return false;
  const deadline = setTimeout(channel.close, STOP_TIMEOUT_MS);
  const exitCode = await channel.ended.finally(() => clearTimeout(deadline));
  return exitCode === 0;
}

export async function runCommand(shell: Launcher, launch: Launch, controls: ChildControls): Promise<CommandEnd> {
  const startedAt = performance.now();
  const { channel } = shell;
  let ending: ChildResult["ending"] = "exited";
  let sweeping: Promise<boolean> | undefined;
  const stop = (reason: StopReason): void => {
    if (ending !== "exited") return;
    ending = reason;
    // Output that nobody reads would hold up the connection.
    stdout.drain();
    stderr.drain();
    sweeping = sweep(shell).finally(channel.close);
  };
  const abort = (): void => stop("aborted");
  const stdout = capture(channel.stdout, "stdout", controls, stop);
  const errors = channel.stderr.pipe(withoutMarker(endMarker(shell.runId), () => endInput()));
  const stderr = capture(errors, "stderr", controls, stop);
  const outputEnded = Promise.all([once(channel.stdout, "end"), once(errors, "end")]);
  channel.stdout.resume();
  const { timeoutMs, signal } = controls;
  const deadline = timeoutMs ? setTimeout(() => stop("timed_out"), Math.min(timeoutMs, LONGEST_TIMER_MS)) : undefined;
  signal?.addEventListener("abort", abort);

  if (signal?.aborted) abort();
  else channel.stdin.write(launchScript(launch));
  const endInput = feedInput(channel.stdin, controls.stdin);
  const exitCode = await channel.ended;
  clearTimeout(deadline);
  endInput();
  await outputEnded;
  signal?.removeEventListener("abort", abort);
  if (exitCode === undefined || exitCode >= FIRST_SIGNAL_CODE) sweeping ??= sweep(shell);
  const isSwept = (await sweeping) ?? true;
  return {
    ending,
    exitCode: exitCode ?? KILLED,
    signal: null,
    stdout: stdout.text(),
    stderr: stderr.text(),
    truncated: stdout.overflowed() || stderr.overflowed(),
    durationMs: performance.now() - startedAt,
    hasExitCode: exitCode !== undefined,
    isSwept,
  };
}
