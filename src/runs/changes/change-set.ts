// The one way in which a user's files change, for plans and drafts alike.

import fs from "node:fs";
import path from "node:path";
import { isInside, statOf } from "../../core/base/paths.js";
import type { PinnedFolders } from "../../core/base/pinned-folders.js";
import type { Context } from "../../core/context/context.js";
import { usedRepositories } from "./git-history.js";
import { runJournalled } from "./journal.js";
import { statRegularFile } from "./linux-calls.js";
import type { Step } from "./step.js";
import { DONE, IN_DOUBT, isUnchanged, looksUnedited, NOT_DONE, StepFault, type StepState, stampOf } from "./step.js";
import { copyExclusively, moveExclusively } from "./transfer.js";
import type { TreeStep } from "./tree-step.js";
import { doTreeStep } from "./tree-step.js";
import type { Applied } from "./undo-step.js";
import { undoStep } from "./undo-step.js";
import { undoTreeStep } from "./undo-tree-step.js";

export type AnyStep = Step | TreeStep;

export interface ChangeSet {
  run: Applied;
  steps: readonly AnyStep[];
  /** One for each step, updated as they are done and undone. */
  states: StepState[];
  /** Writes the journal. */
  save(states: string): void;
}

export interface Reversal {
  /**
   * The indexes of the steps whose reversal changed something. `faults` has the reason for each step that could not be reversed.
   */
  changed: Set<number>;
  faults: Map<number, string>;
  /** The git folders that undo left untouched, because they have been used since the apply. */
  repositories: string[];
}

export function isTreeStep(step: AnyStep): step is TreeStep {
  return "path" in step;
}

function pathsOf(step: AnyStep): string[] {
  if (!isTreeStep(step)) return [step.source, step.target];
  return step.op === "note-time" ? [] : [step.path];
}

async function doStep(step: AnyStep, folders: PinnedFolders, runId: string): Promise<void> {
  if (isTreeStep(step)) return doTreeStep(step, folders, runId);
  const from = folders.pin(step.source);
  // After an earlier step the file may be a copy, which has a new inode.
  const isExpected = step.follows ? looksUnedited : isUnchanged;
  const stats = statRegularFile(from) ?? fs.lstatSync(from);
  if (!isExpected(stats, step.stamp)) throw new StepFault("source_changed");
  const to = folders.pinMakingFolders(step.target);
  if (step.op === "copy") await copyExclusively(from, to, runId);
  else if ((await moveExclusively(from, to, runId)) === "copied") step.landed = stampOf(fs.lstatSync(to));
}

/** Applies the steps, and returns the reason for each that failed, by index. The caller holds the locks. */
export function applyChanges(context: Context, changes: ChangeSet, onFault: "go-on" | "stop"): Promise<Map<number, string>> {
  return runJournalled(context, {
    ...changes,
    label: "Applying",
    order: [...changes.steps.keys()],
    pathsOf,
    act: (index, folders) => doStep(changes.steps[index] as AnyStep, folders, changes.run.id),
    after: DONE,
    stopsAtFault: onFault === "stop",
  });
}

/** Reverses every step that is or may be in effect, last first. */
export async function undoChanges(context: Context, changes: ChangeSet): Promise<Reversal> {
  const { run, steps, states } = changes;
  const changed = new Set<number>();
  const used = await usedRepositories(steps.filter(isTreeStep), run.appliedAt ?? 0);
  const faults = await runJournalled(context, {
    ...changes,
    label: "Undoing",
    order: [...states.keys()].filter((index) => states[index] !== NOT_DONE).reverse(),
    pathsOf,
    async act(index, folders): Promise<void> {
      const step = steps[index] as AnyStep;
      const state = states[index] ?? NOT_DONE;
      const repository = isTreeStep(step) ? used.find(({ gitDir }) => isInside(gitDir, step.path)) : undefined;
      if (repository?.keep === "all") throw new StepFault("repository_used");
      // Unreferenced objects are harmless, and git prunes them itself.
      if (repository && step.op === "create" && isInside(path.join(repository.gitDir, "objects"), step.path)) return;
      const undoing = isTreeStep(step) ? undoTreeStep(step, folders, run.id, state) : undoStep(step, folders, run, state);
      if (await undoing) changed.add(index);
    },
    after: NOT_DONE,
  });
  if (faults.size > 0) leaveFoldersForNextUndo(changes);
  return { changed, faults, repositories: used.filter(({ keep }) => keep === "all").map(({ gitDir }) => gitDir) };
}

/**
 * Marks the remaining folders for the next undo, since they may hold files that could not be undone. Folder times are retried
 * too.
 */
function leaveFoldersForNextUndo({ steps, states }: ChangeSet): void {
  for (const [index, step] of steps.entries()) {
    const isStandingFolder = step.op === "make-folder" && statOf(step.path, "link")?.isDirectory();
    if (isStandingFolder || step.op === "note-time") states[index] = IN_DOUBT;
  }
}
