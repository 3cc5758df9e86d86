import { SkillmoatError } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { lacksKoffi } from "../../core/base/libc.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import { changesHowProgramsLoad } from "../../core/base/variable-names.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { effectivePolicy } from "../../guard/rules/effective-policy.js";
import { policyWarnings } from "../../guard/rules/rule-warnings.js";
import { findBackend } from "../../guard/sandbox/backends/backends.js";
import { describeFailure, SELF_TEST_FIX, type SelfTestCheck } from "../../guard/sandbox/backends/self-test.js";
import { wslVersion } from "../../guard/sandbox/backends/set-up-fixes.js";
import { type BackendStatus, ignoredSettings } from "../../guard/sandbox/explain.js";
import { sandboxesTypedSkills, sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import { sessionProfile } from "../../guard/sandbox/session-profile.js";
import { grantCommand, grantProblem, listGrants } from "../../guard/secrets/grants.js";
import { otherKeyOwner } from "../../guard/secrets/key-owners.js";
import { isSecretVariable } from "../../guard/secrets/known-values.js";
import { referenceIn, resolveLocally } from "../../guard/secrets/resolve.js";
import { trustedLinkTargets, wideTargetProblems } from "../../skills/loading/links.js";
import { loadSkills } from "../../skills/loading/load.js";
import { skillEntry } from "../../skills/loading/status.js";
import type { ResultOf } from "../operation.js";
import { readableMentions } from "../secrets/suggestions.js";
import { staleAgentHosts } from "./agent-hosts.js";
import type { doctor } from "./operations.js";

type Finding = ResultOf<typeof doctor>["findings"][number];

const warnIf = (condition: unknown, code: string, message: string, fix: string): Finding[] =>
  condition ? [{ code, severity: "warning", message, fix }] : [];

/** Runs `attempt`, and turns an error into a finding. */
function faultOf(attempt: () => unknown): Finding[] {
  try {
    attempt();
    return [];
  } catch (error) {
    if (!(error instanceof SkillmoatError)) throw error;
    return [{ code: error.code, severity: "error", message: error.message, fix: error.hint }];
  }
}

/** The findings, errors first. A risk that comes only from another agent's settings is prefixed with that agent's name. */
export async function findRisks(
  context: Context,
  backends: readonly BackendStatus[],
  selfTest: readonly SelfTestCheck[],
): Promise<Finding[]> {
  const ofAgent = async (scoped: Context): Promise<Finding[]> => [...(await policyRisks(scoped)), ...sandboxRisks(scoped)];
  const findings = [...machineRisks(context, backends), ...(await ofAgent(context)), ...(await secretRisks(context))];
  findings.push(...selfTestFindings(selfTest), ...windowsDiskRisks(context));
  for (const { name, command } of await wideGrants(context)) {
    findings.push(...warnIf(true, "whole_network_grant", `${name} can reach the whole network, this machine included.`, command));
  }
  findings.push(...(await staleAgentHosts(context)));
  const known = new Set(findings.map(({ message }) => message));
  for (const [agentId, agent] of Object.entries(context.config.agents?.entries ?? {})) {
    const own = (await ofAgent(contextWith(context, { agentId, agent }))).filter(({ message }) => !known.has(message));
    findings.push(...own.map((finding) => ({ ...finding, message: `Agent ${agentId}: ${finding.message}` })));
  }
  return findings.sort((a, b) => a.severity.localeCompare(b.severity));
}

/** The command that changes the effective value of a key: under the agent's entry if it overrides the key, else the default. */
function setCommand(context: Context, section: "sandbox" | "tools.exec", key: string, value: string): string {
  const own = section === "sandbox" ? context.agent.sandbox : context.agent.tools?.exec;
  const isOwn = own !== undefined && Object.hasOwn(own, key.split(".")[0] ?? "");
  const sharedPrefix = section === "sandbox" ? "agents.defaults." : "";
  const prefix = isOwn ? `agents.entries.${context.agentId}.` : sharedPrefix;
  return `skillmoat config set ${prefix}${section}.${key} ${value}`;
}

async function policyRisks(context: Context): Promise<Finding[]> {
  const { security, askFallback, autoAllowSkills } = effectivePolicy(context);
  const set = (key: string, value: string): string => setCommand(context, "tools.exec", key, value);
  const usesMode = (context.agent.tools?.exec?.mode ?? context.config.tools?.exec?.mode) === "full";
  const review = "Review the rules with: skillmoat approvals allowlist list";
  return [
    ...warnIf(
      security === "full",
      "security_full",
      'Exec security is "full": any command runs on the host.',
      usesMode ? set("mode", "ask") : set("security", "allowlist"),
    ),
    ...warnIf(
      askFallback === "full",
      "ask_fallback_full",
      'askFallback is "full": a request that nobody answers runs.',
      set("askFallback", "deny"),
    ),
    ...warnIf(
      autoAllowSkills,
      "auto_allow_skills",
      "autoAllowSkills is on: a skill admits a program just by declaring it.",
      set("autoAllowSkills", "false"),
    ),
    ...(await policyWarnings(context)).flatMap((message) => warnIf(true, "doubtful_rule", message, review)),
  ];
}

function sandboxRisks(context: Context): Finding[] {
  const { mode, backend, docker, workspaceAccess } = sandboxSettings(context);
  const set = (key: string, value: string): string => setCommand(context, "sandbox", key, value);
  if (mode === "off")
    return warnIf(
      true,
      "sandbox_off",
      'Sandbox mode is "off": every session runs commands on the host.',
      set("mode", "non-main"),
    );
  const keys = Object.entries(docker.env ?? {}).flatMap(([name, value]) => (isSecretVariable(name, value) ? [name] : []));
  const overrides = Object.entries(docker).flatMap(([key, value]) => (key.startsWith("dangerously") && value ? [key] : []));
  const ignored = ignoredSettings(context).join(", ");
  const showsHome = workspaceAccess !== "none" && isInside(realPathOf(context.workspaceDir), realPathOf(context.machine.homeDir));
  const profileFaults = findBackend(backend) ? faultOf(() => sessionProfile(context, { skillFolders: [] })) : [];
  return [
    ...profileFaults,
    ...warnIf(
      (docker.network ?? "none") !== "none",
      "sandbox_network",
      "Every sandboxed command has the network, with or without a grant.",
      set("docker.network", "none"),
    ),
    ...warnIf(
      keys.length > 0,
      "sandbox_env_secret",
      `Every sandboxed command can read ${keys.join(", ")}.`,
      "Move the key from sandbox.docker.env to its skill, and use: skillmoat skills grant NAME",
    ),
    ...overrides.flatMap((key) =>
      warnIf(true, "sandbox_override", `sandbox.docker.${key} is on.`, set(`docker.${key}`, "false")),
    ),
    ...warnIf(
      ignored,
      "sandbox_settings_ignored",
      `The ${backend} back end ignores these of sandbox.docker: ${ignored}.`,
      set("backend", "docker"),
    ),
    ...warnIf(
      showsHome,
      "workspace_is_home",
      "The sandbox's workspace holds your whole home folder.",
      "Use a project folder as the workspace.",
    ),
  ];
}

function machineRisks(context: Context, backends: readonly BackendStatus[]): Finding[] {
  const { stateDir } = context.locations;
  const chosen = backends.find(({ backend }) => backend === sandboxSettings(context).backend);
  const isOpen = context.machine.platform !== "win32" && (statOf(stateDir)?.mode ?? 0) & 0o077;
  const wideLinks = wideTargetProblems(trustedLinkTargets(context), context.machine.homeDir);
  const unavailable: Finding[] = chosen?.problem
    ? [{ code: "sandbox_unavailable", severity: "error", message: chosen.problem, fix: chosen.fix ?? "" }]
    : [];
  return [
    ...unavailable,
    ...warnIf(
      !sandboxesTypedSkills(context),
      "typed_sandbox_off",
      "Typed skills run on the host, where nothing keeps a preview read-only.",
      "skillmoat config unset skills.typed.sandbox",
    ),
    ...warnIf(isOpen, "state_open", `Other users can open ${stateDir}.`, `chmod 700 ${shellQuote(stateDir)}`),
    ...warnIf(
      process.getuid?.() === 0,
      "running_as_root",
      "skillmoat runs as root: allowed commands do too, and a sandbox writes root's files.",
      "Run it as an ordinary user.",
    ),
    ...warnIf(
      lacksKoffi(),
      "koffi_missing",
      "The optional package Koffi does not load: a move takes two steps, and commands can't open /dev/stderr.",
      "Install skillmoat again, with its optional dependencies.",
    ),
    ...wideLinks.flatMap(({ code, message, hint }) => warnIf(true, code, message, hint)),
  ];
}

/** Under WSL, Windows' disks are network mounts that ignore letter case. */
function windowsDiskRisks({ locations, workspaceDir }: Context): Finding[] {
  if (wslVersion() === undefined) return [];
  const folders = [locations.stateDir, workspaceDir].filter((folder) => /^\/mnt\/[a-z]\//.test(realPathOf(folder)));
  return warnIf(
    folders.length > 0,
    "on_windows_disk",
    `${folders.join(", ")} is on a Windows disk, where locks and the sandbox's read-only folders are not reliable.`,
    "Keep the state folder and the workspace in your Linux home folder.",
  );
}

async function secretRisks(context: Context): Promise<Finding[]> {
  const granted = new Set(listGrants(context).map(({ skill }) => skill));
  const findings: Finding[] = [];
  for (const skill of (await loadSkills(context)).skills) {
    const { apiKey, env = {} } = skillEntry(context, skill);
    const entry = `skills.entries.${skill.key}`;
    const ref = apiKey === undefined ? undefined : referenceIn(apiKey);
    // `${VAR}` is already substituted by now, so look at the config's raw text to see whether the key is written there.
    const isWrittenOut =
      typeof apiKey === "string" &&
      apiKey !== "" &&
      ref === undefined &&
      [...context.settings.sources].some(([file, text]) => !file.endsWith(".env") && text?.includes(apiKey));
    const loaders = Object.keys(env).filter(changesHowProgramsLoad).join(", ");
    const otherOwner = apiKey !== undefined || Object.keys(env).length > 0 ? await otherKeyOwner(context, skill) : undefined;
    const lapse = granted.has(skill.name) ? grantProblem(context, skill) : undefined;
    if (ref && ref.source !== "exec") findings.push(...faultOf(() => resolveLocally(context, ref)));
    findings.push(
      ...warnIf(
        isWrittenOut,
        "key_in_config",
        `${entry}.apiKey is written out in a config file.`,
        `skillmoat secrets set ${shellQuote(skill.name)}`,
      ),
      ...warnIf(
        loaders,
        "loader_variable",
        `${entry}.env sets ${loaders}, which would change how programs load and is withheld.`,
        "Remove it.",
      ),
      ...warnIf(
        otherOwner,
        "key_withheld",
        `${skill.path} does not get ${entry}, which belongs to ${otherOwner}.`,
        `If you trust this copy, run ${grantCommand(skill, "--host-only")}.`,
      ),
      ...warnIf(
        lapse,
        "grant_lapsed",
        `The grant of ${skill.name} does not hold: ${lapse}.`,
        `If you trust it, run ${grantCommand(skill)}.`,
      ),
    );
  }
  return findings;
}

/** Each skill with the whole network, and the command that narrows it to the hosts that its files mention. */
async function wideGrants(context: Context): Promise<{ name: string; command: string }[]> {
  const wide = listGrants(context).filter(({ network }) => network);
  const { skills } = wide.length > 0 ? await loadSkills(context) : { skills: [] };
  return wide.map(({ skill: name, folder }) => {
    const skill = skills.find(({ baseDir }) => baseDir === folder);
    const grant = `skillmoat skills grant ${shellQuote(name)}`;
    if (skill === undefined) return { name, command: `${grant} --revoke` };
    const { hosts } = readableMentions(skill);
    const flags = (hosts.length > 0 ? hosts : ["HOST"]).map((host) => `--allow-host ${shellQuote(host)}`);
    return { name, command: [grant, ...flags].join(" ") };
  });
}

function selfTestFindings(checks: readonly SelfTestCheck[]): Finding[] {
  const failed = checks.filter(({ ok }) => !ok);
  return failed.map((check) => ({
    code: "sandbox_self_test",
    severity: check.required ? "error" : "warning",
    message: `The sandbox is faulty: ${describeFailure(check)}.`,
    fix: SELF_TEST_FIX,
  }));
}
