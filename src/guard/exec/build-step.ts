import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { ConnectionLog } from "../network/connection-log.js";
import { fixedAddresses } from "../network/policy.js";
import { type RunSandboxed, withProxy } from "../network/with-proxy.js";
import type { SandboxedCommand, SandboxProfile } from "../sandbox/profile/profile.js";
import { backendMachine } from "../sandbox/profile/settings.js";
import { runProfile } from "../sandbox/run.js";
import { buildProfile } from "../sandbox/typed-profile.js";
import { isSecretVariable, redactorFor } from "../secrets/known-values.js";
import type { Redactor } from "../secrets/redactor.js";
import { sandboxEnv } from "../secrets/skill-access.js";
import { type Execution, recordStart, runExecution, type Start } from "./execution.js";
import type { BuildStepRequest, ExecResult } from "./request.js";

const TIMEOUT_MS = 30 * 60_000;

/** Build steps never run unsandboxed: if the sandbox can't start, the step is denied. */
export function executeBuildStep(context: Context, request: BuildStepRequest): Promise<ExecResult> {
  const { skill, purpose, argv, cwd } = request;
  const profile = buildProfile(context, request);
  // An image may need its configured variables to find its tools, but never needs a secret.
  const configured = Object.entries(sandboxEnv(context).env).filter(([name, value]) => !isSecretVariable(name, value));
  const env = { ...Object.fromEntries(profile.container ? configured : []), ...request.env };
  const redactor = redactorFor(context, request.secrets);
  const subject = argv.map(shellQuote).join(" ");
  const execution: Execution = { action: "build", subject, skill, backend: profile.backend, cwd, reason: purpose, redactor };
  recordStart(context, execution);
  const start: Start["start"] = (controls) => runStep(context, request, profile, { ...controls, argv, env }, redactor);
  return runExecution(context, execution, { start, timeoutMs: TIMEOUT_MS });
}

async function runStep(
  context: Context,
  { skill, indexes }: BuildStepRequest,
  profile: SandboxProfile,
  command: SandboxedCommand,
  redactor: Redactor,
): ReturnType<Start["start"]> {
  const run: RunSandboxed = (ready, child) => runProfile(ready, child, backendMachine(context));
  if (indexes === undefined) return run(profile, command);
  // Private addresses are allowed here: the operator chose the indexes, and a mirror is often on their own network.
  const policy = {
    ...indexes,
    privateHosts: indexes.hosts,
    fixedAddresses: fixedAddresses(context),
    keys: [],
    takesLoopback: true,
  };
  const log = new ConnectionLog(context, skill, redactor);
  const result = await withProxy(context, { profile, command, policy, log, hasOwnTrust: true }, run);
  const network = log.report(({ host }) => ({
    host,
    approvalId: null,
    reason: `${host} is not a package index. If yours needs it, add it to network.indexHosts.`,
  }));
  return { ...result, network };
}
