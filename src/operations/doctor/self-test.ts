import { messageOf } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { findBackend } from "../../guard/sandbox/backends/backends.js";
import { describeFailure, runSelfTest, SELF_TEST_FIX, type SelfTestCheck } from "../../guard/sandbox/backends/self-test.js";
import type { BackendStatus } from "../../guard/sandbox/explain.js";
import { backendMachine, sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import type { ResultOf } from "../operation.js";
import type { doctor } from "./operations.js";

type Finding = ResultOf<typeof doctor>["findings"][number];

/** Tries the chosen back end afresh, if it starts at all and runs this machine's programs. */
export async function selfTestOf(context: Context, backends: readonly BackendStatus[]): Promise<SelfTestCheck[]> {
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

export function selfTestFindings(checks: readonly SelfTestCheck[]): Finding[] {
  const failed = checks.filter(({ ok }) => !ok);
  return failed.map((check) => ({
    code: "sandbox_self_test",
    severity: check.required ? "error" : "warning",
    message: `The sandbox is faulty: ${describeFailure(check)}.`,
    fix: SELF_TEST_FIX,
  }));
}
