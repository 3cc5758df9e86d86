import { readDocument, sectionFor } from "../../approvals/document.js";
import { effectivePolicy } from "../../approvals/effective-policy.js";
import type { Context } from "../../context/context.js";
import { backendStatus } from "../../sandbox/explain.js";
import { defaultBackend, placementOf, sandboxesTypedSkills } from "../../sandbox/settings.js";
import type { ResultOf } from "../operation.js";
import { findRisks } from "./findings.js";
import type { doctor } from "./operations.js";

export async function examine(context: Context): Promise<ResultOf<typeof doctor>> {
  const { security, ask, askFallback, autoAllowSkills } = effectivePolicy(context);
  const { allowlist = [], denylist = [] } = sectionFor(readDocument(context), context.agentId);
  const placement = placementOf(context);
  const names = new Set([placement.backend, defaultBackend(context.host.platform), "docker", "podman"]);
  const backends = await Promise.all([...names].map((name) => backendStatus(context, name)));
  return {
    agent: context.agentId,
    session: context.sessionKey,
    policy: { security, ask, askFallback, autoAllowSkills, allowlist: allowlist.length, denylist: denylist.length },
    sandbox: { ...placement, typedSkillsSandboxed: sandboxesTypedSkills(context) },
    backends,
    findings: await findRisks(context, backends),
  };
}
