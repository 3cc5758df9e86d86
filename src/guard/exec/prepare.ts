import { refusal } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { effectivePolicy } from "../rules/effective-policy.js";
import { placementOf } from "../sandbox/profile/settings.js";
import { prepareUnsandboxed } from "./prepare-unsandboxed.js";
import type { Prepared, PreparedSkill } from "./prepared.js";
import type { CommandRequest, InstallerRequest } from "./request.js";

/** Settles where a command runs and with what, and asks policy. A refusal on the way is thrown. */
export async function prepare(context: Context, request: CommandRequest | InstallerRequest): Promise<Prepared> {
  if (request.kind === "installer") {
    if (effectivePolicy(context).security !== "deny") return prepareUnsandboxed(context, request, undefined, false);
    throw refusal("exec_denied", 'Commands on the host are off (security is "deny").', "Run the installer yourself.");
  }
  if (request.wrapping) return (await import("./prepare-wrapped.js")).prepareWrapped(context, request, request.wrapping);
  const { sandboxed, mode } = placementOf(context);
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
