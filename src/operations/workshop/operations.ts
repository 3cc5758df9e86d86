import * as v from "valibot";
import type { Outcome } from "../../core/base/errors.js";
import { defineOperation, described, ShortText, Strings } from "../operation.js";

const Id = described("The proposal's id", ShortText);
const Reason = described("Why, for the proposer and the history", ShortText);
const Status = v.picklist(["pending", "applied", "rejected", "quarantined", "stale"]);
/** Higher than the Workshop's own limits, so that its more helpful messages are the ones shown. */
const Content = v.pipe(v.string(), v.maxLength(1_000_000, "must have at most 1,000,000 characters"));

const draft = {
  proposal: v.optional(described("A whole SKILL.md, or only its body, which keeps the header", Content)),
  files: v.optional(
    described(
      "Files of the skill, each whole. Those not named stay as they are",
      v.pipe(v.array(v.strictObject({ path: ShortText, content: Content })), v.maxLength(64, "must have at most 64 files")),
    ),
  ),
};

const Summary = v.object({
  id: v.string(),
  status: Status,
  kind: v.picklist(["create", "update"]),
  name: v.string(),
  revision: v.number(),
  actor: v.string(),
  createdAt: v.string(),
  note: v.optional(described("Why it is rejected, quarantined or stale", v.string())),
});

const Decision = v.object({
  ...Summary.entries,
  path: v.string(),
  error: v.optional(v.object({ code: v.string(), message: v.string(), hint: v.string() })),
});

const refusedOnError = ({ error }: { error?: unknown }): Outcome => (error ? "refused" : "done");

export const workshopProposeCreate = defineOperation({
  id: "workshop.propose-create",
  authority: "act",
  openToAgents: true,
  summary: "Propose a new skill. It has no effect until a person applies it",
  input: v.strictObject({
    name: described("The new skill's name", ShortText),
    description: v.optional(described("What it does and when to use it, unless the files say so", ShortText)),
    ...draft,
  }),
  output: Summary,
});

export const workshopProposeUpdate = defineOperation({
  id: "workshop.propose-update",
  authority: "act",
  openToAgents: true,
  summary: "Propose a change to a skill. It has no effect until a person applies it",
  input: v.strictObject({ name: described("The skill's name", ShortText), ...draft }),
  output: Summary,
});

export const workshopRevise = defineOperation({
  id: "workshop.revise",
  authority: "act",
  openToAgents: true,
  summary: "Revise a pending proposal",
  input: v.strictObject({ id: Id, ...draft }),
  output: Summary,
});

export const workshopList = defineOperation({
  id: "workshop.list",
  authority: "read",
  openToAgents: true,
  summary: "List proposals, newest first",
  input: v.strictObject({ status: v.optional(described("Only those with this status", Status)), id: v.optional(Id) }),
  output: v.object({ proposals: v.array(Summary) }),
});

export const workshopInspect = defineOperation({
  id: "workshop.inspect",
  // It is a `grant` because it records which revision was reviewed, which decides what an apply accepts.
  authority: "grant",
  summary: "Show a proposal's diff, findings, new permissions and history",
  input: v.strictObject({ id: Id }),
  output: v.object({
    ...Summary.entries,
    path: v.string(),
    added: Strings,
    changed: Strings,
    removed: Strings,
    diff: v.string(),
    verdict: v.picklist(["clean", "suspicious", "critical"]),
    findings: v.array(
      v.object({
        rule: v.string(),
        severity: v.string(),
        file: v.string(),
        line: v.number(),
        message: v.string(),
        evidence: v.string(),
      }),
    ),
    newPermissions: Strings,
    warnings: Strings,
    history: v.array(
      v.object({ at: v.string(), actor: v.string(), event: v.string(), revision: v.number(), note: v.optional(v.string()) }),
    ),
  }),
});

export const workshopApply = defineOperation({
  id: "workshop.apply",
  authority: "grant",
  summary: "Scan a pending proposal again and write it",
  input: v.strictObject({
    id: Id,
    revision: v.optional(
      described("The revision that you reviewed (default: the one last inspected)", v.pipe(v.number(), v.integer())),
    ),
  }),
  output: Decision,
  outcome: refusedOnError,
});

export const workshopReject = defineOperation({
  id: "workshop.reject",
  authority: "grant",
  summary: "Turn a pending proposal down",
  input: v.strictObject({ id: Id, reason: v.optional(Reason) }),
  output: Decision,
  outcome: refusedOnError,
});

export const workshopQuarantine = defineOperation({
  id: "workshop.quarantine",
  authority: "grant",
  summary: "Set a pending proposal aside as dangerous",
  input: v.strictObject({ id: Id, reason: Reason }),
  output: Decision,
  outcome: refusedOnError,
});
