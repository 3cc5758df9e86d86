import type { Context } from "../../core/context/context.js";
import { readDocument, sectionFor } from "../../guard/rules/document.js";
import { effectivePolicy } from "../../guard/rules/effective-policy.js";
import { backendStatus } from "../../guard/sandbox/explain.js";
import { backendMachine, defaultBackend, sandboxesTypedSkills, sandboxingOf } from "../../guard/sandbox/profile/settings.js";
import { settleKilledRuns } from "../../guard/sandbox/watch.js";
import type { ResultOf } from "../operation.js";
import { findRisks } from "./findings.js";
import type { doctor } from "./operations.js";
import { selfTestOf } from "./self-test.js";

export async function runDoctor(context: Context): Promise<ResultOf<typeof doctor>> {
  // Only for the operator: other callers may only read, and should not get the notice.
  if (context.principal.kind === "operator")
    for (const notice of settleKilledRuns(backendMachine(context).sandboxesDir).notices) context.interaction.notice(notice);
  const { security, ask, askFallback, autoAllowSkills } = effectivePolicy(context);
  const { allowlist = [], denylist = [] } = sectionFor(readDocument(context), context.agentId);
  const sandboxing = sandboxingOf(context);
  const names = new Set([sandboxing.backend, defaultBackend(context.machine.platform), "docker", "podman"]);
  const backends = await Promise.all([...names].map((name) => backendStatus(context, name)));
  const selfTest = await selfTestOf(context, backends);
  return {
    agent: context.agentId,
    session: context.sessionKey,
    policy: { security, ask, askFallback, autoAllowSkills, allowlist: allowlist.length, denylist: denylist.length },
    sandbox: { ...sandboxing, typedSkillsSandboxed: sandboxesTypedSkills(context) },
    backends,
    selfTest,
    findings: await findRisks(context, backends, selfTest),
  };
}
