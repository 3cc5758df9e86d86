import type { Context } from "../../core/context/context.js";
import { discardDraft, reviewDraft } from "../../runs/drafts/decide.js";
import type { InputOf, ResultOf } from "../operation.js";
import { referenceTo } from "./history.js";
import type { runsDiff, runsDiscard } from "./operations.js";

/**
 * An agent's page must fit in an MCP message twice, as text and as structured content. The operator's only has to fit in memory.
 */
const PAGE_SIZES = { agent: 2_000_000, operator: 64_000_000 };

export function showDiff(
  context: Context,
  { id, offset = 0, stat }: InputOf<typeof runsDiff>,
): Promise<ResultOf<typeof runsDiff>> {
  const size = context.principal.kind === "operator" ? PAGE_SIZES.operator : PAGE_SIZES.agent;
  return reviewDraft(context, id, { offset, size, maxDiffLength: stat ? 0 : Infinity });
}

export async function discard(context: Context, { id }: InputOf<typeof runsDiscard>): Promise<ResultOf<typeof runsDiscard>> {
  return { status: "discarded", run: referenceTo(await discardDraft(context, id)) };
}
