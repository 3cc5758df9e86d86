import type { Context } from "../../core/context/context.js";
import { latestRequestForRun } from "../../guard/approvals/requests.js";
import { diffsOf, pictureOf } from "../../runs/drafts/file-preview.js";
import { requireRun } from "../../runs/records/records.js";
import { filesOfRun } from "../../runs/records/run-files.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { runsFileDiffs, runsFiles, runsPicture } from "./file-operations.js";
import { shownFor } from "./history.js";

export function listFiles(context: Context, { id }: InputOf<typeof runsFiles>): ResultOf<typeof runsFiles> {
  const run = requireRun(context, id);
  const request = latestRequestForRun(context.store, run.id, run.planDigest);
  // Identical plans share a digest. Denying an agent's plan must not mark the operator's own preview as denied.
  const isOthersDenial = request?.status === "denied" && request.kind === "plan" && run.actor === "operator";
  return {
    files: shownFor(context, run, filesOfRun(context.store, run)),
    request: request && !isOthersDenial ? { id: request.id, status: request.status } : null,
  };
}

export async function showDiffs(
  context: Context,
  { id, paths }: InputOf<typeof runsFileDiffs>,
): Promise<ResultOf<typeof runsFileDiffs>> {
  return { diffs: await diffsOf(context, id, paths) };
}

export function showPicture(
  context: Context,
  { id, path, side }: InputOf<typeof runsPicture>,
): Promise<ResultOf<typeof runsPicture>> {
  return pictureOf(context, id, path, side);
}
