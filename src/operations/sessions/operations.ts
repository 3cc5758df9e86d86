import * as v from "valibot";
import { defineOperation, described, ShortText, Strings } from "../operation.js";

const Key = described("The session's key", ShortText);

const record = {
  key: v.string(),
  agent: v.string(),
  workspace: v.string(),
  version: described("Identifies the content of its snapshot", v.string()),
  startedAt: v.string(),
  refreshedAt: v.string(),
  usedAt: v.string(),
};

export const sessionsList = defineOperation({
  id: "sessions.list",
  authority: "read",
  summary: "List agents' sessions, most recently used first",
  input: v.strictObject({
    ofAgent: v.optional(described("Only this agent's sessions", ShortText)),
    limit: v.optional(described("At most this many (default: 500)", v.pipe(v.number(), v.integer(), v.minValue(1))), 500),
  }),
  output: v.object({ sessions: v.array(v.object(record)) }),
});

export const sessionsShow = defineOperation({
  id: "sessions.show",
  authority: "read",
  summary: "Show a session's snapshot: its skills, slash commands and prompt",
  input: v.strictObject({ key: Key }),
  output: v.object({
    ...record,
    prompt: v.string(),
    skills: Strings,
    omitted: described("How many of the skills did not fit in the prompt", v.number()),
    commands: v.array(v.object({ name: v.string(), skill: v.string(), tool: v.optional(v.string()) })),
  }),
});

export const sessionsEnd = defineOperation({
  id: "sessions.end",
  authority: "act",
  summary: "Forget a session, and remove a sandbox that was its alone",
  input: v.strictObject({ key: Key }),
  output: v.object({ key: v.string(), agent: v.string(), sandboxesRemoved: v.number() }),
});
