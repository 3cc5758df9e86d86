import path from "node:path";
import { digestOf } from "../../core/base/digest.js";
import { isInside } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { installLinesIn } from "../../skills/format/install-lines.js";
import type { Program, SystemView } from "../policy/analysis.js";
import { isBareName } from "../policy/analysis.js";
import { machineShell, POSIX_SHELL, subjectOf } from "../rules/command-setup.js";
import { judge } from "../rules/judge.js";
import { localSystemView } from "../rules/system-view.js";
import { allowedSkillFolders } from "../sandbox/allowed-skills.js";
import { findBackend } from "../sandbox/backends/backends.js";
import { fileBehind, inMountOrder, mountAt } from "../sandbox/profile/layout.js";
import type { SandboxProfile } from "../sandbox/profile/profile.js";
import { folderInSandbox } from "../sandbox/profile/skill-folders.js";
import { sessionProfile } from "../sandbox/session-profile.js";
import { redactorFor } from "../secrets/known-values.js";
import { sandboxEnv } from "../secrets/skill-access.js";
import { type Prepared, type PreparedSkill, variableNames, wholeArgv } from "./authorise.js";
import { impliedSkill } from "./implied-skill.js";
import type { CommandRequest, Wrapping } from "./request.js";
import { runtimeFor } from "./runtime.js";
import { runSandboxed } from "./sandboxed-child.js";

/** With no network, a package installer would retry for over a minute before it fails and the hint can be shown. */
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
  const retrySettings = profile.network === "none" && installLinesIn(argv.join(" ")).length > 0 ? NO_RETRIES : {};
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
      const child = { ...controls, argv, env: { ...retrySettings, ...ownModules, ...variables.env } };
      return runSandboxed(context, profile, child, network);
    },
  };
  if (skill?.keyHolder === undefined) return prepared;
  const systemView = sandboxSystemView(profile, { ...env, ...variableNames(skill) });
  const call = { subject, cwd, systemView, dialect: shell.dialect, confinement: "sandbox", keyHolder: skill.keyHolder } as const;
  const { verdict, analysis } = await judge(context, call);
  return { ...prepared, verdict, judged: { analysis, systemView } };
}

/**
 * Puts the skill's folder on PYTHONPATH. Instructions often tell a model to import the skill's modules from a script kept
 * elsewhere.
 */
function pythonPathWith(profile: SandboxProfile, skillFolder: string, env: Record<string, string>): Record<string, string> {
  const inside = findBackend(profile.backend)?.canMount ? folderInSandbox(skillFolder) : skillFolder;
  return inside.includes(":") ? {} : { PYTHONPATH: [env.PYTHONPATH, inside].filter(Boolean).join(":") };
}

/** Prepares the sandbox for a whole agent: the same as for a command, plus the agent's own programs, state and keys. */
export async function prepareWrapped(context: Context, request: CommandRequest, wrapping: Wrapping): Promise<Prepared> {
  const skillFolders = await allowedSkillFolders(context);
  const plain = sessionProfile(context, { skillFolders, draft: request.draft, needsProxy: true });
  const isAdded = ({ target }: { target: string }): boolean => !plain.mounts.some((mount) => mount.target === target);
  const mounts = inMountOrder([...wrapping.mounts.filter(isAdded), ...plain.mounts]);
  // `outside` feeds the hints about a failed command, which would misread an agent's exit code.
  const profile = { ...plain, mounts, programDirs: wrapping.programDirs, outside: undefined };
  const { argv, env, configuredHosts, keys, service, streams } = wrapping;
  const redactor = redactorFor(
    context,
    keys.map(({ value }) => value),
  );
  return {
    argv: request.argv ?? argv,
    cwd: profile.cwd,
    env,
    skill: undefined,
    skillFolder: undefined,
    leavesSandbox: false,
    profile,
    verdict: { decision: "allow", reason: "A wrapped agent needs no approval." },
    judged: undefined,
    start(controls, _variables, { subject }): ReturnType<Prepared["start"]> {
      const asker = { skill: undefined, command: redactor.text(subject), digest: digestOf([request.argv, profile.cwd]) };
      const network = { asker, typedHosts: request.allowHosts ?? [], configuredHosts, keys, service, redactor };
      return runSandboxed(context, profile, { ...controls, ...streams, argv, env }, network);
    },
  };
}

/**
 * Gives policy a view of the sandbox's files, for judging a command that gets a key. A path inside the sandbox resolves to the
 * machine's file that is mounted there.
 */
function sandboxSystemView(
  { mounts, searchPath, programDirs, home }: SandboxProfile,
  env: Readonly<Record<string, string>>,
): SystemView {
  const local = localSystemView({ ...env, PATH: [...programDirs, searchPath ?? ""].join(path.delimiter) }, home?.path ?? "/tmp");
  function resolve(file: string, cwd: string): string | undefined {
    // `..` and links resolve differently inside the sandbox, so only paths that stay within one mount are resolved.
    if (file.split("/").includes("..")) return undefined;
    const inside = path.posix.resolve(cwd, file);
    const mount = mountAt(mounts, inside);
    if (mount === undefined || mount.access === "hidden") return undefined;
    const { file: behind, root } = fileBehind(mount, inside);
    const realPath = local.resolve(behind, "");
    // In an overlay, the link's target may have a different version in the other layer.
    if (mount.overlay && realPath !== behind) return undefined;
    return realPath !== undefined && isInside(root, realPath) ? realPath : undefined;
  }
  function locate(name: string, cwd: string | undefined): Program | undefined {
    const isSystem = isBareName(name) || /^(\/usr)?\/bin\/[^/]+$/.test(name);
    // A container's image can't be inspected from here. Its programs count as system programs, since the sandbox can't change
    // them.
    if (isSystem && searchPath === undefined)
      return { path: name, realPath: path.posix.resolve("/usr/bin", name), system: true, aliases: [] };
    if (isSystem) return local.locate(name, undefined);
    const realPath = cwd === undefined ? undefined : resolve(name, cwd);
    return realPath === undefined ? undefined : { path: realPath, realPath, system: false, aliases: [] };
  }
  return { ...local, resolve, locate };
}
