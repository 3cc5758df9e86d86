import * as v from "valibot";
import { resultOutcome } from "../../runs/records/result.js";
import { COMMAND_FIELDS } from "../exec/fields.js";
import { defineOperation, described, flag, ShortText, Strings, textsOf } from "../operation.js";
import { ChosenPaths, RunResult } from "../runs/draft-fields.js";

const Id = described("The request's id", ShortText);
const Decision = v.picklist(["allow-once", "allow-always", "deny"]);
const Request = v.object({
  id: v.string(),
  kind: v.string(),
  agent: v.string(),
  summary: v.string(),
  requester: v.string(),
  session: v.string(),
  digest: v.string(),
  details: v.unknown(),
  createdAt: v.string(),
  expiresAt: v.string(),
  status: v.picklist(["pending", "allowed", "denied", "spent", "withdrawn", "expired"]),
  decision: v.nullable(Decision),
  decider: v.nullable(v.string()),
});
const Warnings = Strings;
const Document = v.looseObject({
  version: v.literal(1),
  defaults: v.looseObject({}),
  agents: v.record(v.string(), v.looseObject({})),
});
const Rule = v.looseObject({ pattern: v.string(), argPattern: v.optional(v.string()) });
const List = v.picklist(["allowlist", "denylist"]);
const ruleFields = {
  list: List,
  pattern: described("A program's name, or a glob over its real path", ShortText),
  argPattern: v.optional(described("A regular expression over the arguments, joined by spaces", ShortText)),
  allAgents: flag("For every agent, not only this one"),
};

export const approvalsCheck = defineOperation({
  id: "approvals.check",
  authority: "read",
  openToAgents: true,
  summary: "Say whether a command would run on the host, ask or be denied",
  input: v.strictObject(COMMAND_FIELDS),
  output: v.object({ decision: v.picklist(["allow", "ask", "deny"]), reason: v.string() }),
});

export const approvalsList = defineOperation({
  id: "approvals.list",
  authority: "read",
  summary: "List the requests that wait for an answer",
  input: v.strictObject({}),
  output: v.object({ pending: v.array(Request) }),
});

export const approvalsShow = defineOperation({
  id: "approvals.show",
  authority: "read",
  summary: "Show a request and what it is bound to",
  input: v.strictObject({ id: Id }),
  output: v.object({
    ...Request.entries,
    description: v.string(),
    texts: textsOf("description"),
    choices: described("The answers that make a difference", v.array(Decision)),
  }),
});

export const approvalsResolve = defineOperation({
  id: "approvals.resolve",
  authority: "grant",
  summary: "Answer a request",
  input: v.strictObject({
    id: Id,
    decision: described("allow-once, allow-always or deny", Decision),
    apply: flag("Also carry out a plan or a draft at once"),
    only: v.optional(described("Apply only what the draft changes at or below this path", ChosenPaths)),
  }),
  output: v.object({
    ...Request.entries,
    remembered: Strings,
    applied: v.optional(described("What runs.apply gives, where a plan or a draft was applied", RunResult)),
  }),
  outcome: ({ applied }) => (applied === undefined ? "done" : resultOutcome(applied)),
});

export const approvalsRules = defineOperation({
  id: "approvals.rules.list",
  authority: "read",
  summary: "List the rules that hold for the agent",
  input: v.strictObject({ list: List }),
  output: v.object({
    agent: v.string(),
    entries: v.array(v.looseObject({ ...Rule.entries, agent: v.string() })),
    warnings: Warnings,
  }),
});

export const approvalsAddRule = defineOperation({
  id: "approvals.rules.add",
  authority: "grant",
  summary: "Add a rule",
  input: v.strictObject(ruleFields),
  output: v.object({ agent: v.string(), added: Rule, warnings: Warnings }),
});

export const approvalsRemoveRule = defineOperation({
  id: "approvals.rules.remove",
  authority: "grant",
  summary: "Remove the rules with this pattern",
  input: v.strictObject(ruleFields),
  output: v.object({ agent: v.string(), removed: v.array(Rule) }),
});

export const approvalsGet = defineOperation({
  id: "approvals.get",
  authority: "read",
  summary: "Print the approvals document",
  input: v.strictObject({}),
  output: Document,
});

export const approvalsSet = defineOperation({
  id: "approvals.set",
  authority: "grant",
  summary: "Replace the approvals document",
  input: v.strictObject({ document: v.unknown() }),
  output: v.object({ file: v.string(), rules: v.number(), warnings: Warnings }),
});

export const approvalsImport = defineOperation({
  id: "approvals.import",
  authority: "grant",
  summary: "Add OpenClaw's approvals to the document",
  input: v.strictObject({
    file: v.optional(described("A JSON document or SQLite database (default: OpenClaw's own)", ShortText)),
  }),
  output: v.object({ source: v.string(), file: v.string(), rules: v.number(), warnings: Warnings }),
});
