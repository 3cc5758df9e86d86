import * as v from "valibot";
import { defineOperation, flag, Strings } from "../operation.js";

const Sandboxes = v.array(
  v.object({
    scope: v.string(),
    backend: v.string(),
    scratchDir: v.string(),
    createdAt: v.string(),
    lastUsedAt: v.string(),
    containers: v.array(v.object({ name: v.string(), image: v.string(), running: v.boolean() })),
    problem: v.optional(v.string()),
  }),
);

const SkillStates = v.array(
  v.object({ agent: v.string(), skillFolder: v.string(), holdsKey: v.boolean(), homeDir: v.string(), layerDir: v.string() }),
);

export const sandboxExplain = defineOperation({
  id: "sandbox.explain",
  authority: "read",
  summary: "Show whether this session is sandboxed, what the sandbox sees, and which limits hold",
  input: v.strictObject({}),
  output: v.object({
    sandboxed: v.boolean(),
    mode: v.string(),
    scope: v.string(),
    backend: v.string(),
    reason: v.string(),
    session: v.string(),
    workspaceAccess: v.string(),
    typedSkillsSandboxed: v.boolean(),
    available: v.boolean(),
    problem: v.optional(v.string()),
    fix: v.optional(v.string()),
    network: v.boolean(),
    variables: Strings,
    mounts: v.array(v.object({ source: v.string(), target: v.string(), access: v.string() })),
    limits: v.array(v.object({ name: v.string(), enforced: v.boolean(), detail: v.string() })),
    notEnforced: Strings,
    ignoredSettings: Strings,
  }),
});

export const sandboxList = defineOperation({
  id: "sandbox.list",
  authority: "read",
  summary: "List the sandboxes that have been used, with their containers, and each skill's private files",
  input: v.strictObject({}),
  output: v.object({ sandboxes: Sandboxes, skillStates: SkillStates }),
});

export const sandboxRecreate = defineOperation({
  id: "sandbox.recreate",
  authority: "act",
  summary: "Discard this session's sandbox and its scratch folder; the next command gets a new one",
  input: v.strictObject({
    all: flag("Discard every sandbox"),
    skill: v.optional(v.pipe(v.string(), v.description("Discard this skill's private home and layer instead"))),
  }),
  output: v.object({ removed: Sandboxes, removedStates: SkillStates }),
});

export const sandboxPrune = defineOperation({
  id: "sandbox.prune",
  authority: "act",
  summary: "Discard sandboxes that are past prune.idleHours or prune.maxAgeDays, and the private files of removed skills",
  input: v.strictObject({ all: flag("Discard all, whatever their age, but no busy container") }),
  output: v.object({ removed: Sandboxes, removedStates: SkillStates }),
});

export const sandboxBuild = defineOperation({
  id: "sandbox.build",
  authority: "act",
  summary: "Build the default image, which has Node, Python, uv and git",
  input: v.strictObject({
    base: v.optional(v.pipe(v.string(), v.description("Start from this copy of node:24-bookworm-slim, such as a mirror's"))),
  }),
  output: v.object({ image: v.string(), id: v.string(), engine: v.string(), nextSteps: v.array(v.string()) }),
});
