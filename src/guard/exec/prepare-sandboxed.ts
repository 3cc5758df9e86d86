import { digestOf } from "../../core/base/digest.js";
import type { Context } from "../../core/context/context.js";
import { installLinesIn } from "../../skills/format/install-lines.js";
import { judge, machineShell, POSIX_SHELL, subjectOf } from "../rules/judge.js";
import { allowedSkillFolders } from "../sandbox/allowed-skills.js";
import { findBackend } from "../sandbox/backends/backends.js";
import type { SandboxProfile } from "../sandbox/profile/profile.js";
import { folderInSandbox } from "../sandbox/profile/skill-folders.js";
import { sessionProfile } from "../sandbox/session-profile.js";
import { sandboxEnv } from "../secrets/skill-access.js";
import { impliedSkill } from "./implied-skill.js";
import { type Prepared, type PreparedSkill, variableNames, wholeArgv } from "./prepared.js";
import type { CommandRequest } from "./request.js";
import { runtimeFor } from "./runtime.js";
import { sandboxSystemView } from "./sandbox-system-view.js";
import { runSandboxed } from "./sandboxed-child.js";

/** Without its index, an installer would try for over a minute before it fails and earns its hint. */
const NO_RETRIES = { PIP_RETRIES: "0", UV_HTTP_RETRIES: "0", npm_config_fetch_retries: "0" };

export async function prepareSandboxed(
  context: Context,
  request: CommandRequest,
  skill: PreparedSkill | undefined,
): Promise<Prepared> {
  const subject = subjectOf(request);
  const skillFolders = await allowedSkillFolders(context);
  const grant = skill?.access.granted ? { skill: skill.name, network: skill.access.network } : undefined;
  const skillFolder = skill?.baseDir ?? impliedSkill(context, request, skillFolders);
  const owner = skillFolder === undefined ? undefined : { baseDir: skillFolder, holdsKey: skill?.keyHolder !== undefined };
  const runtime = owner && runtimeFor(context, owner.baseDir, "sandbox");
  const needsProxy = Object.keys(skill?.access.guardedKeys ?? {}).length > 0;
  const { draft } = request;
  const profile = sessionProfile(context, { skillFolders, cwd: request.cwd, grant, needsProxy, draft, owner, runtime });
  const shell = profile.container ? POSIX_SHELL : machineShell(context);
  const argv = wholeArgv(subject, shell);
  const { env } = sandboxEnv(context);
  const { cwd } = profile;
  const ownModules = skillFolder === undefined ? {} : pythonPathWith(profile, skillFolder, env);
  const impatience = profile.network === "none" && installLinesIn(argv.join(" ")).length > 0 ? NO_RETRIES : {};
  const prepared: Prepared = {
    argv,
    cwd,
    env,
    skill,
    skillFolder,
    leavesSandbox: false,
    profile,
    verdict: { decision: "allow", reason: "A sandboxed command needs no approval." },
    judged: undefined,
    start(controls, variables, { subject: command, redactor }): ReturnType<Prepared["start"]> {
      const asker = { skill, command: redactor.text(command), digest: digestOf([argv, cwd, skill?.baseDir]) };
      const network = { asker, typedHosts: request.allowHosts ?? [], keys: variables.keys, redactor };
      const child = { ...controls, argv, env: { ...impatience, ...ownModules, ...variables.env } };
      return runSandboxed(context, profile, child, network);
    },
  };
  if (skill?.keyHolder === undefined) return prepared;
  const systemView = sandboxSystemView(profile, { ...env, ...variableNames(skill) });
  const call = { subject, cwd, systemView, dialect: shell.dialect, place: "sandbox", keyHolder: skill.keyHolder } as const;
  const { verdict, analysis } = await judge(context, call);
  return { ...prepared, verdict, judged: { analysis, systemView } };
}

/** Instructions tell a model to import a skill's modules, as if its script stood in the skill's folder. */
function pythonPathWith(profile: SandboxProfile, skillFolder: string, env: Record<string, string>): Record<string, string> {
  const inside = findBackend(profile.backend)?.canMount ? folderInSandbox(skillFolder) : skillFolder;
  return inside.includes(":") ? {} : { PYTHONPATH: [env.PYTHONPATH, inside].filter(Boolean).join(":") };
}
