// Reverses a tree step from whatever state the disk shows. Nothing that the person has changed since is removed or overwritten.

import fs from "node:fs";
import { statOf } from "../../core/base/paths.js";
import type { PinnedFolders } from "../../core/base/pinned-folders.js";
import type { Entry } from "./entry.js";
import { entryOf, holdsSame, modifiedTimeOf, setModifiedTime } from "./entry.js";
import { replaceAttributes } from "./extended-attributes.js";
import { unlinkFile } from "./pacing.js";
import { IN_DOUBT, isSameFile, looksUnedited, StepFault, type StepState, stampedTime } from "./step.js";
import { haveSameBytes, moveExclusively, tempBeside } from "./transfer.js";
import type { TreeStep } from "./tree-step.js";
import { changeMode, copyTag, keepOwner, namesDigest } from "./tree-step.js";
import { findEntry } from "./undo-step.js";

type Of<Op> = Extract<TreeStep, { op: Op }>;

/** Removes the unfinished copy that a crash left, and the empty file that reserved its name on a disk without hard links. */
function clearLeftovers(real: string, folders: PinnedFolders, runId: string): void {
  const temp = findEntry(tempBeside(real, copyTag(runId, real)), folders);
  if (temp === undefined) return;
  const claim = findEntry(real, folders);
  if (claim?.stats.isFile() && claim.stats.size === 0 && claim.stats.ctimeMs >= temp.stats.ctimeMs) fs.unlinkSync(claim.file);
  fs.unlinkSync(temp.file);
}

/** Whether the file is still what the run put there. A copy's mode is not compared, since its disk may not store modes. */
export async function isAsApplied(file: string, stats: fs.Stats, after: Entry): Promise<boolean> {
  const now = entryOf(file, stats);
  const hasNewMode = now.kind === "file" && isSameFile(stats, after.stamp) && now.mode !== after.mode;
  return !hasNewMode && holdsSame(file, now, after);
}

async function undoCreate(step: Of<"create">, folders: PinnedFolders, state: StepState): Promise<boolean> {
  const found = findEntry(step.path, folders);
  if (found === undefined) return false;
  if (await isAsApplied(found.file, found.stats, step.after)) {
    await unlinkFile(found.file, found.stats.size);
    return true;
  }
  // After a crash, only the inode tells whether this is the run's file with later edits, or a file that the person created.
  if (state === IN_DOUBT && !isSameFile(found.stats, step.after.stamp)) return false;
  throw new StepFault("edited_since");
}

async function undoRemoval(
  step: Of<"delete" | "replace">,
  folders: PinnedFolders,
  runId: string,
  state: StepState,
): Promise<boolean> {
  const { before, kept } = step;
  const found = findEntry(step.path, folders);
  const keptStats = statOf(kept, "link");
  if (before.kind === "link") {
    if (found && entryOf(found.file, found.stats).target === before.target) return false;
  } else if (keptStats === undefined) {
    if (state === IN_DOUBT || (found && looksUnedited(found.stats, before.stamp))) return false;
    throw new StepFault("kept_missing");
  } else if (found?.stats.isFile() && found.stats.mode === keptStats.mode && (await haveSameBytes(found.file, kept))) {
    // A move between the two paths was interrupted with the file at both.
    fs.unlinkSync(kept);
    return false;
  } else if (state === IN_DOUBT && keptStats.size === 0 && found && isSameFile(found.stats, before.stamp)) {
    // The move was interrupted even earlier, when `kept` was still the empty file that reserves the name.
    fs.unlinkSync(kept);
    return false;
  }

  if (found !== undefined) {
    // On a disk without hard links, an interrupted undo leaves the empty file that reserved the name.
    const isClaim = state === IN_DOUBT && found.stats.isFile() && found.stats.size === 0 && (found.stats.mode & 0o777) === 0o600;
    if (!isClaim && step.op === "delete") throw new StepFault("target_exists");
    if (!isClaim && step.op === "replace" && !(await isAsApplied(found.file, found.stats, step.after)))
      throw new StepFault("edited_since");
    await unlinkFile(found.file, found.stats.size);
  }
  const file = folders.pinMakingFolders(step.path);
  if (before.target === undefined) await moveExclusively(kept, file, copyTag(runId, file));
  else {
    fs.symlinkSync(before.target, file);
    setModifiedTime(file, stampedTime(before.stamp));
  }
  return true;
}

function undoMakeFolder(step: Of<"make-folder">, folders: PinnedFolders): boolean {
  const found = findEntry(step.path, folders);
  // A folder that now holds the person's own files is left alone.
  if (!found?.stats.isDirectory() || fs.readdirSync(found.file).length > 0) return false;
  fs.rmdirSync(found.file);
  return true;
}

function undoRemoveFolder(step: Of<"remove-folder">, folders: PinnedFolders, state: StepState): boolean {
  const found = findEntry(step.path, folders);
  const isThere = found?.stats.isDirectory() === true;
  // An interrupted undo may have created the folder and got no further.
  const isHalfMade =
    isThere && state === IN_DOUBT && found.stats.uid === process.getuid?.() && fs.readdirSync(found.file).length === 0;
  if (isThere && !isHalfMade) return false;
  const folder = folders.pinMakingFolders(step.path);
  if (!isThere) fs.mkdirSync(folder, { mode: 0o700 });
  if (step.owner) keepOwner(folder, step.owner);
  if (step.attributes) replaceAttributes(folder, step.attributes);
  fs.chmodSync(folder, step.mode);
  setModifiedTime(folder, step.modifiedAt);
  return !isThere;
}

function undoMode(step: Of<"mode">, folders: PinnedFolders, state: StepState): boolean {
  const found = findEntry(step.path, folders);
  const mode = found && found.stats.mode & 0o777;
  if (found === undefined || mode === step.from || (state === IN_DOUBT && mode !== step.to)) return false;
  if (mode !== step.to) throw new StepFault("edited_since");
  changeMode(found.file, step.kind, step.to, step.from);
  return true;
}

function restoreTime(step: Of<"note-time">, folders: PinnedFolders): boolean {
  const found = findEntry(step.path, folders);
  if (!found?.stats.isDirectory() || modifiedTimeOf(found.file) === step.modifiedAt) return false;
  const isOwn = process.getuid === undefined || [0, found.stats.uid].includes(process.getuid());
  if (isOwn && namesDigest(found.file) === step.names) setModifiedTime(found.file, step.modifiedAt);
  return false;
}

/** Reverses one step, and returns whether that changed anything. */
export async function undoTreeStep(step: TreeStep, folders: PinnedFolders, runId: string, state: StepState): Promise<boolean> {
  if (state === IN_DOUBT && (step.op === "create" || step.op === "delete" || step.op === "replace"))
    clearLeftovers(step.path, folders, runId);
  switch (step.op) {
    case "create":
      return undoCreate(step, folders, state);
    case "delete":
    case "replace":
      return undoRemoval(step, folders, runId, state);
    case "make-folder":
      return undoMakeFolder(step, folders);
    case "remove-folder":
      return undoRemoveFolder(step, folders, state);
    case "mode":
      return undoMode(step, folders, state);
    case "note-time":
      return restoreTime(step, folders);
  }
}
