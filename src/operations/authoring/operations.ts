import * as v from "valibot";
import { defineOperation, described, flag, ShortText, Strings } from "../operation.js";

export const skillsNew = defineOperation({
  id: "skills.new",
  authority: "grant",
  summary: "Make a working skill in the workspace, with tests",
  input: v.strictObject({
    name: described("The new skill's name", ShortText),
    typed: flag("Code with a manifest, in place of instructions"),
    lang: v.optional(described("The language of a typed skill (default: js)", v.picklist(["js", "python"]))),
  }),
  output: v.object({ name: v.string(), path: v.string() }),
});

export const skillsLint = defineOperation({
  id: "skills.lint",
  authority: "read",
  summary: "Explain what keeps a skill from being chosen, or from working elsewhere",
  input: v.strictObject({
    path: described("A skill's folder or name, or a folder of skills", ShortText),
    strict: flag("Also check the Agent Skills specification"),
  }),
  output: v.object({
    skills: v.number(),
    findings: v.array(
      v.object({
        rule: v.string(),
        severity: v.picklist(["error", "warning"]),
        file: v.string(),
        line: v.number(),
        message: v.string(),
        fix: v.string(),
      }),
    ),
  }),
  outcome: ({ findings }) => (findings.some(({ severity }) => severity === "error") ? "failed" : "done"),
});

export const skillsTest = defineOperation({
  id: "skills.test",
  authority: "act",
  summary: "Run a skill's declarative cases, with no agent or model",
  input: v.strictObject({
    skill: described("A skill's name or folder", ShortText),
    noSandbox: flag("Run the skill's code on the host, with access to all your files"),
  }),
  output: v.object({
    passed: v.number(),
    failed: v.number(),
    cases: v.array(
      v.object({
        name: v.string(),
        ok: v.boolean(),
        failures: Strings,
        rank: v.optional(v.nullable(v.number())),
        beatenBy: v.optional(Strings),
      }),
    ),
    /** Tests for another runner, such as pytest. */
    notRun: Strings,
  }),
  outcome: ({ failed }) => (failed > 0 ? "failed" : "done"),
});
