import fs from "node:fs";
import { refusal } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { ownValue } from "../../core/base/records.js";
import { areCurrent, loadSettings } from "../../core/config/settings.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { listEnvironments } from "../../skills/loading/environments.js";
import { findOrCreateRequest, withdrawRequest } from "../approvals/requests.js";
import { notePermissionUse, permissionId } from "../audit/permission-use.js";
import { effectivePolicy, execConfig } from "../rules/effective-policy.js";
import { noteRuleUse } from "../rules/rule-use.js";
import { typedBackend } from "../sandbox/backends/backends.js";
import type { Where } from "../sandbox/environment-target.js";
import { sandboxingOf } from "../sandbox/profile/settings.js";
import { redactorFor, unsandboxedEnv } from "../secrets/known-values.js";
import type { SkillVariables } from "../secrets/skill-access.js";
import { changeSince, requestOf, seekApproval, spendLeftOverAnswer } from "./approval.js";
import { authoriseUnsandboxed, type Prepared, type PreparedSkill } from "./authorise.js";
import { type Execution, isRefusal, recordNotRun, recordStart, runExecution, runUnsandboxed } from "./execution.js";
import { hintsOn } from "./hints.js";
import { impliedSkill } from "./implied-skill.js";
import type { CommandRequest, ExecResult, InstallerRequest } from "./request.js";
import { runtimeFor } from "./runtime.js";

type Request = CommandRequest | InstallerRequest;

export const DEFAULT_TIMEOUT_SECONDS = 1800;
/**
 * An agent's command runs under `askFallback` only once its request is this old. The agent chooses how long to wait, and could
 * otherwise pick a wait too short for a person to answer.
 */
const MIN_UNANSWERED_MS = 120_000;
const POLICY_HINT = "`skillmoat approvals check` explains a decision, and `skillmoat doctor` shows the policy.";

/** Takes a command through these steps, in order: prepare, policy, approval, check of the bound files, run, audit. */
export async function executeCommand(context: Context, request: Request): Promise<ExecResult> {
  try {
    const prepared = await prepare(context, request);
    const { decision, reason, remembered } = prepared.verdict;
    const execution = executionOf(context, request, prepared);
    for (const notice of prepared.skill?.access.notices ?? []) context.interaction.notice(notice);
    if (decision === "deny") return recordNotRun(context, execution, "denied", reason, POLICY_HINT);
    if (decision === "ask") return await runOnceApproved(context, request, prepared, execution);
    if (remembered) spendLeftOverAnswer(context, prepared);
    const variables = await variablesOf(context, prepared);
    recordStart(context, execution);
    return await run(context, request, prepared, execution, variables);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return recordNotRun(context, executionOf(context, request, undefined), "denied", error.message, error.hint);
  }
}

/** Decides where a command runs, with which folder and variables, and asks policy. Throws if it is refused outright. */
async function prepare(context: Context, request: CommandRequest | InstallerRequest): Promise<Prepared> {
  if (request.kind === "installer") {
    if (effectivePolicy(context).security !== "deny") return prepareUnsandboxed(context, request, undefined, false);
    throw refusal("exec_denied", 'Commands on the host are off (security is "deny").', "Run the installer yourself.");
  }
  if (request.wrapping) return (await import("./prepare-sandboxed.js")).prepareWrapped(context, request, request.wrapping);
  const { sandboxed, mode } = sandboxingOf(context);
  if (request.draft !== undefined || (sandboxed && !request.host)) {
    const { prepareSandboxed } = await import("./prepare-sandboxed.js");
    return prepareSandboxed(context, request, await prepareSkill(context, request.skill, "sandbox"));
  }
  if (mode === "all") {
    const hint = "Leave out --host. `skillmoat skills grant NAME` gives a skill the network and its key inside the sandbox.";
    throw refusal("host_refused", 'Sandbox mode "all" lets no command leave the sandbox.', hint);
  }
  return prepareUnsandboxed(context, request, await prepareSkill(context, request.skill, "machine"), sandboxed);
}

async function prepareSkill(context: Context, name: string | undefined, where: Where): Promise<PreparedSkill | undefined> {
  if (name === undefined) return undefined;
  const [{ requireUsableSkill }, { holdsKey, skillAccess }, { declaredPrograms }] = await Promise.all([
    import("../../skills/loading/find.js"),
    import("../secrets/skill-access.js"),
    import("../rules/skill-programs.js"),
  ]);
  const execTarget =
    where === "sandbox" ? await (await import("../sandbox/exec-target.js")).sandboxExecTarget(context, "session") : undefined;
  const skill = await requireUsableSkill(context, name, execTarget);
  const access = await skillAccess(context, skill, where);
  const keyHolder = { name: skill.name, baseDir: skill.baseDir, programs: declaredPrograms(skill) };
  return {
    name: skill.name,
    baseDir: skill.baseDir,
    access,
    keyHolder: holdsKey(access) ? keyHolder : undefined,
  };
}

async function prepareUnsandboxed(
  context: Context,
  request: CommandRequest | InstallerRequest,
  skill: PreparedSkill | undefined,
  leavesSandbox: boolean,
): Promise<Prepared> {
  const isInstaller = request.kind === "installer";
  const skillFolder = isInstaller ? undefined : (skill?.baseDir ?? (await impliedSkillFolder(context, request)));
  const runtime = skillFolder === undefined ? undefined : runtimeFor(context, skillFolder, "machine");
  const call = { ...request, inherited: unsandboxedEnv(context), skill, runtime, leavesSandbox };
  const authorised = await authoriseUnsandboxed(
    context,
    call,
    isInstaller ? { security: "full", ask: "always", askFallback: "deny" } : {},
  );
  const { argv, cwd, env, verdict } = authorised;
  return {
    ...authorised,
    skillFolder,
    verdict:
      isInstaller && verdict.decision === "ask" ? { decision: "ask", reason: "An installer always needs an approval." } : verdict,
    start(controls, variables): ReturnType<Prepared["start"]> {
      // The default workspace is made when it is first needed.
      if (request.cwd === undefined) fs.mkdirSync(cwd, { recursive: true, mode: 0o700 });
      return runUnsandboxed({ argv, cwd, env: { ...env, ...variables.env } }, controls);
    },
  };
}

/** Loading skills is slow, so it happens only if the command names a file of a skill that has an environment. */
async function impliedSkillFolder(context: Context, request: CommandRequest): Promise<string | undefined> {
  const folders = listEnvironments(context).map(({ baseDir }) => baseDir);
  const folder = impliedSkill(context, request, folders);
  if (folder === undefined) return undefined;
  const { allowedSkillFolders } = await import("../sandbox/allowed-skills.js");
  return (await allowedSkillFolders(context)).includes(folder) ? folder : undefined;
}

function executionOf(context: Context, request: Request, prepared: Prepared | undefined): Execution {
  const isCommand = request.kind === "command";
  const meantBackend =
    isCommand && !request.host && (request.draft || sandboxingOf(context).sandboxed) ? typedBackend(context).name : "none";
  return {
    action: isCommand ? "exec" : "installer",
    subject: (isCommand ? request.command : undefined) ?? (request.argv ?? []).map(shellQuote).join(" "),
    skill: request.skill,
    backend: prepared?.profile?.backend ?? meantBackend,
    cwd: prepared?.cwd,
    reason: prepared?.verdict.reason ?? "",
    reasonText: prepared?.verdict.text,
    redactor: redactorFor(context),
  };
}

async function runOnceApproved(
  context: Context,
  request: Request,
  asked: Prepared,
  askedExecution: Execution,
): Promise<ExecResult> {
  const content = requestOf(asked, askedExecution);
  const { request: approval, spend } = await seekApproval(context, content, request.waitSeconds);
  const execution = { ...askedExecution, approvalId: approval.id };
  const deny = (reason: string, hint = "Run it again to ask anew."): ExecResult => {
    withdrawRequest(context.store, approval.id);
    return recordNotRun(context, execution, "denied", reason, hint);
  };
  if (approval.status === "denied") return deny("The operator denied it.");
  if (approval.status === "pending" && (request.waitSeconds === undefined || context.signal?.aborted))
    return pending(context, execution);
  if (approval.status === "withdrawn") return deny("Its request was withdrawn before it could be used.");

  // An answer can take minutes, so check the command again against the current settings and files.
  const current = await withCurrentSettings(context);
  const prepared = await prepare(current, request);
  const { verdict } = prepared;
  const unanswered = approval.decision === null;
  if (verdict.decision === "deny") return deny(verdict.reason, POLICY_HINT);
  if (unanswered && verdict.decision === "ask" && !verdict.runsUnanswered) {
    return deny(`Nobody answered in time, and askFallback does not let it run. ${verdict.reason}`);
  }
  const isTooSoon = context.principal.kind !== "operator" && Date.now() - Date.parse(approval.createdAt) < MIN_UNANSWERED_MS;
  if (unanswered && verdict.decision === "ask" && isTooSoon) return pending(context, execution);
  const variables = await variablesOf(current, prepared);
  const change = changeSince(approval, prepared);
  if (change !== undefined) return deny(`The approval no longer holds: ${change}.`);

  const approved = {
    ...execution,
    reason: unanswered ? "Nobody answered in time, and policy lets it run." : "The operator approved it.",
  };
  const mayStart = context.store.transaction(() => {
    if (unanswered) withdrawRequest(context.store, approval.id);
    else if (!spend() && verdict.decision !== "allow") return false;
    recordStart(context, approved);
    return true;
  });
  if (mayStart) return run(current, request, prepared, approved, variables);
  // Another process spent the approval first, or it expired, so this call needs one of its own.
  return pending(context, { ...execution, approvalId: findOrCreateRequest(context, content).id });
}

function pending(context: Context, execution: Execution): ExecResult {
  const hint = `The operator can run \`skillmoat approvals resolve ${execution.approvalId} allow-once\`. Then run the same command again.`;
  return recordNotRun(context, execution, "needs_approval", execution.reason, hint);
}

async function withCurrentSettings(context: Context): Promise<Context> {
  if (areCurrent(context.settings)) return context;
  const settings = await loadSettings(context.machine, context.locations);
  const agent = ownValue(settings.config.agents?.entries, context.agentId) ?? {};
  return contextWith(context, { settings, config: settings.config, env: settings.env, agent });
}

function timeoutSecondsOf(context: Context, request: Request): number {
  const configured = execConfig(context).timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const asked = request.kind === "command" ? request.timeoutSeconds : undefined;
  if (asked === undefined) return configured;
  return context.principal.kind === "operator" || configured === 0 ? asked : Math.min(asked || configured, configured);
}

async function variablesOf(context: Context, { skill }: Prepared): Promise<SkillVariables> {
  if (skill === undefined) return { env: {}, secrets: [], keys: [] };
  if (skill.access.granted) notePermissionUse(context, permissionId("grant", skill.name));
  return (await import("./skill-variables.js")).skillVariables(context, skill.access);
}

async function run(
  context: Context,
  request: Request,
  prepared: Prepared,
  execution: Execution,
  variables: SkillVariables,
): Promise<ExecResult> {
  if (prepared.verdict.rules?.length) noteRuleUse(context, prepared.verdict.rules);
  const { secrets } = variables;
  const redactor = secrets.length > 0 ? redactorFor(context, secrets) : execution.redactor;
  const { refusal: _code, ...result } = await runExecution(
    context,
    { ...execution, redactor },
    {
      start: (controls) => prepared.start(controls, variables, { ...execution, redactor }),
      stdin: context.interaction.sharesStdin ? "inherit" : undefined,
      timeoutMs: timeoutSecondsOf(context, request) * 1000,
      streams: true,
    },
  );
  return { ...result, hint: await hintsOn(context, prepared, result) };
}
