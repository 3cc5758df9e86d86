import * as v from "valibot";
import type { Outcome } from "../../core/base/errors.js";
import { defineOperation, described, flag, type Handler, ShortText } from "../operation.js";
import { COMMAND_FIELDS } from "./fields.js";

const Seconds = v.pipe(v.number(), v.minValue(0, "must not be negative"), v.maxValue(604_800, "must be at most 604800"));

export const exec = defineOperation({
  id: "exec",
  authority: "act",
  openToAgents: true,
  summary: "Run a command in the sandbox, or on the host if policy or a person allows it",
  input: v.strictObject({
    ...COMMAND_FIELDS,
    skill: v.optional(described("Give the command this skill's variables and key", ShortText)),
    host: flag("Ask to leave the sandbox for this command"),
    node: v.optional(described("Run on this remote node, under its own policy", ShortText)),
    wait: v.optional(described("Seconds to wait for an approval, after which askFallback decides", Seconds)),
    timeout: v.optional(described("Seconds after which the command is stopped (default: 1800)", Seconds)),
  }),
  output: v.object({
    status: described(
      "unknown: a node was cut off, so the command may have run",
      v.picklist(["ran", "denied", "needs_approval", "unknown"]),
    ),
    where: v.picklist(["host", "sandbox", "node"]),
    node: v.optional(v.string()),
    backend: v.string(),
    exitCode: v.nullable(v.number()),
    signal: v.nullable(v.string()),
    stdout: v.string(),
    stderr: v.string(),
    timedOut: v.boolean(),
    truncated: v.boolean(),
    reason: v.string(),
    hint: v.nullable(v.string()),
    approvalId: v.nullable(v.string()),
  }),
  outcome({ status, exitCode }): Outcome {
    if (status === "ran" || status === "unknown") return exitCode === 0 ? "done" : "failed";
    return status === "denied" ? "refused" : "pending";
  },
  load: async (checked): Promise<Handler> => checked((await import("./run.js")).runCommand),
});
