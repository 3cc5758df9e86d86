import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import type { Readable, Transform, Writable } from "node:stream";
import { capture, type OutputControls } from "./capture.js";
import { openPipe, type Pipe, unnamedFile } from "./child-streams.js";
import { errnoOf, failure, messageOf, type SkillmoatError } from "./errors.js";
import { O_CLOEXEC } from "./libc.js";
import { signalGroup, startInGroup, track, untrack } from "./process-groups.js";
import { type Launch, windowsLaunch } from "./windows-command.js";

/** How a child is fed, watched and stopped, wherever it runs. */
export interface ChildControls extends OutputControls {
  /** Text or a stream to read, or this process's own stdin. Default: nothing. */
  stdin?: { text: string } | { stream: Readable } | "inherit" | undefined;
  /** 0 or absent: no limit. */
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

export interface ChildRequest extends ChildControls {
  /** The program's absolute path, then its arguments. No shell reads them. */
  argv: readonly string[];
  /** The program's `argv[0]`, if it should differ from its path. */
  argv0?: string | undefined;
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Readonly<Record<string, string>>;
  /** Descriptors 3 and up. Each is bytes for the child to read, a descriptor to share, or undefined to leave it unused. */
  descriptors?: readonly (Uint8Array | number | undefined)[] | undefined;
  /** For a Node child: gets what it sends with `process.send`, sockets included. If this throws, the child is stopped. */
  onMessage?: ((message: unknown, handle: unknown) => void) | undefined;
  /** Standard error passes through this before it is captured or counted. */
  stderrFilter?: Transform | undefined;
  /** Ends what a signal to the child cannot reach, such as a process in a container. Awaited if the child is stopped. */
  onStop?: (() => Promise<void>) | undefined;
  /** Finds the process group to signal on a stop, if the child is only a wrapper that the signal would kill at once. */
  innerGroup?: ((pid: number) => number | undefined) | undefined;
}

export type StopReason = "timed_out" | "output_limit" | "aborted";

export interface ChildResult {
  /** `exited` unless this process stopped the child. */
  ending: "exited" | StopReason;
  /** As a shell reports it: 128 plus the number of a fatal signal. */
  exitCode: number;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  /** Whether `stdout` or `stderr` lost its end to the limit. */
  truncated: boolean;
  durationMs: number;
}

/** The grace period before SIGKILL. An interrupted child gets time to clean up; one that exceeded a limit gets little. */
const GRACE_MS: Record<StopReason, number> = { aborted: 3000, timed_out: 500, output_limit: 500 };
const DRAIN_MS = 200;
/** The longest delay that `setTimeout` accepts. Given a longer one, Node fires the timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a program in a process group of its own and ends that whole group with it. Rejects only if it cannot start. */
export async function runChild(request: ChildRequest): Promise<ChildResult> {
  const startedAt = performance.now();
  if (request.signal?.aborted) {
    return { ending: "aborted", exitCode: 143, signal: null, stdout: "", stderr: "", truncated: false, durationMs: 0 };
  }
  const launch = launchOf(request);
  const pipes = [openPipe(), openPipe()] as const;
  const child = startInGroup(() => start(request, launch, pipes));
  if (child.pid === undefined) throw startFailure(request, await new Promise((resolve) => child.once("error", resolve)));

  let ending: ChildResult["ending"] = "exited";
  let stopping: Promise<void> | undefined;
  let exited = false;
  const timers: NodeJS.Timeout[] = [];
  let graceEndsAt = 0;
  const stop = (reason: StopReason, signal: NodeJS.Signals = "SIGTERM"): void => {
    if (ending !== "exited") return;
    ending = reason;
    if (exited) return;
    stopping = request.onStop?.();
    signalGroup(child, signal, request.innerGroup?.(child.pid as number));
    graceEndsAt = performance.now() + GRACE_MS[reason];
    timers.push(setTimeout(() => signalGroup(child, "SIGKILL"), GRACE_MS[reason]));
  };
  const abort = (): void => stop("aborted");
  const unfiltered = pipes[1]?.reader ?? child.stderr;
  const errors = request.stderrFilter ? (unfiltered?.pipe(request.stderrFilter) ?? null) : unfiltered;
  const outputs = [pipes[0]?.reader ?? child.stdout, errors] as const;
  const stdout = capture(outputs[0], "stdout", request, stop);
  const stderr = capture(outputs[1], "stderr", request, stop);
  const deadline = request.timeoutMs
    ? setTimeout(() => stop("timed_out"), Math.min(request.timeoutMs, LONGEST_TIMER_MS))
    : undefined;
  request.signal?.addEventListener("abort", abort);
  child.on("message", (message, handle) => {
    try {
      request.onMessage?.(message, handle);
    } catch {
      abort();
    }
  });
  track(child, (signal) => stop("aborted", signal));

  try {
    await new Promise<void>((resolve) => {
      void Promise.all([child, ...outputs].map((part) => new Promise((closed) => part?.once("close", closed)))).then(() =>
        resolve(),
      );
      child.once("exit", () => {
        exited = true;
        clearTimeout(deadline);
        // A shell dies of a signal at once, while the program that it started may still be cleaning up.
        const graceLeft = Math.max(0, graceEndsAt - performance.now());
        if (graceLeft === 0) signalGroup(child, "SIGKILL");
        timers.push(setTimeout(() => [stdout, stderr].map((each) => each.drain()), graceLeft));
        // A process that left the group may hold the pipes open for ever, so stop waiting for them to close. One more turn of the
        // event loop reads what they already contain.
        timers.push(setTimeout(() => setImmediate(resolve), graceLeft + DRAIN_MS));
      });
    });
    if (graceEndsAt > 0) signalGroup(child, "SIGKILL");
    await stopping;
  } finally {
    for (const timer of timers) clearTimeout(timer);
    for (const stream of [...child.stdio, unfiltered, ...outputs]) stream?.destroy();
    request.signal?.removeEventListener("abort", abort);
    untrack(child);
  }
  return {
    ending,
    exitCode: child.exitCode ?? 128 + os.constants.signals[child.signalCode ?? "SIGKILL"],
    signal: child.signalCode,
    stdout: stdout.text(),
    stderr: stderr.text(),
    truncated: stdout.overflowed() || stderr.overflowed(),
    durationMs: performance.now() - startedAt,
  };
}

function launchOf({ argv, cwd }: ChildRequest): Launch {
  if (process.platform === "win32") return windowsLaunch(argv, cwd);
  const [program = "", ...args] = argv;
  return { program, args, verbatim: false, env: {} };
}

function start(request: ChildRequest, launch: Launch, pipes: readonly (Pipe | undefined)[]): ChildProcess {
  const { text, stream }: { text?: string; stream?: Readable } = typeof request.stdin === "object" ? request.stdin : {};
  const inputFile = text === undefined ? undefined : unnamedFile(text);
  const stdin = typeof request.stdin === "object" ? (inputFile ?? "pipe") : (request.stdin ?? "ignore");
  const descriptors = request.descriptors ?? [];
  const stdio: StdioOptions = [
    stdin,
    ...pipes.map((pipe) => pipe?.writer ?? "pipe"),
    ...Array.from(descriptors, (item) => (typeof item === "object" ? "pipe" : (item ?? "ignore"))),
  ];
  if (request.onMessage) stdio.push("ipc");
  try {
    const detached = process.platform !== "win32";
    const child = spawn(launch.program, launch.args, {
      cwd: request.cwd,
      env: { ...request.env, ...launch.env },
      argv0: request.argv0,
      stdio,
      detached,
      windowsHide: true,
      windowsVerbatimArguments: launch.verbatim,
    });
    if (child.pid === undefined) return child;
    if (child.stdin && text !== undefined) feed(child.stdin, text);
    if (child.stdin && stream !== undefined) stream.pipe(child.stdin.on("error", () => child.stdin?.destroy()));
    descriptors.forEach((item, index) => {
      if (typeof item === "object") feed(child.stdio[3 + index] as Writable, item);
    });
    return child;
  } catch (error) {
    throw startFailure(request, error);
  } finally {
    if (inputFile !== undefined) fs.closeSync(inputFile);
    // If the child did not start, this also ends the pipes' readers, which then close.
    for (const pipe of pipes) pipe?.closeWriter();
  }
}

function feed(stream: Writable, data: string | Uint8Array): void {
  // Ignore write errors: a child may exit without reading its input, and its exit code says whether it failed.
  stream.on("error", () => stream.destroy());
  stream.end(data);
}

function startFailure({ argv, cwd }: ChildRequest, error: unknown): SkillmoatError {
  if (!fs.existsSync(cwd)) return failure("cwd_not_found", `The folder ${cwd} does not exist.`, "Create it, or name another.");
  const code = errnoOf(error);
  if (code === "ENOENT") {
    return failure(
      "program_not_found",
      `${argv[0]}, or the interpreter on its first line, was not found.`,
      "Install it, or check the path.",
    );
  }
  // Node's own message for a bad argument quotes the value, which may be a secret.
  const cause = code === "ERR_INVALID_ARG_VALUE" ? "an argument or variable is empty or holds a NUL byte" : messageOf(error);
  return failure(
    "start_failed",
    `${argv[0]} could not start: ${cause}.`,
    "Check that it is an executable file, and its arguments.",
  );
}

/** Cached for the life of the process, since children never inherit a descriptor that Node opens later. */
let inherited: number[] | undefined;

/**
 * The descriptors above stderr that this process inherited, as from `exec 200<file`, and that every child would get too. Linux
 * only.
 */
export function inheritedDescriptors(): number[] {
  inherited ??= fs
    .readdirSync("/proc/self/fdinfo")
    .map(Number)
    .filter((descriptor) => descriptor > 2 && passesToChildren(descriptor));
  return inherited;
}

function passesToChildren(descriptor: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(fs.readFileSync(`/proc/self/fdinfo/${descriptor}`, "utf8"))?.[1] ?? "0";
    return (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
  } catch (error) {
    // The list includes the descriptor that `readdirSync` itself used, which is closed by now.
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
}
