import path from "node:path";
import type { ChildControls, ChildResult } from "../../core/base/child-process.js";
import { runChild } from "../../core/base/child-process.js";
import { failure, SkillmoatError, toSkillmoatError } from "../../core/base/errors.js";
import { findProgram } from "../../core/base/find-program.js";
import { english, type Message } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../audit/events.js";
import { type NetworkReport, networkAdvice } from "../network/report.js";
import type { BackendResult } from "../sandbox/profile/profile.js";
import type { Redactor } from "../secrets/redactor.js";
import { commandOutput } from "./output.js";
import type { ExecResult } from "./request.js";

/** What the audit log and the result say about one child, whether or not it runs. */
export interface Execution {
  action: "exec" | "skill.run" | "installer" | "helper" | "build";
  subject: string;
  skill?: string | undefined;
  /** `none` means unsandboxed. */
  backend: ExecResult["backend"];
  cwd?: string | undefined;
  /** Why it may run. */
  reason: string;
  /** Policy's reason, for the audit log's readers to translate. */
  reasonText?: Message | undefined;
  approvalId?: string | undefined;
  redactor: Redactor;
}

export interface Start extends Omit<ChildControls, "onOutput" | "signal"> {
  start(controls: ChildControls): Promise<BackendResult & { network?: NetworkReport }>;
  /** For commands: streams the output if the front door can show it, and keeps its start and end for the result. */
  streams?: boolean;
  /** Skips redaction, for a caller that needs the secrets in the output. */
  raw?: boolean;
}

const TIMED_OUT = 124;
/** How much output a back end keeps. It needs only the start, to report its own errors. */
const BACKEND_OUTPUT_BYTES = 64 * 1024;
const CANNOT_START: Record<string, number> = { program_not_found: 127, start_failed: 126 };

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
 * Starts a program without a sandbox. It is looked up the same way as in policy, so the program that was judged is the one that
 * runs.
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

/** For a caller that can't go on without knowing what its child did. */
export function outcomeUnknown({ reason, hint }: ExecResult): SkillmoatError {
  return failure("outcome_unknown", reason, hint ?? "Check what it did before you run it again.");
}
