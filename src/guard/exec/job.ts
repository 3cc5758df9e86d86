import type { ChildControls, ChildResult } from "../../core/base/child-process.js";
import { SkillmoatError, toSkillmoatError } from "../../core/base/errors.js";
import { english, type Message } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../audit/events.js";
import { type NetworkReport, networkAdvice } from "../network/report.js";
import type { Redactor } from "../secrets/redactor.js";
import { commandOutput } from "./output.js";
import type { ExecResult } from "./request.js";

/** What the audit log and the result say about one child, whether or not it runs. */
export interface Job {
  action: "exec" | "skill.run" | "installer" | "helper" | "build";
  subject: string;
  skill?: string | undefined;
  /** `none` is the host. */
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
  start(controls: ChildControls): Promise<ChildResult & { notices?: string[]; network?: NetworkReport }>;
  /** For a command: shows the output as it comes, where the front door can, and keeps both of its ends. */
  streams?: boolean;
  /** Returns the output as it is, for a caller that needs the secrets in it. */
  raw?: boolean;
}

const TIMED_OUT = 124;
/** A back end reads only the start of the output, for its own complaints. */
const BACKEND_OUTPUT_BYTES = 64 * 1024;
const CANNOT_START: Record<string, number> = { program_not_found: 127, start_failed: 126 };

function record(context: Context, job: Job, outcome: string, details: Record<string, unknown>, hasRun = false): void {
  const { action, skill, backend, cwd, approvalId, redactor } = job;
  appendEvent(context, {
    action,
    outcome,
    skill,
    countsAsUse: hasRun && action !== "installer" && action !== "build",
    subject: redactor.text(job.subject),
    details: redactor.value({ backend, cwd, approvalId, ...details }),
  });
}

function blankResult(job: Job, status: ExecResult["status"], reason: string, hint: string | undefined): ExecResult {
  return {
    status,
    where: job.backend === "none" ? "host" : "sandbox",
    backend: status === "ran" ? job.backend : "none",
    exitCode: null,
    signal: null,
    stdout: "",
    stderr: "",
    timedOut: false,
    truncated: false,
    reason: job.redactor.text(reason),
    hint: hint === undefined ? null : job.redactor.text(hint),
    approvalId: job.approvalId ?? null,
  };
}

/** Logs that a job does not run, and gives that as its result. */
export function holdBack(
  context: Context,
  job: Job,
  status: "denied" | "needs_approval",
  reason: string,
  hint?: string,
): ExecResult {
  const texts = job.reasonText && english(job.reasonText) === reason ? { reason: job.reasonText } : undefined;
  record(context, job, status, { reason, texts });
  return blankResult(job, status, reason, hint);
}

export function isRefusal(error: unknown): error is SkillmoatError {
  return error instanceof SkillmoatError && error.outcome === "refused";
}

/** Comes before `runJob`: a child that can't be logged does not start. */
export function recordStart(context: Context, job: Job): void {
  record(context, job, "started", { reason: job.reason });
}

/** Runs the child and logs how it ended, also where it throws. A sandbox that can't start is a denial. */
export async function runJob(
  context: Context,
  job: Job,
  { start, streams, raw, ...limits }: Start,
): Promise<ExecResult & { refusal?: string }> {
  const live = streams ? commandOutput(context.interaction, job.redactor) : undefined;
  const own = live && { maxOutputBytes: BACKEND_OUTPUT_BYTES, onOutput: live.write };
  let child: Awaited<ReturnType<typeof start>>;
  try {
    child = await start({ ...limits, ...own, signal: context.signal });
  } catch (thrown) {
    const error = toSkillmoatError(thrown);
    if (error.outcome === "refused")
      return { ...holdBack(context, job, "denied", error.message, error.hint), refusal: error.code };
    const exitCode = CANNOT_START[error.code];
    record(context, job, "failed", { exitCode, reason: error.message });
    if (exitCode === undefined) throw error;
    const result = blankResult(job, "ran", error.message, error.hint);
    live?.write("stderr", Buffer.from(`${result.reason}\n`));
    return { ...result, exitCode, stderr: `${result.reason}\n` };
  } finally {
    live?.end();
  }
  for (const notice of child.notices ?? []) context.interaction.notice(notice);
  const { ending, signal } = child;
  const { stdout, stderr, truncated } = live?.kept() ?? child;
  const exitCode = ending === "timed_out" ? TIMED_OUT : child.exitCode;
  const outcome = ending !== "exited" ? ending : exitCode === 0 ? "ran" : "failed";
  record(context, job, outcome, { exitCode, signal, durationMs: Math.round(child.durationMs) }, true);
  const reasons = {
    exited: job.reason,
    timed_out: `It timed out after ${(limits.timeoutMs ?? 0) / 1000} s and was stopped.`,
    output_limit: `It printed more than ${limits.maxOutputBytes} bytes and was stopped.`,
    aborted: "It was cancelled.",
  };
  const shown = (text: string): string => (raw ? text : job.redactor.text(text, (truncated && !live) || ending !== "exited"));
  const output = { stdout: shown(stdout), stderr: shown(stderr) };
  return {
    ...blankResult(job, "ran", reasons[ending], child.network && networkAdvice(child.network, exitCode !== 0)),
    ...(child.network && { blocked: child.network.blocked }),
    ...output,
    exitCode,
    signal,
    truncated,
    timedOut: ending === "timed_out",
  };
}
