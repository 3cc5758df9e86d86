import { messageOf } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { readDocument, sectionFor } from "../../guard/rules/document.js";
import { effectivePolicy } from "../../guard/rules/effective-policy.js";
import { findBackend } from "../../guard/sandbox/backends/backends.js";
import { runSelfTest, type SelfTestCheck } from "../../guard/sandbox/backends/self-test.js";
import { type BackendStatus, backendStatus } from "../../guard/sandbox/explain.js";
import {
  backendMachine,
  defaultBackend,
  sandboxesTypedSkills,
  sandboxingOf,
  sandboxSettings,
} from "../../guard/sandbox/profile/settings.js";
import { settleKilledRuns } from "../../guard/sandbox/watch.js";
import type { ResultOf } from "../operation.js";
import { findRisks } from "./findings.js";
import type { doctor } from "./operations.js";

export async function runDoctor(context: Context): Promise<ResultOf<typeof doctor>> {
  // Only the operator cleans up after killed runs. Other callers may only read, and should not get the notices.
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

/** Runs a fresh self-test of the chosen back end, unless it is unavailable or uses containers. */
async function selfTestOf(context: Context, backends: readonly BackendStatus[]): Promise<SelfTestCheck[]> {
  const chosen = sandboxSettings(context).backend;
  const backend = findBackend(chosen);
  const starts = backends.some((status) => status.backend === chosen && status.available);
  if (backend === undefined || backend.containers !== undefined || !starts) return [];
  try {
    return await runSelfTest(backend, backendMachine(context));
  } catch (error) {
    // Report the failure instead of throwing: the rest of the report matters most when something is broken.
    return [{ name: "a test can be set up", ok: false, required: true, detail: messageOf(error) }];
  }
}
