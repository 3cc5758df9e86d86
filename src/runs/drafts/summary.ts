import type { Context } from "../../core/context/context.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import type { Run } from "../records/records.js";
import { finishRun } from "../records/records.js";
import type { Change, Counts } from "./changes.js";
import { countChanges, isDestructive, listChanges } from "./changes.js";
import { changesText } from "./counts-text.js";
import type { Differences, Withheld } from "./differences.js";
import { draftBytes } from "./draft.js";
import { withdrawDraftRequests } from "./requests.js";
import type { Contents } from "./work.js";

/** Keeps a result within what an MCP client accepts. `runs diff` pages through the rest. */
const MAX_LISTED = 10_000;

/** What every result says of its draft. */
export interface DraftSummary {
  id: string;
  folders: string[];
  counts: Counts;
  /** The counts in words. */
  summary: string;
  changes: Change[];
  /** How many more changes there are than are listed. */
  omitted: number;
  withheld: Withheld[];
  /** What it holds and how to apply it, in words. */
  advice: string;
}

export function summaryOf(
  run: Run,
  { applied, withheld }: Pick<Differences, "applied" | "withheld">,
): Omit<DraftSummary, "advice"> {
  const changes = listChanges(applied, run.roots);
  return {
    id: run.id,
    folders: run.roots,
    counts: countChanges(changes),
    summary: changesText(changes),
    changes: changes.slice(0, MAX_LISTED).map(({ difference: _difference, ...change }) => change),
    omitted: Math.max(0, changes.length - MAX_LISTED),
    withheld: withheld.slice(0, MAX_LISTED),
  };
}

/** Stores the draft's current contents in its run. Requests for earlier contents are withdrawn. */
export function recordContents(context: Context, run: Run, contents: Contents): DraftSummary {
  const { store } = context;
  const summary = redactorFor(context).value(summaryOf(run, contents));
  run.planDigest = contents.digest;
  run.hasChanges = contents.applied.length > 0;
  run.destructive = isDestructive(contents.applied);
  run.bytes = draftBytes(contents.draft);
  store.transaction(() => {
    finishRun(store, run, "previewed", { result: { status: "success", draft: summary } });
    withdrawDraftRequests(store, run.id, contents.digest);
  });
  return { ...summary, advice: adviceOn(context, run, summary) };
}

/** Says what the draft holds and how to apply it, in the caller's own terms. */
function adviceOn(context: Context, run: Run, { id, summary, withheld }: Omit<DraftSummary, "advice">): string {
  const [first] = withheld;
  const more = withheld.length > 1 ? ` (and ${withheld.length - 1} more)` : "";
  const held = first ? ` ${first.path} will not be applied: ${first.reason}${more}.` : "";
  if (!run.hasChanges) return `The draft holds no changes.${held}`;
  const next =
    context.principal.kind === "operator"
      ? `\`skillmoat runs diff ${id}\` shows it, and \`skillmoat apply ${id}\` applies it.`
      : `When the work is done, call run_apply with the id ${id}, and the person is asked. run_diff shows it, and run_discard drops it.`;
  return `The draft holds ${summary}; the real files are unchanged.${held} ${next}`;
}
