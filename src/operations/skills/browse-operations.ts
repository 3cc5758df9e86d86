// The operations that the console needs to find and manage skills.

import * as v from "valibot";
import { SKILL_STATES } from "../../skills/loading/skill-state.js";
import { defineOperation, described, ShortText, Strings } from "../operation.js";
import { Name, Problem, Row } from "./fields.js";

const MAX_PAGE = 1000;
const State = v.picklist(SKILL_STATES);
const Count = v.pipe(v.number(), v.integer(), v.minValue(0));
const Text = v.nullable(v.string());

export const skillsBrowse = defineOperation({
  id: "skills.browse",
  authority: "read",
  summary: "Give one page of all skills and loading problems, ranked for a query",
  input: v.strictObject({
    query: v.optional(
      described("Ranked as by skills.match; a part of a name matches too", v.pipe(v.string(), v.maxLength(1000))),
    ),
    state: v.optional(described("Only skills in this state", State)),
    offset: v.optional(described("Start at this skill and this problem, counted from 0", Count), 0),
    limit: v.optional(described("At most this many of each (default: 50)", v.pipe(Count, v.maxValue(MAX_PAGE))), 50),
  }),
  output: v.object({
    skills: v.array(v.object({ ...Row.entries, state: State })),
    problems: v.array(Problem),
    /** Counted over all matches, not only this page. */
    counts: v.object({ all: Count, ready: Count, not_ready: Count, disabled: Count, not_allowed: Count, problems: Count }),
  }),
});

export const skillsDetails = defineOperation({
  id: "skills.details",
  authority: "read",
  summary: "Show where a skill came from, its files, and what it asks for and was given",
  input: v.strictObject({ name: Name }),
  output: v.object({
    /** The name of its folder, if an installer or `skills link` created that folder. */
    installedAs: Text,
    origin: v.nullable(v.object({ kind: v.string(), text: v.string(), version: Text })),
    /** What `skills rollback` would take back. */
    lastChange: v.nullable(v.object({ reason: v.string(), at: v.string(), earlierVersion: Text })),
    /** The file that holds its instructions, or else its manifest. */
    mainFile: v.string(),
    files: Strings,
    /** The variables that it declares. No value is ever given. */
    variables: Strings,
    /** The hosts that it declares. Without any, it may ask for the whole network. */
    hosts: Strings,
    asksForNetwork: v.boolean(),
    /** The folders that an agent may give it without asking. */
    folders: Strings,
    packages: v.array(v.object({ manager: v.string(), name: v.string(), version: v.string() })),
  }),
});

export const skillsFile = defineOperation({
  id: "skills.file",
  authority: "read",
  summary: "Show one file of a skill as it is, whether or not the skill can be used",
  input: v.strictObject({ name: Name, file: described("Its path from the skill's folder", ShortText) }),
  output: v.object({ content: v.string() }),
});
