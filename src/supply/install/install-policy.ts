import path from "node:path";
import * as v from "valibot";
import { refusal } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { english, msg } from "../../core/base/message.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import { packageVersion } from "../../core/config/machine.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { writeFolder } from "../bundle/write-folder.js";
import { type Origin, originText } from "./lockfile.js";
import { withStagingFolder } from "./staging.js";

export interface PolicyAnswer {
  decision: "allow" | "warn" | "block";
  reason: string;
  findings: string[];
}

export interface PolicySubject {
  key: string;
  bundle: Bundle;
  source: Origin;
  version: string | null;
  mode: "install" | "update";
}

const DEFAULT_TIMEOUT_MS = 10_000;
const DEFAULT_MAX_OUTPUT = 1024 * 1024;
const MAX_TEXT = 1000;
const MAX_FINDINGS = 100;
const MAX_WARNING_LENGTH = 4000;

const Answer = v.object({
  protocolVersion: v.literal(1),
  decision: v.picklist(["allow", "warn", "block"]),
  reason: v.optional(v.string(), ""),
  findings: v.optional(v.array(v.object({ ruleId: v.string(), severity: v.string(), message: v.string() })), []),
});

const blocked = (reason: string): PolicyAnswer => ({ decision: "block", reason, findings: [] });

/** Why the policy program can't be trusted, if it can't. Whoever can replace it decides what gets installed. */
function distrustReason(command: string | undefined, trustedDirs: string[] | undefined): string | undefined {
  if (command === undefined || !path.isAbsolute(command)) return "exec.command must be an absolute path";
  const stats = statOf(command, "link");
  if (!stats?.isFile()) return `${command} is missing, or is a link`;
  const uid = process.getuid?.();
  if (uid !== undefined && ((stats.mode & 0o022) !== 0 || ![0, uid].includes(stats.uid)))
    return `${command} can be changed by other users`;
  const isTrusted = trustedDirs?.some((folder) => isInside(realPathOf(folder), realPathOf(command))) ?? true;
  return isTrusted ? undefined : `${command} is outside trustedDirs`;
}

function requestOf(context: Context, { key, source, version, mode }: PolicySubject, sourcePath: string): object {
  const kind = { registry: "clawhub", git: "git", folder: "local-path", archive: "archive" }[source.kind];
  const isRemote = source.kind === "registry" || source.kind === "git";
  return {
    protocolVersion: 1,
    openclawVersion: `skillmoat-${packageVersion(context.machine)}`,
    targetType: "skill",
    targetName: key,
    sourcePath,
    sourcePathKind: "directory",
    source: { kind, authority: isRemote ? "third-party" : "user", mutable: source.kind !== "registry", network: isRemote },
    origin: { ...source, kind: undefined, type: kind === "local-path" ? "path" : kind, version },
    request: { kind: "skill-install", mode, requestedSpecifier: originText(source) },
    skill: { installId: key },
  };
}

function answerIn(stdout: string): PolicyAnswer {
  const json = parseJson5(stdout);
  const parsed = v.safeParse(Answer, "value" in json ? json.value : undefined);
  if (!parsed.success) return blocked("its program did not print a valid answer");
  const { decision, reason } = parsed.output;
  const findings = parsed.output.findings.map(({ ruleId, severity, message }) =>
    `${severity} ${ruleId}: ${message}`.slice(0, MAX_TEXT),
  );
  if (decision !== "allow" && reason.trim() === "") return blocked(`its program answered "${decision}" without a reason`);
  const isTooLong = findings.length > MAX_FINDINGS || reason.length + findings.join("").length > MAX_WARNING_LENGTH;
  if (decision === "warn" && isTooLong) return blocked("its warning is too long to review");
  return { decision, reason: reason.slice(0, MAX_TEXT), findings: findings.slice(0, MAX_FINDINGS) };
}

/**
 * Runs the `security.installPolicy` program, if one applies, on a copy of the skill. If the program fails, the install is
 * blocked.
 */
export async function askInstallPolicy(context: Context, subject: PolicySubject): Promise<PolicyAnswer | undefined> {
  const { enabled, targets, exec = {} } = context.config.security?.installPolicy ?? {};
  if (!enabled || (targets !== undefined && targets.length > 0 && !targets.includes("skill"))) return undefined;
  const problem = distrustReason(exec.command, exec.trustedDirs);
  if (problem !== undefined) return blocked(problem);
  return withStagingFolder(context, async (folder) => {
    writeFolder(folder, subject.bundle);
    const passed = (exec.passEnv ?? []).flatMap((name) => (context.env[name] === undefined ? [] : [[name, context.env[name]]]));
    const { exitCode, stdout, timedOut, truncated } = await execute(context, {
      kind: "helper",
      purpose: "install policy",
      argv: [exec.command ?? "", ...(exec.args ?? [])],
      env: { ...Object.fromEntries(passed), ...exec.env },
      stdin: JSON.stringify(requestOf(context, subject, folder)),
      // The program prints only once, at its end, so the no-output timeout is also a limit on its running time.
      timeoutMs: Math.min(exec.timeoutMs ?? DEFAULT_TIMEOUT_MS, exec.noOutputTimeoutMs ?? Number.POSITIVE_INFINITY),
      maxOutputBytes: exec.maxOutputBytes ?? DEFAULT_MAX_OUTPUT,
    });
    if (timedOut || truncated) return blocked(`its program ${timedOut ? "timed out" : "printed too much"}`);
    return exitCode === 0 ? answerIn(stdout) : blocked(`its program exited with code ${exitCode}`);
  });
}

/** Throws unless the policy's answer lets the skill in. No flag overrides a block, and `--yes` does not accept a warning. */
export async function enforcePolicy(
  context: Context,
  key: string,
  answer: PolicyAnswer | undefined,
  acknowledged: boolean,
): Promise<void> {
  if (answer === undefined || answer.decision === "allow") return;
  if (answer.decision === "block") {
    throw refusal(
      "policy_blocked",
      msg`The install policy blocks ${key}: ${answer.reason}`,
      "Ask whoever set security.installPolicy.",
    );
  }
  const question = msg`The install policy warns. Type ${key} to go on:`;
  if (acknowledged || (await context.interaction.ask?.({ message: english(question), text: question }))?.trim() === key) return;
  throw refusal(
    "policy_warning",
    msg`The install policy warns of ${key}: ${answer.reason}`,
    "To accept it, add --acknowledge-install-policy-warning.",
  );
}
