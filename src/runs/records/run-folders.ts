// What a run keeps on disk beside its record.

import path from "node:path";
import { realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";

/** Where a run's trashed files wait. Skillmoat never empties it. */
export function trashFolder({ locations }: Context, runId: string): string {
  return path.join(locations.stateDir, "trash", runId);
}

/** Holds a draft until it is applied or discarded. */
export function draftFolder({ locations }: Context, runId: string): string {
  return path.join(realPathOf(locations.stateDir), "drafts", runId);
}

/** Where the files that an applied draft replaced or deleted are kept for undo. They are deleted with the run's record. */
export function keptFolder({ locations }: Context, runId: string): string {
  return path.join(realPathOf(locations.stateDir), "kept", runId);
}
