import * as v from "valibot";
import { AccessSuggestion } from "../exec/fields.js";
import { defineOperation, described, flag, ShortText, Strings, textsOf } from "../operation.js";
import { Name, Problem, Row } from "./fields.js";

const MAX_ARGUMENTS_LENGTH = 200_000;

const Obstacles = v.array(v.object({ gate: v.string(), reason: v.string(), fix: v.string(), texts: textsOf("reason", "fix") }));

const Fields = v.record(
  v.string(),
  v.object({
    type: v.optional(v.string()),
    required: v.boolean(),
    description: v.optional(v.string()),
    default: v.optional(v.unknown()),
    enum: v.optional(v.array(v.unknown())),
    min: v.optional(v.number()),
    max: v.optional(v.number()),
    items: v.optional(v.string()),
  }),
);

const Switched = v.object({ name: v.string(), key: v.string(), enabled: v.boolean(), obstacles: Obstacles });

export const skillsList = defineOperation({
  id: "skills.list",
  authority: "read",
  openToAgents: true,
  summary: "List every skill, and every folder that could not be loaded",
  input: v.strictObject({ eligible: flag("Only skills that pass their gates") }),
  output: v.object({ workspaceDir: v.string(), skills: v.array(Row), problems: v.array(Problem) }),
});

export const skillsInfo = defineOperation({
  id: "skills.info",
  authority: "read",
  openToAgents: true,
  summary: "Show one skill: its state, inputs, what it lacks and what it shadows",
  input: v.strictObject({ name: Name }),
  output: v.object({
    ...Row.entries,
    filePath: v.string(),
    baseDir: v.string(),
    shadows: Strings,
    inputs: Fields,
    outputs: Fields,
    skillKey: v.string(),
    version: v.optional(v.string()),
    effects: v.optional(v.picklist(["plan", "self"])),
    destructive: v.optional(v.boolean()),
    obstacles: Obstacles,
  }),
});

export const skillsCheck = defineOperation({
  id: "skills.check",
  authority: "read",
  summary: "Show each skill that is not ready, with the reason and the fix",
  input: v.strictObject({}),
  output: v.object({
    agent: v.string(),
    /** Null where the agent may use every skill. */
    allowlist: v.nullable(Strings),
    counts: v.object({
      total: v.number(),
      ready: v.number(),
      notReady: v.number(),
      unreadable: v.number(),
      warnings: v.number(),
    }),
    notReady: v.array(
      v.object({ name: v.string(), path: v.string(), reason: v.string(), fix: v.string(), obstacles: Obstacles }),
    ),
    /** Skills whose declared packages are not installed. That is not a gate, so they still count as ready. */
    missingEnvironments: v.array(v.object({ name: v.string(), path: v.string(), reason: v.string(), fix: v.string() })),
    /** For each skill without a grant, the keys and hosts that its files mention. */
    suggestions: v.array(AccessSuggestion),
    problems: v.array(Problem),
  }),
  outcome: ({ counts }) => (counts.unreadable > 0 ? "failed" : "done"),
});

export const skillsPrompt = defineOperation({
  id: "skills.prompt",
  authority: "read",
  openToAgents: true,
  summary: "Print the <available_skills> block for a system prompt",
  input: v.strictObject({}),
  output: v.object({ prompt: v.string(), version: v.string(), skills: Strings, omitted: Strings, shortened: v.boolean() }),
});

export const skillsRead = defineOperation({
  id: "skills.read",
  authority: "read",
  openToAgents: true,
  summary: "Read a skill's instructions, or one of its files",
  input: v.strictObject({
    name: Name,
    file: v.optional(described("A file of the skill, such as references/api.md, or a folder to list", ShortText)),
    arguments: v.optional(
      described("What $ARGUMENTS in the instructions stands for", v.pipe(v.string(), v.maxLength(MAX_ARGUMENTS_LENGTH))),
    ),
  }),
  output: v.object({
    name: v.string(),
    content: v.string(),
    /** Its real folder, which has the same path inside and outside the sandbox. */
    baseDir: v.string(),
    /** For a model that reads the instructions: where the files are, and whether packages are missing. */
    note: v.optional(v.string()),
    /** The arguments were substituted into the instructions, so they need not be repeated. */
    argumentsUsed: v.optional(v.boolean()),
  }),
});

export const skillsLink = defineOperation({
  id: "skills.link",
  authority: "grant",
  summary: "Register a skill's folder where it lies, by a link in the managed root",
  input: v.strictObject({
    dir: described("The skill's folder", ShortText),
    allowCritical: v.optional(described("Go on despite a critical scan", v.boolean())),
  }),
  output: v.object({
    name: v.string(),
    path: v.string(),
    target: v.string(),
    verdict: v.picklist(["clean", "suspicious", "critical"]),
  }),
});

export const skillsEnable = defineOperation({
  id: "skills.enable",
  authority: "grant",
  summary: "Turn a skill on",
  input: v.strictObject({ name: Name }),
  output: Switched,
});

export const skillsDisable = defineOperation({
  id: "skills.disable",
  authority: "grant",
  summary: "Turn a skill off, for every agent",
  input: v.strictObject({ name: Name }),
  output: Switched,
});
