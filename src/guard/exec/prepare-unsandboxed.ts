import fs from "node:fs";
import type { Context } from "../../core/context/context.js";
import { listEnvironments } from "../../skills/loading/environments.js";
import { unsandboxedEnv } from "../secrets/known-values.js";
import { authoriseUnsandboxed } from "./authorise-unsandboxed.js";
import { impliedSkill } from "./implied-skill.js";
import type { Prepared, PreparedSkill } from "./prepared.js";
import type { CommandRequest, InstallerRequest } from "./request.js";
import { runtimeFor } from "./runtime.js";
import { runUnsandboxed } from "./unsandboxed-child.js";

export async function prepareUnsandboxed(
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

/** Skills are loaded only for a command that names a file of one with an environment. */
async function impliedSkillFolder(context: Context, request: CommandRequest): Promise<string | undefined> {
  const folders = listEnvironments(context).map(({ baseDir }) => baseDir);
  const folder = impliedSkill(context, request, folders);
  if (folder === undefined) return undefined;
  const { allowedSkillFolders } = await import("../sandbox/allowed-skills.js");
  return (await allowedSkillFolders(context)).includes(folder) ? folder : undefined;
}
