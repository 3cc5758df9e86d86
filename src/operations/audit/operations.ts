import * as v from "valibot";
import { defineOperation, described, flag, ShortText, Strings } from "../operation.js";

const MAX_PAGE = 100_000;
const filter = (description: string): v.OptionalSchema<v.GenericSchema<string>, undefined> =>
  v.optional(described(description, ShortText));
const Position = v.pipe(v.number(), v.integer("must be a whole number"), v.minValue(1, "must be at least 1"));

export const auditList = defineOperation({
  id: "audit.list",
  authority: "read",
  summary: "List decisions and runs, newest first",
  input: v.strictObject({
    action: filter("Only this action, such as exec or approval.resolve"),
    outcome: filter("Only this outcome, such as ran or denied"),
    actor: filter("Only this actor, such as operator or agent:main"),
    agent: filter("Only what was done as this agent"),
    skill: filter("Only this skill"),
    refused: flag("Only what a guard or a person turned down"),
    since: filter("Only since a date, a time, or an age such as 30m, 12h or 7d"),
    before: v.optional(described("Only events before this number, for the next page", Position)),
    limit: v.optional(
      described("At most this many (default: 100)", v.pipe(Position, v.maxValue(MAX_PAGE, `must be at most ${MAX_PAGE}`))),
    ),
  }),
  output: v.object({
    events: v.array(
      v.object({
        seq: v.number(),
        at: v.string(),
        actor: v.string(),
        agent: v.string(),
        session: v.string(),
        action: v.string(),
        outcome: v.string(),
        skill: v.nullable(v.string()),
        subject: v.string(),
        details: v.unknown(),
        hash: v.string(),
      }),
    ),
    /** The `before` of the next page, where there is one. */
    next: v.nullable(v.number()),
  }),
});

export const auditUsage = defineOperation({
  id: "audit.usage",
  authority: "read",
  summary: "Count how often each skill was used",
  input: v.strictObject({}),
  output: v.object({
    skills: v.array(v.object({ skill: v.string(), uses: v.number(), lastUsedAt: v.string(), hosts: Strings })),
    hosts: v.array(
      v.object({
        skill: v.nullable(v.string()),
        host: v.string(),
        connections: v.number(),
        blocked: v.number(),
        sent: v.number(),
        received: v.number(),
        lastUsedAt: v.string(),
      }),
    ),
  }),
});

export const auditVerify = defineOperation({
  id: "audit.verify",
  authority: "read",
  summary: "Check that no event was changed, removed or cut off",
  input: v.strictObject({ anchor: filter("The head of an earlier check, which must still be in the chain") }),
  output: v.object({ ok: v.boolean(), events: v.number(), head: v.string(), problem: v.optional(v.string()) }),
  outcome: ({ ok }) => (ok ? "done" : "failed"),
});
