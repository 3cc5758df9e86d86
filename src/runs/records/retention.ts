import fs from "node:fs";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { expiryCutoff } from "../../core/store/settled-time.js";
import type { RunStatus } from "./records.js";
import { draftFolder, keptFolder, trashFolder } from "./run-folders.js";

const DEFAULT_KEEP_COUNT = 500;
const DEFAULT_KEEP_DAYS = 90;
const DEFAULT_DRAFT_DAYS = 14;
const DEFAULT_MAX_BYTES = 20 * 1024 ** 3;
const DAY_MS = 86_400_000;

interface Kept {
  id: string;
  status: RunStatus;
  position: number;
  usedAt: number;
  bytes: number;
  hasChanges: number | null;
  /** Whether a request for it is open, or a process is working on it. */
  isBusy: number;
  /** Whether any of its steps is in effect. */
  canUndo: number;
}

/** The most disk space that drafts and kept files may use together. */
export function diskLimit({ config }: Context): number {
  return config.drafts?.maxBytes ?? DEFAULT_MAX_BYTES;
}

/** Applied runs first, latest apply first; then the rest, newest first. */
function keptRuns({ store }: Context): Kept[] {
  return store.all<Kept>(
    `SELECT id, status, rowid AS position, max(coalesce(applied_at, 0), coalesce(finished_at, 0), started_at) AS usedAt,
       coalesce(facts ->> 'bytes', 0) AS bytes, facts ->> 'hasChanges' AS hasChanges,
       id IN (SELECT name FROM locks UNION SELECT coalesce(details ->> 'runId', '') FROM approval_requests WHERE closed IS NULL AND expires_at > ?) AS isBusy,
       EXISTS (SELECT 1 FROM run_parts WHERE run_id = id AND part = 'states' AND json GLOB '*[d?]*') AS canUndo
     FROM runs ORDER BY apply_order DESC, rowid DESC`,
    Date.now(),
  );
}

/**
 * Forgets runs past the limits, and returns the size of the drafts that still wait. Runs that changed nothing go first, so that a
 * preview never evicts an undo.
 */
export function pruneRuns(context: Context, currentId: string): number {
  const { keepCount = DEFAULT_KEEP_COUNT, keepDays = DEFAULT_KEEP_DAYS } = context.config.runs ?? {};
  const draftDays = context.config.drafts?.keepDays ?? DEFAULT_DRAFT_DAYS;
  const runCutoff = expiryCutoff(context.store, keepDays * DAY_MS);
  const draftCutoff = expiryCutoff(context.store, draftDays * DAY_MS);
  const isDraft = (run: Kept): boolean => run.status === "previewed" && run.hasChanges === 1;
  const runs = keptRuns(context);
  const latestApply = runs.find((run) => run.canUndo);
  const mustStay = (run: Kept): boolean =>
    run.id === currentId ||
    run.isBusy === 1 ||
    (isDraft(run) && run.usedAt >= draftCutoff) ||
    // The kept files of these runs may be the only copies of the person's originals.
    ["applying", "undoing"].includes(run.status) ||
    (run.status === "partly_undone" && run.bytes > 0);

  const staying = runs.filter(mustStay);
  const others = runs
    .filter((run) => !mustStay(run))
    .sort((a, b) => b.canUndo - a.canUndo || (a.canUndo ? 0 : b.position - a.position));
  // The current run counts towards the limit, but never evicts a run that changed something.
  let count = 1;
  let bytes = staying.reduce((sum, run) => sum + run.bytes, 0);
  for (const run of others) {
    const takesTooMuch = run.bytes > 0 && bytes + run.bytes > diskLimit(context) && run !== latestApply;
    const isPast = count >= keepCount + run.canUndo || run.usedAt < runCutoff || isDraft(run) || takesTooMuch;
    if (isPast && !fs.existsSync(trashFolder(context, run.id))) {
      forgetRun(context, run.id);
      continue;
    }
    count++;
    bytes += run.bytes;
  }
  return staying.filter(isDraft).reduce((sum, run) => sum + run.bytes, 0);
}

/** Removes every trace of a run. */
export function forgetRun(context: Context, id: string): void {
  for (const folderOf of [trashFolder, draftFolder, keptFolder]) removeTree(folderOf(context, id));
  context.store.run("DELETE FROM runs WHERE id = ?", id);
}
