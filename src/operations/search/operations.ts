import * as v from "valibot";
import { defineOperation, described } from "../operation.js";

const MAX_QUERY_LENGTH = 20_000;
const MAX_QUERIES = 100_000;
const MAX_LIMIT = 10_000;

const Query = v.pipe(v.string(), v.maxLength(MAX_QUERY_LENGTH, `must have at most ${MAX_QUERY_LENGTH} characters`));
const limit = v.optional(
  described("At most this many matches (default: 10)", v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_LIMIT))),
  10,
);
const Matches = v.array(
  v.object({ name: v.string(), score: v.number(), description: v.string(), kind: v.picklist(["instructions", "typed"]) }),
);
const method = {
  ranking: described("hybrid where embeddings took part", v.picklist(["lexical", "hybrid"])),
  notice: v.optional(described("Why the configured embeddings were not used", v.string())),
};

export const skillsMatch = defineOperation({
  id: "skills.match",
  authority: "read",
  openToAgents: true,
  summary: "Rank the skills that the agent may use for a request",
  input: v.strictObject({
    query: described("What the user wants, in their own words and language", v.pipe(Query, v.regex(/\S/, "must not be empty"))),
    limit,
  }),
  output: v.object({ matches: Matches, ...method }),
});

export const skillsMatchBatch = defineOperation({
  id: "skills.match-batch",
  authority: "read",
  summary: "Rank the agent's skills for each of many requests",
  input: v.strictObject({
    queries: v.pipe(v.array(Query), v.maxLength(MAX_QUERIES, `must have at most ${MAX_QUERIES} items`)),
    limit,
  }),
  output: v.object({ results: v.array(v.object({ query: v.string(), matches: Matches })), ...method }),
});
