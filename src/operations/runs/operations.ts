import * as v from "valibot";
import { resultOutcome } from "../../runs/records/result.js";
import { defineOperation, described, flag, ShortText, Strings } from "../operation.js";
import { ChosenPaths, ReviewSchema, RunReference, RunResult } from "./draft-fields.js";

const RunId = described("A run's id, such as run_3fa85f645717", ShortText);

const applyOptions = {
  expect: v.optional(
    described("Stop if the plan has more than three times this many steps", v.pipe(v.number(), v.integer(), v.minValue(0))),
  ),
  allowDestructive: flag("Allow trash steps, or a skill marked destructive"),
  noSandbox: flag("Run the skill's code on the host, with access to all your files"),
};

export const run = defineOperation({
  id: "run",
  authority: "act",
  openToAgents: true,
  summary: "Run a typed skill: a preview, unless it is applied",
  input: v.strictObject({
    name: described("The skill's name", ShortText),
    inputs: v.optional(described("The skill's inputs", v.record(v.string(), v.unknown()))),
    apply: flag("Make the changes (preview_only=false)"),
    ...applyOptions,
  }),
  output: RunResult,
  outcome: resultOutcome,
});

export const runsApply = defineOperation({
  id: "runs.apply",
  authority: "act",
  openToAgents: true,
  summary: "Carry out exactly a previewed plan, or apply a draft",
  input: v.strictObject({
    id: RunId,
    only: v.optional(described("Apply only what a draft changes at or below this path", ChosenPaths)),
    ...applyOptions,
  }),
  output: RunResult,
  outcome: resultOutcome,
});

export const runsUndo = defineOperation({
  id: "runs.undo",
  authority: "act",
  openToAgents: true,
  summary: "Reverse an applied run, without overwriting anything",
  input: v.strictObject({ id: v.optional(described("A run's id (default: the latest applied)", ShortText)) }),
  output: v.object({
    status: v.picklist(["success", "partial"]),
    restored: v.number(),
    left: v.number(),
    bestEffort: v.boolean(),
    items: v.array(v.object({ source: v.string(), target: v.string(), action: v.string(), reason: v.optional(v.string()) })),
    errors: v.array(v.object({ file: v.string(), reason: v.string(), message: v.string() })),
    run: RunReference,
  }),
  outcome: ({ status }) => (status === "success" ? "done" : "failed"),
});

export const runsDiff = defineOperation({
  id: "runs.diff",
  authority: "read",
  openToAgents: true,
  summary: "Show what applying a draft would change",
  input: v.strictObject({
    id: RunId,
    offset: v.optional(described("Start at this change, counted from 0", v.pipe(v.number(), v.integer(), v.minValue(0)))),
    stat: flag("List the files without their diffs"),
  }),
  output: ReviewSchema,
});

export const runsDiscard = defineOperation({
  id: "runs.discard",
  authority: "act",
  openToAgents: true,
  summary: "Drop a draft or a preview without applying it",
  input: v.strictObject({ id: RunId }),
  output: v.object({ status: v.literal("discarded"), run: RunReference }),
});

const summary = {
  id: v.string(),
  skill: v.string(),
  status: v.string(),
  startedAt: v.string(),
  actor: v.string(),
  paths: Strings,
};

export const runsList = defineOperation({
  id: "runs.list",
  authority: "read",
  openToAgents: true,
  summary: "List runs, newest first",
  input: v.strictObject({
    skill: v.optional(described("Only this skill's runs", ShortText)),
    limit: v.optional(described("At most this many (default: 500)", v.pipe(v.number(), v.integer(), v.minValue(1))), 500),
  }),
  output: v.object({ runs: v.array(v.object(summary)) }),
});

export const runsShow = defineOperation({
  id: "runs.show",
  authority: "read",
  openToAgents: true,
  summary: "Show a run's whole record: times, inputs, result and log",
  input: v.strictObject({ id: RunId }),
  output: v.object({
    ...RunReference.entries,
    ...summary,
    agent: v.string(),
    session: v.string(),
    skillDigest: v.string(),
    finishedAt: v.nullable(v.string()),
    appliedAt: v.nullable(v.string()),
    inputs: v.record(v.string(), v.unknown()),
    result: v.nullable(v.record(v.string(), v.unknown())),
    stderr: v.string(),
  }),
});
