import * as v from "valibot";
import { described, ShortText, Strings } from "../operation.js";

const CHANGE_FIELDS = {
  path: v.string(),
  change: v.picklist(["added", "modified", "deleted", "renamed"]),
  from: v.optional(v.string()),
};
const Notes = v.array(v.object({ path: v.string(), reason: v.string() }));
const DRAFT_FIELDS = {
  id: v.string(),
  folders: Strings,
  counts: v.object({ added: v.number(), modified: v.number(), deleted: v.number(), renamed: v.number() }),
  summary: v.string(),
  withheld: described("What the draft has at protected paths, which is never applied", Notes),
};

export const DraftSchema = v.object({
  ...DRAFT_FIELDS,
  changes: v.array(v.object(CHANGE_FIELDS)),
  advice: v.string(),
  omitted: described("How many more changes there are than are listed", v.number()),
});

const GitSummarySchema = v.object({
  path: v.string(),
  isNew: v.boolean(),
  commits: v.array(v.object({ id: v.string(), author: v.string(), subject: v.string() })),
  refs: v.array(v.object({ name: v.string(), change: v.picklist(["added", "moved", "deleted"]), at: v.nullable(v.string()) })),
  head: v.nullable(v.string()),
  packs: v.number(),
  lostObjects: v.number(),
});

export const ReviewSchema = v.object({
  ...DRAFT_FIELDS,
  changes: v.array(
    v.object({
      ...CHANGE_FIELDS,
      kind: v.picklist(["file", "link", "folder"]),
      diff: v.optional(v.string()),
      note: v.optional(v.string()),
      oldSize: v.optional(v.number()),
      size: v.optional(v.number()),
      mode: v.optional(v.string()),
      target: v.optional(v.string()),
      summed: v.optional(described("It is summarised under git or generated", v.literal(true))),
      wholeMoves: v.optional(described("The moved folders that are applied whole and take it along", Strings)),
    }),
  ),
  nextOffset: described("The offset of the next page of changes", v.nullable(v.number())),
  warnings: described("What will later run outside the sandbox", Notes),
  git: v.array(GitSummarySchema),
  generated: v.array(v.object({ path: v.string(), files: v.number(), bytes: v.number() })),
  folderModes: v.array(v.object({ path: v.string(), mode: v.string() })),
});

export const RunReference = v.object({
  id: v.string(),
  sandbox: described('The back end that really ran the skill, or "none"', v.string()),
  planDigest: v.nullable(v.string()),
  skill: v.string(),
  status: v.string(),
  effects: described(
    "draft: the work of commands. plan, self: the two kinds of typed skill",
    v.picklist(["plan", "self", "draft"]),
  ),
  undo: described("best_effort where the skill makes its own changes", v.picklist(["exact", "best_effort"])),
  destructive: v.boolean(),
});

/** The skill's own result, with any keys that it chooses, plus skillmoat's fields. */
export const RunResult = v.looseObject({
  run: v.optional(RunReference),
  approvalId: v.optional(described("Present when status is needs_approval", v.string())),
});

export const ChosenPaths = v.pipe(v.array(ShortText), v.maxLength(10_000));
