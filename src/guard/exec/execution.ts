// The steps shared by every kind of child process: log its start, run it, keep its output, and log how it ended.

import path from "node:path";
import type { OutputStream } from "../../core/base/capture.js";
import { type ChildControls, type ChildResult, runChild } from "../../core/base/child-process.js";
import { decodeOutput } from "../../core/base/decode-text.js";
import { failure, SkillmoatError, toSkillmoatError } from "../../core/base/errors.js";
import { findProgram } from "../../core/base/find-program.js";
import { english, type Message } from "../../core/base/message.js";
import type { Context, Interaction } from "../../core/context/context.js";
import { appendEvent } from "../audit/events.js";
import { type NetworkReport, networkAdvice } from "../network/report.js";
import type { BackendResult } from "../sandbox/profile/profile.js";
import type { Redactor } from "../secrets/redactor.js";
import type { ExecResult } from "./request.js";

/** What the audit log and the result say about one child, whether or not it runs. */
export interface Execution {
  action: "exec" | "skill.run" | "installer" | "helper" | "build";
  subject: string;
  skill?: string | undefined;
  /** `none` means unsandboxed. */
  backend: ExecResult["backend"];
  cwd?: string | undefined;
  /** Why the child may run. */
  reason: string;
  /** Policy's reason in translatable form, so that the audit log can be shown in another language. */
  reasonText?: Message | undefined;
  approvalId?: string | undefined;
  redactor: Redactor;
}

export interface Start extends Omit<ChildControls, "onOutput" | "signal"> {
  start(controls: ChildControls): Promise<BackendResult & { network?: NetworkReport }>;
  /** For commands: streams the output if the caller can show it live, and keeps its start and end for the result. */
  streams?: boolean;
  /** Skips redaction, for a caller that needs the secrets in the output. */
  raw?: boolean;
}

const TIMED_OUT = 124;
/** How much output a back end keeps. It needs only the start, to report its own errors. */
const BACKEND_OUTPUT_BYTES = 64 * 1024;
const CANNOT_START: Record<string, number> = { program_not_found: 127, start_failed: 126 };
const DEFAULT_KEPT_BYTES = 16 * 1024 * 1024;
/** A cut in the output moves by up to this much to reach a line break, so that it doesn't split a multi-byte character. */
const MAX_LINE_BYTES = 4096;
const LINE_FEED = 0x0a;

export interface UnsandboxedChild {
  argv: readonly string[];
  cwd: string;
  env: Readonly<Record<string, string>>;
}

function record(context: Context, execution: Execution, outcome: string, details: Record<string, unknown>, hasRun = false): void {
  const { action, skill, backend, cwd, approvalId, redactor } = execution;
  appendEvent(context, {
    action,
    outcome,
    skill,
    countsAsUse: hasRun && action !== "installer" && action !== "build",
    subject: redactor.text(execution.subject),
    details: redactor.value({ backend, cwd, approvalId, ...details }),
  });
}

function blankResult(execution: Execution, status: ExecResult["status"], reason: string, hint: string | undefined): ExecResult {
  return {
    status,
    where: execution.backend === "none" ? "host" : "sandbox",
    backend: status === "ran" || status === "unknown" ? execution.backend : "none",
    exitCode: null,
    signal: null,
    stdout: "",
    stderr: "",
    timedOut: false,
    truncated: false,
    reason: execution.redactor.text(reason),
    hint: hint === undefined ? null : execution.redactor.text(hint),
    approvalId: execution.approvalId ?? null,
  };
}

/** Logs that the child was denied or awaits approval, and returns that as the result. */
export function recordNotRun(
  context: Context,
  execution: Execution,
  status: "denied" | "needs_approval",
  reason: string,
  hint?: string,
): ExecResult {
  const texts = execution.reasonText && english(execution.reasonText) === reason ? { reason: execution.reasonText } : undefined;
  record(context, execution, status, { reason, texts });
  return blankResult(execution, status, reason, hint);
}

export function isRefusal(error: unknown): error is SkillmoatError {
  return error instanceof SkillmoatError && error.outcome === "refused";
}

/** Call it before `runExecution`, so that a child never starts unless its start was logged. */
export function recordStart(context: Context, execution: Execution): void {
  record(context, execution, "started", { reason: execution.reason });
}

/** Runs the child and logs how it ended, even if it throws. A sandbox that can't start counts as a denial. */
export async function runExecution(
  context: Context,
  execution: Execution,
  { start, streams, raw, ...limits }: Start,
): Promise<ExecResult & { refusal?: string }> {
  const live = streams ? commandOutput(context.interaction, execution.redactor) : undefined;
  const own = live && { maxOutputBytes: BACKEND_OUTPUT_BYTES, onOutput: live.write };
  let child: Awaited<ReturnType<typeof start>>;
  try {
    child = await start({ ...limits, ...own, signal: context.signal });
  } catch (thrown) {
    const error = toSkillmoatError(thrown);
    if (error.outcome === "refused")
      return { ...recordNotRun(context, execution, "denied", error.message, error.hint), refusal: error.code };
    const exitCode = CANNOT_START[error.code];
    record(context, execution, "failed", { exitCode, reason: error.message });
    if (exitCode === undefined) throw error;
    const result = blankResult(execution, "ran", error.message, error.hint);
    live?.write("stderr", Buffer.from(`${result.reason}\n`));
    return { ...result, exitCode, stderr: `${result.reason}\n` };
  } finally {
    live?.end();
  }
  for (const notice of child.notices ?? []) context.interaction.notice(notice);
  const { ending, signal } = child;
  const { stdout, stderr, truncated } = live?.kept() ?? child;
  const shown = (text: string): string =>
    raw ? text : execution.redactor.text(text, (truncated && !live) || ending !== "exited" || child.lost !== undefined);
  const output = { stdout: shown(stdout), stderr: shown(stderr) };
  if (child.lost) {
    const { reason, hint } = child.lost;
    record(context, execution, "unknown", { reason }, true);
    return { ...blankResult(execution, "unknown", reason, hint), ...output, truncated };
  }
  const exitCode = ending === "timed_out" ? TIMED_OUT : child.exitCode;
  const exitOutcome = exitCode === 0 ? "ran" : "failed";
  const outcome = ending === "exited" ? exitOutcome : ending;
  record(context, execution, outcome, { exitCode, signal, durationMs: Math.round(child.durationMs) }, true);
  const reasons = {
    exited: execution.reason,
    timed_out: `It timed out after ${(limits.timeoutMs ?? 0) / 1000} s and was stopped.`,
    output_limit: `It printed more than ${limits.maxOutputBytes} bytes and was stopped.`,
    aborted: "It was cancelled.",
  };
  const advice = child.network && networkAdvice(child.network, exitCode !== 0);
  const timedOut = ending === "timed_out";
  const result = { ...blankResult(execution, "ran", reasons[ending], advice), ...output, exitCode, signal, truncated, timedOut };
  if (child.network) result.blocked = child.network.blocked;
  return result;
}

/**
 * Starts a program without a sandbox. The look-up is the same as policy's, so the program that was judged is the one that runs.
 */
export async function runUnsandboxed(
  { argv: [name = "", ...args], cwd, env }: UnsandboxedChild,
  controls: ChildControls,
): Promise<ChildResult> {
  const isRelative = /[\\/]/.test(name) && !path.isAbsolute(name);
  const program = findProgram(isRelative ? `${cwd}${path.sep}${name}` : name, env);
  if (program === undefined) {
    throw failure("program_not_found", `${name} was not found, or is not executable.`, "Install it, or check its path and mode.");
  }
  return runChild({ ...controls, argv: [program, ...args], cwd, env });
}

/** The error for a caller that can't continue without knowing what its child did. */
export function outcomeUnknown({ reason, hint }: ExecResult): SkillmoatError {
  return failure("outcome_unknown", reason, hint ?? "Check what it did before you run it again.");
}

/** Keeps the start and the end of a stream, since errors tend to come last. */
class HeadAndTail {
  readonly #half: number;
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #tailBytes = 0;
  #seen = 0;

  constructor(limit: number) {
    this.#half = Math.floor(limit / 2);
  }

  get isCut(): boolean {
    return this.#seen > this.#half * 2;
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.#half - this.#seen);
    this.#seen += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.#tail.push(chunk.subarray(room));
    this.#tailBytes += chunk.length - room;
    while (this.#tailBytes - (this.#tail[0]?.length ?? 0) >= this.#half) this.#tailBytes -= this.#tail.shift()?.length ?? 0;
  }

  text(): string {
    if (!this.isCut) return decodeOutput(Buffer.concat([...this.#head, ...this.#tail]));
    const start = Buffer.concat(this.#head);
    const end = Buffer.concat(this.#tail).subarray(-this.#half);
    const lastBreak = start.lastIndexOf(LINE_FEED);
    const head = lastBreak > 0 && start.length - lastBreak < MAX_LINE_BYTES ? start.subarray(0, lastBreak) : start;
    const tail = end.subarray(end.subarray(0, Math.min(MAX_LINE_BYTES, end.length - 1)).indexOf(LINE_FEED) + 1);
    const leftOut = this.#seen - head.length - tail.length;
    return `${decodeOutput(head)}\n[… cut: ${leftOut} of ${this.#seen} bytes left out …]\n${decodeOutput(tail)}`;
  }
}

interface CommandOutput {
  /** If this returns a promise, write nothing more until the promise settles. */
  write(stream: OutputStream, chunk: Buffer): unknown;
  /** Flushes the bytes that the redactor held back. */
  end(): void;
  kept(): { stdout: string; stderr: string; truncated: boolean };
}

/**
 * Streams a command's output to the caller, and keeps it up to a limit. The output is redacted before it is truncated, so that a
 * cut can't leave half a secret visible.
 */
export function commandOutput(interaction: Interaction, redactor: Redactor): CommandOutput {
  const limit = interaction.keptOutputBytes ?? DEFAULT_KEPT_BYTES;
  const redacting = { stdout: redactor.stream(), stderr: redactor.stream() };
  const ends = { stdout: new HeadAndTail(limit), stderr: new HeadAndTail(limit) };
  const pass = (stream: OutputStream, bytes: Buffer): unknown => {
    if (bytes.length === 0) return undefined;
    ends[stream].add(bytes);
    return interaction.output?.(stream, bytes);
  };
  return {
    write: (stream, chunk) => pass(stream, redacting[stream].write(chunk)),
    end(): void {
      pass("stdout", redacting.stdout.end());
      pass("stderr", redacting.stderr.end());
    },
    kept: () => ({ stdout: ends.stdout.text(), stderr: ends.stderr.text(), truncated: ends.stdout.isCut || ends.stderr.isCut }),
  };
}
