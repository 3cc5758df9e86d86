import * as v from "valibot";
import { defineOperation } from "../operation.js";

export const doctor = defineOperation({
  id: "doctor",
  authority: "read",
  summary: "Show the policy in force, the back ends that work, and risky settings with their fixes",
  input: v.strictObject({}),
  output: v.object({
    agent: v.string(),
    session: v.string(),
    policy: v.object({
      security: v.string(),
      ask: v.string(),
      askFallback: v.string(),
      autoAllowSkills: v.boolean(),
      allowlist: v.number(),
      denylist: v.number(),
    }),
    sandbox: v.object({
      sandboxed: v.boolean(),
      mode: v.string(),
      scope: v.string(),
      backend: v.string(),
      workspaceAccess: v.string(),
      reason: v.string(),
      typedSkillsSandboxed: v.boolean(),
    }),
    backends: v.array(
      v.object({ backend: v.string(), available: v.boolean(), problem: v.optional(v.string()), fix: v.optional(v.string()) }),
    ),
    selfTest: v.array(v.object({ name: v.string(), ok: v.boolean(), required: v.boolean(), detail: v.optional(v.string()) })),
    findings: v.array(
      v.object({ code: v.string(), severity: v.picklist(["error", "warning"]), message: v.string(), fix: v.string() }),
    ),
  }),
});
