import { findProgram } from "../../core/base/find-program.js";
import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { redactorFor } from "../secrets/known-values.js";
import type { ProviderRunner } from "../secrets/resolve.js";
import { type Execution, recordStart, runExecution, runUnsandboxed } from "./execution.js";
import type { ExecResult, HelperRequest } from "./request.js";

export function executeHelper(context: Context, request: HelperRequest): Promise<ExecResult> {
  const {
    argv: [name = "", ...args],
    env,
    cwd = context.locations.stateDir,
    stdin,
    timeoutMs,
    maxOutputBytes,
  } = request;
  // A git URL may contain a password that the redactor doesn't know.
  const subject = request.argv
    .map(shellQuote)
    .join(" ")
    .replace(/(?<=:\/\/)[^/\s]*@/g, "[redacted]@");
  const execution: Execution = {
    action: "helper",
    subject,
    backend: "none",
    cwd,
    reason: request.purpose,
    redactor: redactorFor(context),
  };
  const argv = [findProgram(name, env.PATH === undefined ? context.machine.env : env) ?? name, ...args];
  recordStart(context, execution);
  return runExecution(context, execution, {
    start: (controls) => runUnsandboxed({ argv, cwd, env }, controls),
    stdin: stdin === undefined ? undefined : { text: stdin },
    timeoutMs,
    maxOutputBytes,
    onOverflow: "stop",
    raw: true,
  });
}

/** What `resolveSecret` needs to run an exec provider. */
export function providerRunner(context: Context): ProviderRunner {
  return async (call) => {
    const { timedOut, truncated, exitCode, stdout } = await executeHelper(context, {
      kind: "helper",
      purpose: "secret provider",
      ...call,
    });
    const untimedEnding = truncated ? "output_limit" : "exited";
    return { ending: timedOut ? "timed_out" : untimedEnding, exitCode: exitCode ?? 1, stdout };
  };
}
