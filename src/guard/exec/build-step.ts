import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { buildProfile } from "../sandbox/build-profile.js";
import { sandboxHost } from "../sandbox/profile/settings.js";
import { runProfile } from "../sandbox/run.js";
import { isSecretVariable, redactorFor } from "../secrets/known-values.js";
import { sandboxEnv } from "../secrets/skill-access.js";
import { type Job, recordStart, runJob } from "./job.js";
import type { BuildStepRequest, ExecResult } from "./request.js";

const TIMEOUT_MS = 30 * 60_000;

/** There is no way round the sandbox here: where it can't start, the step is denied. */
export function executeBuildStep(context: Context, request: BuildStepRequest): Promise<ExecResult> {
  const { skill, purpose, argv, cwd } = request;
  const profile = buildProfile(context, request);
  // An image may need its configured variables to find its tools. No key is among what it needs.
  const configured = Object.entries(sandboxEnv(context).env).filter(([name, value]) => !isSecretVariable(name, value));
  const env = { ...Object.fromEntries(profile.container ? configured : []), ...request.env };
  const redactor = redactorFor(context, request.secrets);
  const subject = argv.map(shellQuote).join(" ");
  const job: Job = { action: "build", subject, skill, backend: profile.backend, cwd, reason: purpose, redactor };
  recordStart(context, job);
  return runJob(context, job, {
    start: (controls) => runProfile(profile, { ...controls, argv, env }, sandboxHost(context)),
    timeoutMs: TIMEOUT_MS,
  });
}
