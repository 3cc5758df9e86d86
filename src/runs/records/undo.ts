import fs from "node:fs";
import { failure } from "../../core/base/errors.js";
import { asMessage, msg } from "../../core/base/message.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { appendEvent } from "../../guard/audit/events.js";
import type { AnyStep } from "../changes/change-set.js";
import { isTreeStep, undoChanges } from "../changes/change-set.js";
import { removeEmptyFolders } from "../changes/journal.js";
import { NOT_DONE, type StepState } from "../changes/step.js";
import { finishRun, hasExactUndo, journalOf, type Run, readPart, requireRun, undoableRuns } from "./records.js";
import { draftFolder, keptFolder } from "./run-folders.js";

export interface UndoResult {
  status: "success" | "partial";
  restored: number;
  left: number;
  /** The skill made its own changes, so only the moves that it reported could be taken back. */
  bestEffort: boolean;
  /** `source` is where the file was before the undo, and `target` where it belongs. */
  items: { source: string; target: string; action: "restored" | "removed" | "left"; reason?: string }[];
  errors: { file: string; reason: string; message: string }[];
  run: Run;
}

const EXPLANATIONS: Record<string, string> = {
  target_exists: "another file is now at its old place; move that one away and undo again",
  source_missing: "it is no longer where the run put it",
  source_changed: "it is no longer the file that the run put there",
  not_a_file: "undo moves only files, so move this folder or link back yourself",
  edited_since: "it was edited after the run",
  kept_missing: "its earlier version is no longer in skillmoat's state folder",
  only_copy: "its original is gone or has changed, so this copy is kept",
};

/** Without an id, it undoes the latest apply. It moves on to an earlier one only once the latest is undone as far as possible. */
export async function undoRun(context: Context, id: string | undefined): Promise<UndoResult> {
  if (id !== undefined) return reverseRun(context, requireRun(context, id));
  const applies = undoableRuns(context);
  for (const [index, run] of applies.entries()) {
    const earlier = applies.slice(index + 1).find(({ id: other }) => /[d?]/.test(readPart(context.store, other, "states") ?? ""));
    const result = await reverseRun(context, run, earlier);
    if (run.status !== "partly_undone" || result.restored > 0 || result.left === 0 || earlier === undefined) return result;
    context.interaction.notice(`Run ${run.id} is undone as far as it can be, so this goes on to the apply before it.`);
  }
  throw failure("nothing_to_undo", "No applied run is left to undo.", "`skillmoat runs list` shows the runs.");
}

/** Reverses a run's steps, last first. It can be run again to try those that it had to leave. */
function reverseRun(context: Context, chosen: Run, earlier?: Run): Promise<UndoResult> {
  const { store, signal } = context;
  return withPathLocks(
    store,
    [...chosen.roots, chosen.id],
    async () => {
      const run = requireRun(context, chosen.id);
      const steps = readPart(store, run.id, "steps") ?? [];
      const states = [...(readPart(store, run.id, "states") ?? "")] as StepState[];
      if (states.every((state) => state === NOT_DONE)) throw nothingToUndo(run, earlier);
      run.status = "undoing";
      const { changed, faults, repositories } = await undoChanges(context, { run, steps, states, save: journalOf(store, run) });
      removeEmptyFolders(readPart(store, run.id, "folders") ?? []);

      const result: UndoResult = {
        status: faults.size > 0 ? "partial" : "success",
        restored: 0,
        left: 0,
        bestEffort: !hasExactUndo(run),
        items: [],
        errors: [],
        run,
      };
      for (const [index, step] of steps.entries()) {
        const reason = faults.get(index);
        const paths = isTreeStep(step) ? { source: step.path, target: step.path } : { source: step.target, target: step.source };
        if (changed.has(index) && isAboutFile(step)) {
          result.items.push({ ...paths, action: step.op === "copy" || step.op === "create" ? "removed" : "restored" });
          result.restored++;
        }
        if (reason === undefined || reason === "repository_used") continue;
        result.items.push({ ...paths, action: "left", reason });
        const earlier = "kept" in step && fs.existsSync(step.kept) ? ` Its earlier version is ${step.kept}.` : "";
        const message = `Left as it is: ${EXPLANATIONS[reason] ?? reason.replaceAll("_", " ")}.${earlier}`;
        result.errors.push({ file: paths.source, reason, message });
      }
      for (const gitDir of repositories) {
        result.items.push({ source: gitDir, target: gitDir, action: "left", reason: "repository_used" });
        const message = "Left as it is: the repository was used after the run, so its commits stay. Take them back with git.";
        result.errors.push({ file: gitDir, reason: "repository_used", message });
      }
      result.left = result.errors.length;
      if (faults.size === 0) {
        for (const folderOf of [draftFolder, keptFolder]) removeTree(folderOf(context, run.id));
        run.bytes = 0;
      }
      store.transaction(() => {
        const left = result.errors.map(({ file, reason }) => ({ file, reason }));
        finishRun(store, run, faults.size > 0 ? "partly_undone" : "undone", { states: states.join(""), left });
        const details = { restored: result.restored, left: result.left };
        appendEvent(context, {
          action: "run.undo",
          outcome: run.status,
          subject: run.id,
          skill: run.skill || undefined,
          details,
        });
      });
      return result;
    },
    { signal },
  );
}

function isAboutFile(step: AnyStep): boolean {
  return step.op === "mode" ? step.kind === "file" : step.op !== "make-folder" && step.op !== "remove-folder";
}

function nothingToUndo(run: Run, earlier: Run | undefined): Error {
  const { id, status, appliedAt } = run;
  let why = hasExactUndo(run) ? "changed nothing" : "reported no moves";
  if (run.wasLost) why = "was lost before it could report what it did";
  if (appliedAt === null) why = "was never applied";
  if (status === "undone") why = "is already undone";
  return failure(
    "nothing_to_undo",
    msg`Run ${id} ${asMessage(why)}, so there is nothing to undo.`,
    msg`\`skillmoat runs show ${id}\` has its record.${earlier ? msg` \`skillmoat undo ${earlier.id}\` reverses the apply before it.` : ""}`,
  );
}
