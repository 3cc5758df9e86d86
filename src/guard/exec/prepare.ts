import fs from "node:fs";
import { refusal } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { listEnvironments } from "../../skills/loading/environments.js";
import { effectivePolicy } from "../rules/effective-policy.js";
import { sandboxingOf } from "../sandbox/profile/settings.js";
import { unsandboxedEnv } from "../secrets/known-values.js";
import type { Prepared, PreparedSkill } from "./authorise.js";
import { authoriseUnsandboxed } from "./authorise.js";
import { runUnsandboxed } from "./execution.js";
import { impliedSkill } from "./implied-skill.js";
import type { CommandRequest, InstallerRequest } from "./request.js";
import { runtimeFor } from "./runtime.js";

/** Decides where a command runs, with which folder and variables, and asks policy. Throws if it is refused outright. */
export async function prepare(context: Context, request: CommandRequest | InstallerRequest): Promise<Prepared> {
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
  return prepareUnsandboxed(context, request, await prepareSkill(context, request.skill, "host"), sandboxed);
}

async function prepareSkill(
  context: Context,
  name: string | undefined,
  where: "host" | "sandbox",
): Promise<PreparedSkill | undefined> {
  if (name === undefined) return undefined;
  const [{ requireUsableSkill }, { holdsKey, skillAccess }, { declaredPrograms }] = await Promise.all([
    import("../../skills/loading/find.js"),
    import("../secrets/skill-access.js"),
    import("../rules/skill-programs.js"),
  ]);
  const place = where === "sandbox" ? await (await import("../sandbox/place.js")).sandboxPlace(context, "session") : undefined;
  const skill = await requireUsableSkill(context, name, place);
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
  const runtime = skillFolder === undefined ? undefined : runtimeFor(context, skillFolder, "host");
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
