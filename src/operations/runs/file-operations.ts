import * as v from "valibot";
import { FILE_STATES } from "../../runs/records/run-files.js";
import { defineOperation, described, ShortText } from "../operation.js";

const RunId = described("A run's id", ShortText);
const MAX_DIFFS = 100;

export const runsFiles = defineOperation({
  id: "runs.files",
  authority: "read",
  summary: "List a run's files, with what has become of each",
  input: v.strictObject({ id: RunId }),
  output: v.object({
    files: v.array(
      v.object({
        op: v.string(),
        source: v.string(),
        target: v.optional(v.string()),
        state: described("restored: undo took it back. left: undo could not", v.picklist(FILE_STATES)),
        reason: v.optional(v.string()),
      }),
    ),
    request: described("The latest request to apply it", v.nullable(v.object({ id: v.string(), status: v.string() }))),
  }),
});

export const runsFileDiffs = defineOperation({
  id: "runs.file-diffs",
  authority: "read",
  summary: "Show the diffs of some files of a draft",
  input: v.strictObject({
    id: RunId,
    paths: described("Paths as runs.diff lists them", v.pipe(v.array(ShortText), v.maxLength(MAX_DIFFS))),
  }),
  output: v.object({
    diffs: v.array(v.object({ path: v.string(), diff: v.optional(v.string()), note: v.optional(v.string()) })),
  }),
});

export const runsPicture = defineOperation({
  id: "runs.picture",
  authority: "read",
  summary: "Give a picture that a draft changes",
  input: v.strictObject({
    id: RunId,
    path: described("Its path as runs.diff lists it", ShortText),
    side: described("The real file, or the draft's", v.picklist(["before", "after"])),
  }),
  output: v.object({ mediaType: v.string(), base64: v.string() }),
});
