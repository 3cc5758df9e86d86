import fs from "node:fs";
import type { Context } from "../../core/context/context.js";
import { hostEnv } from "../secrets/known-values.js";
import { authoriseOnHost } from "./authorise-host.js";
import { runOnHost } from "./host-child.js";
import type { Prepared, PreparedSkill } from "./prepared.js";
import type { CommandRequest, InstallerRequest } from "./request.js";

export async function prepareOnHost(
  context: Context,
  request: CommandRequest | InstallerRequest,
  skill: PreparedSkill | undefined,
  leavesSandbox: boolean,
): Promise<Prepared> {
  const isInstaller = request.kind === "installer";
  const call = { ...request, inherited: hostEnv(context), skill, leavesSandbox };
  const authorised = await authoriseOnHost(
    context,
    call,
    isInstaller ? { security: "full", ask: "always", askFallback: "deny" } : {},
  );
  const { argv, cwd, env, verdict } = authorised;
  return {
    ...authorised,
    verdict:
      isInstaller && verdict.decision === "ask" ? { decision: "ask", reason: "An installer always needs an approval." } : verdict,
    start(controls, skillEnv): ReturnType<Prepared["start"]> {
      // The default workspace is made when it is first needed.
      if (request.cwd === undefined) fs.mkdirSync(cwd, { recursive: true, mode: 0o700 });
      return runOnHost({ argv, cwd, env: { ...env, ...skillEnv } }, controls);
    },
  };
}
