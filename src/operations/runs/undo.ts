import type { Context } from "../../core/context/context.js";
import { undoRun } from "../../runs/records/undo.js";
import type { InputOf, ResultOf } from "../operation.js";
import { referenceTo, shownFor } from "./history.js";
import type { runsUndo } from "./operations.js";

export async function undoApplied(context: Context, { id }: InputOf<typeof runsUndo>): Promise<ResultOf<typeof runsUndo>> {
  const undone = await undoRun(context, id);
  return { ...shownFor(context, undone.run, { ...undone, run: null }), run: referenceTo(undone.run) };
}
