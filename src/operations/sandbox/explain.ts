import type { Context } from "../../core/context/context.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../guard/exec/command.js";
import { execConfig } from "../../guard/rules/effective-policy.js";
import { allowedSkillFolders } from "../../guard/sandbox/allowed-skills.js";
import { findBackend } from "../../guard/sandbox/backends/backends.js";
import { backendStatus, ignoredSettings, limitStatuses } from "../../guard/sandbox/explain.js";
import { opensNetwork, sandboxesTypedSkills, sandboxingOf, sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import { sessionProfile } from "../../guard/sandbox/session-profile.js";
import { sandboxEnv } from "../../guard/secrets/skill-access.js";
import type { ResultOf } from "../operation.js";
import type { sandboxExplain } from "./operations.js";

export async function explainSandbox(context: Context): Promise<ResultOf<typeof sandboxExplain>> {
  const sandboxing = sandboxingOf(context);
  const status = await backendStatus(context, sandboxing.backend);
  const seconds = execConfig(context).timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const limits = await limitStatuses(context, status, seconds);
  const hasProfile = sandboxing.sandboxed && findBackend(sandboxing.backend) !== undefined;
  const mounts = hasProfile ? sessionProfile(context, { skillFolders: await allowedSkillFolders(context) }).mounts : [];
  return {
    ...sandboxing,
    ...status,
    session: context.sessionKey,
    typedSkillsSandboxed: sandboxesTypedSkills(context),
    network: opensNetwork(sandboxSettings(context).docker),
    variables: Object.keys(sandboxEnv(context).env),
    mounts: mounts.map(({ source, target, access }) => ({ source, target, access })),
    limits,
    notEnforced: limits.filter(({ enforced }) => !enforced).map(({ name }) => name),
    ignoredSettings: ignoredSettings(context),
  };
}
