import * as v from "valibot";
import { AGENT_HOST_NAMES, GUARDS, SCOPES } from "../../agents/hosts/names.js";
import { defineOperation, described, flag, ShortText, Strings } from "../operation.js";

const agentHostAndScope = {
  host: described(`One of ${AGENT_HOST_NAMES.join(", ")}`, v.picklist(AGENT_HOST_NAMES)),
  scope: v.optional(described("Whose config to edit (default: project for claude-code, else user)", v.picklist(SCOPES))),
};

export const connect = defineOperation({
  id: "connect",
  authority: "grant",
  summary: "Give an agent host skillmoat's tools and skills, and guard its own tools",
  input: v.strictObject({
    ...agentHostAndScope,
    strict: flag("Apply the whole exec policy to the host's own shell"),
    noGuard: flag("Leave the host's own tools unguarded"),
    remove: flag("Take all of it out again"),
    dryRun: flag("Only show the change"),
    allowDownloads: flag("Let agents preview download_archiver in ~/Downloads without asking"),
    serverOptions: v.optional(described("Options for `skillmoat mcp`, such as --agent docs", v.array(ShortText))),
  }),
  output: v.object({
    host: v.string(),
    scope: v.picklist(SCOPES),
    file: v.string(),
    changed: v.boolean(),
    dryRun: v.boolean(),
    diff: v.string(),
    backup: v.optional(v.string()),
    guard: v.picklist(GUARDS),
    files: described(
      "Every file that changes",
      v.array(v.object({ file: v.string(), diff: v.string(), backup: v.optional(v.string()) })),
    ),
    notes: described("What is guarded, and what the host will still ask", Strings),
    downloads: v.object({ path: v.string(), allowed: v.boolean() }),
  }),
});

export const connectCheck = defineOperation({
  id: "hosts.check",
  authority: "read",
  summary: "Find what is missing or stale in an agent host's connection",
  input: v.strictObject(agentHostAndScope),
  output: v.object({ ok: v.boolean(), checks: v.array(v.object({ name: v.string(), ok: v.boolean(), hint: v.string() })) }),
  outcome: ({ ok }) => (ok ? "done" : "failed"),
});
