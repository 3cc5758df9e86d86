import { digestOf } from "../../core/base/digest.js";
import { refusal } from "../../core/base/errors.js";
import { asMessage, english, joined, msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { notePermissionUse, permissionId } from "../audit/permission-use.js";
import { typedBackend } from "../sandbox/backends/backends.js";
import type { Where } from "../sandbox/environment-target.js";
import type { Network } from "../sandbox/profile/profile.js";
import { SANDBOX_UNAVAILABLE } from "../sandbox/profile/profile.js";
import { sandboxesTypedSkills } from "../sandbox/profile/settings.js";
import { argvInside, typedProfile } from "../sandbox/typed-profile.js";
import { redactorFor, unsandboxedEnv } from "../secrets/known-values.js";
import { type SkillVariables, skillAccess } from "../secrets/skill-access.js";
import { type Execution, isRefusal, recordNotRun, recordStart, runExecution, runUnsandboxed, type Start } from "./execution.js";
import type { ExecResult, TypedSkillRequest } from "./request.js";
import { hintOnPackages, runtimeFor, withRuntime } from "./runtime.js";
import { runSandboxed } from "./sandboxed-child.js";
import { skillVariables } from "./skill-variables.js";

const UNCONFINED = "It can reach all your files and the network, and nothing keeps its preview read-only.";

export async function executeTypedSkill(context: Context, request: TypedSkillRequest): Promise<ExecResult> {
  try {
    if (request.noSandbox && context.principal.kind !== "operator") {
      throw refusal("operator_only", "Only the operator may run a skill without the sandbox.", "Run it in the sandbox.");
    }
    if (request.noSandbox) return await runUnconfined(context, request, "--no-sandbox was given.");
    if (!sandboxesTypedSkills(context)) return await runUnconfined(context, request, "skills.typed.sandbox is false.");
    const { refusal: code, ...result } = await runConfined(context, request);
    if (code !== SANDBOX_UNAVAILABLE) return result;
    // Only bundled skills run unsandboxed when no sandbox is available. Check the source, since any folder can take their names.
    if (request.skill.source === "skillmoat-bundled") return await runUnconfined(context, request, result.reason, result.hint);
    if (context.principal.kind !== "operator") return result;
    // On a line of its own, since the hint may end in a command to paste.
    return { ...result, hint: `${result.hint}\nOr, for a skill that you trust, add --no-sandbox.` };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return recordNotRun(
      context,
      executionOf(context, request, typedBackend(context).name, "", []),
      "denied",
      error.message,
      error.hint,
    );
  }
}

function executionOf(
  context: Context,
  { skill, secretInputs = [] }: TypedSkillRequest,
  backend: Execution["backend"],
  reason: string,
  secrets: string[],
): Execution {
  return {
    action: "skill.run",
    subject: skill.name,
    skill: skill.name,
    backend,
    cwd: skill.baseDir,
    reason,
    redactor: redactorFor(context, [...secrets, ...secretInputs]),
  };
}

async function run(
  context: Context,
  { skill, stdin, timeoutMs, maxOutputBytes, onAnswer }: TypedSkillRequest,
  execution: Execution,
  start: Start["start"],
): ReturnType<typeof runExecution> {
  recordStart(context, execution);
  const answering: Start["start"] = async (controls) => {
    const child = await start(controls);
    onAnswer?.(child.stdout, execution.redactor);
    return child;
  };
  const result = await runExecution(context, execution, {
    start: answering,
    stdin: { text: stdin },
    timeoutMs,
    maxOutputBytes,
    onOverflow: "stop",
  });
  if (!result.exitCode || result.hint) return result;
  return { ...result, hint: (await hintOnPackages(context, { text: "", baseDir: skill.baseDir }, result)) ?? null };
}

async function accessFor(
  context: Context,
  skill: Skill,
  where: Where,
): Promise<SkillVariables & { network: Network; withheld: string[] }> {
  const access = await skillAccess(context, skill, where);
  if (access.granted) notePermissionUse(context, permissionId("grant", skill.name));
  for (const notice of access.notices) context.interaction.notice(notice);
  return {
    ...(await skillVariables(context, access)),
    network: access.network,
    withheld: access.notices,
  };
}

async function runConfined(context: Context, request: TypedSkillRequest): ReturnType<typeof runExecution> {
  const { skill, readOnly, writable, layers } = request;
  const { env, secrets, keys, network, withheld } = await accessFor(context, skill, "sandbox");
  const keepsState = !request.isTest && skill.source !== "skillmoat-bundled";
  const owner = keepsState ? { baseDir: skill.baseDir, holdsKey: secrets.length > keys.length } : undefined;
  const runtime = runtimeFor(context, skill.baseDir, "sandbox");
  const profile = typedProfile(context, { folder: skill.baseDir, readOnly, writable, layers, network, owner, runtime });
  const execution = executionOf(context, request, profile.backend, "Typed skills run in the sandbox.", secrets);
  const argv = argvInside(profile, request.argv);
  const asker = { skill, command: `run ${skill.name}`, digest: digestOf([skill.baseDir, request.stdin]) };
  // Bundled skills never use the network, so they need no proxy.
  const proxy = skill.source === "skillmoat-bundled" ? undefined : { asker, typedHosts: [], keys, redactor: execution.redactor };
  const result = await run(context, request, execution, (controls) =>
    runSandboxed(context, profile, { ...controls, argv, env }, proxy),
  );
  return result.exitCode && withheld.length > 0
    ? { ...result, hint: [...withheld, result.hint].filter(Boolean).join(" ") }
    : result;
}

async function runUnconfined(
  context: Context,
  request: TypedSkillRequest,
  reason: string,
  fix?: string | null,
): Promise<ExecResult> {
  const { skill, argv } = request;
  const lines = [msg`warning: ${skill.name} runs without a sandbox. ${asMessage(UNCONFINED)} ${asMessage(reason)}`];
  // On a line of its own, so that a terminal does not wrap a command to paste.
  if (fix) lines.push(asMessage(fix));
  const warning = joined(lines, "\n");
  context.interaction.notice(english(warning), warning);
  const { env, secrets } = await accessFor(context, skill, "machine");
  const inherited = withRuntime(unsandboxedEnv(context), runtimeFor(context, skill.baseDir, "machine"));
  // The protocol is UTF-8, and Python would otherwise follow the locale or the Windows code page.
  const child = { argv, cwd: skill.baseDir, env: { ...inherited, PYTHONUTF8: "1", ...env } };
  const why = fix ? `${reason} ${fix}` : reason;
  return run(context, request, executionOf(context, request, "none", why, secrets), (controls) =>
    runUnsandboxed(child, controls),
  );
}
