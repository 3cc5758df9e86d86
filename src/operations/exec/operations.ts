import * as v from "valibot";
import type { Outcome } from "../../core/base/errors.js";
import { defineOperation, described, flag, ShortText } from "../operation.js";
import { DraftSchema, RunReference } from "../runs/draft-fields.js";
import { BlockedHosts, COMMAND_FIELDS, HostList } from "./fields.js";

const Seconds = v.pipe(v.number(), v.minValue(0, "must not be negative"), v.maxValue(604_800, "must be at most 604800"));

const Folders = v.pipe(v.array(ShortText), v.maxLength(32, "must have at most 32 items"));
const skill = v.optional(described("Give the command this skill's packages, variables and key", ShortText));
const timeout = v.optional(described("Seconds after which the command is stopped (default: 1800)", Seconds));

const RESULT_FIELDS = {
  status: described(
    "unknown: its node or pod was lost, so the command may have run",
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
  blocked: BlockedHosts,
  draft: v.optional(described("All that the command's draft holds so far", DraftSchema)),
};

function outcomeOfCommand({ status, exitCode }: { status: string; exitCode: number | null }): Outcome {
  if (status === "ran" || status === "unknown") return exitCode === 0 ? "done" : "failed";
  return status === "denied" ? "refused" : "pending";
}

export const exec = defineOperation({
  id: "exec",
  authority: "act",
  openToAgents: true,
  summary: "Run a command in the sandbox, or on the host if policy or a person allows it",
  input: v.strictObject({
    ...COMMAND_FIELDS,
    folders: v.optional(
      described(
        "The person's folders to work on, absolute or from ~. They join the session's draft, and the command starts in the first",
        Folders,
      ),
    ),
    skill,
    host: flag("Ask to leave the sandbox for this command"),
    node: v.optional(described("Run on this remote node, under its own policy", ShortText)),
    wait: v.optional(described("Seconds to wait for an approval, after which askFallback decides", Seconds)),
    timeout,
  }),
  output: v.object(RESULT_FIELDS),
  outcome: outcomeOfCommand,
});

export const tryOut = defineOperation({
  id: "try",
  authority: "act",
  summary: "Run a command in the sandbox on a draft of a folder, which changes only if you apply it",
  input: v.strictObject({
    argv: COMMAND_FIELDS.argv,
    command: COMMAND_FIELDS.command,
    folders: v.optional(described("The folders to draft; the command starts in the first (default: the current one)", Folders)),
    skill,
    allowHost: v.optional(described("Let this command reach a host; repeat it for more", HostList)),
    apply: flag("Apply the draft if the command succeeds"),
    allowDestructive: flag("Let --apply modify and delete files"),
    timeout,
  }),
  output: v.object({
    ...RESULT_FIELDS,
    run: v.optional(described("Present once the draft is applied", RunReference)),
    error: v.optional(
      described("Why the draft was not applied", v.object({ code: v.string(), message: v.string(), hint: v.string() })),
    ),
  }),
  outcome: (result) => (result.error ? "refused" : outcomeOfCommand(result)),
});
