import fs from "node:fs";
import path from "node:path";
import type { Context } from "../../core/context/context.js";

const DEFAULT_KEEP_COUNT = 500;
const DEFAULT_KEEP_DAYS = 90;

/** Where a run's trashed files wait. Skillmoat never empties it. */
export function trashFolder(context: Context, runId: string): string {
  return path.join(context.locations.stateDir, "trash", runId);
}

/**
 * Forgets runs past the retention limit. Previews go before applied runs, so that looking never costs an undo.
 * A run that was cut off, or that still holds files in the trash, is kept.
 */
export function pruneRuns(context: Context, currentId: string): void {
  const { keepCount = DEFAULT_KEEP_COUNT, keepDays = DEFAULT_KEEP_DAYS } = context.config.runs ?? {};
  const expired = context.store.all<{ id: string }>(
    `SELECT id FROM runs WHERE status NOT IN ('applying', 'undoing') AND id != ?1 AND (coalesce(applied_at, started_at) < ?2 OR id IN (
       SELECT id FROM runs WHERE id != ?1 ORDER BY status IN ('applied', 'partial', 'partly_undone') DESC, started_at DESC LIMIT -1 OFFSET ?3))`,
    currentId,
    Date.now() - keepDays * 86_400_000,
    keepCount - 1,
  );
  for (const { id } of expired)
    if (!fs.existsSync(trashFolder(context, id))) context.store.run("DELETE FROM runs WHERE id = ?", id);
}

/** Removes every trace of a run on scratch files. */
export function forgetRun(context: Context, id: string): void {
  fs.rmSync(trashFolder(context, id), { recursive: true, force: true });
  context.store.run("DELETE FROM runs WHERE id = ?", id);
}
