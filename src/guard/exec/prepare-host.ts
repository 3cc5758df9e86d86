import fs from "node:fs";
import type { Context } from "../../core/context/context.js";
import { listEnvironments } from "../../skills/loading/environments.js";
import { hostEnv } from "../secrets/known-values.js";
import { authoriseOnHost } from "./authorise-host.js";
import { runOnHost } from "./host-child.js";
import { impliedSkill } from "./implied-skill.js";
import type { Prepared, PreparedSkill } from "./prepared.js";
import type { CommandRequest, InstallerRequest } from "./request.js";
import { runtimeFor } from "./runtime.js";

export async function prepareOnHost(
  context: Context,
  request: CommandRequest | InstallerRequest,
  skill: PreparedSkill | undefined,
  leavesSandbox: boolean,
): Promise<Prepared> {
  const isInstaller = request.kind === "installer";
  const skillFolder = isInstaller ? undefined : (skill?.baseDir ?? (await impliedOnHost(context, request)));
  const runtime = skillFolder === undefined ? undefined : runtimeFor(context, skillFolder, "host");
  const call = { ...request, inherited: hostEnv(context), skill, runtime, leavesSandbox };
  const authorised = await authoriseOnHost(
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
      return runOnHost({ argv, cwd, env: { ...env, ...variables.env } }, controls);
    },
  };
}

/** Skills are loaded only for a command that names a file of one with an environment. */
async function impliedOnHost(context: Context, request: CommandRequest): Promise<string | undefined> {
  const folders = listEnvironments(context).map(({ baseDir }) => baseDir);
  const folder = impliedSkill(context, request, folders);
  if (folder === undefined) return undefined;
  const { allowedSkillFolders } = await import("../sandbox/allowed-skills.js");
  return (await allowedSkillFolders(context)).includes(folder) ? folder : undefined;
}
