import fs from "node:fs";
import { isMissing } from "../../core/base/errors.js";
import type { PinnedFolders } from "../../core/base/pinned-folders.js";
import { unlinkFile } from "./pacing.js";
import { IN_DOUBT, isSameFile, looksUnedited, type Step, StepFault, type StepState } from "./step.js";
import { haveSameBytes, moveExclusively, tempBeside } from "./transfer.js";

/** The run that took a step. */
export interface Applied {
  id: string;
  appliedAt: number | null;
}

interface Found {
  file: string;
  stats: fs.Stats;
}

export function findEntry(real: string, folders: PinnedFolders): Found | undefined {
  try {
    const file = folders.pin(real);
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    return stats && { file, stats };
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

async function areTwins(a: Found, b: Found): Promise<boolean> {
  if (a.stats.ino === b.stats.ino && a.stats.dev === b.stats.dev) return true;
  return a.stats.isFile() && b.stats.isFile() && a.stats.size === b.stats.size && haveSameBytes(a.file, b.file);
}

/** Removes what an interrupted move can leave beside its file: an unfinished copy, or the empty file that reserved a name. */
function clearLeftovers(step: Step, folders: PinnedFolders, run: Applied, isOurs: (found: Found | undefined) => boolean): void {
  for (const real of [step.source, step.target]) {
    const temp = findEntry(tempBeside(real, run.id), folders);
    if (temp) fs.unlinkSync(temp.file);
  }
  const ends = [findEntry(step.source, folders), findEntry(step.target, folders)];
  const claim = ends.find(
    (end) => end?.stats.isFile() && end.stats.size === 0 && !isOurs(end) && end.stats.mtimeMs > (run.appliedAt ?? 0) - 2000,
  );
  if (claim && ends.some(isOurs)) fs.unlinkSync(claim.file);
}

/**
 * Reverses one step from whatever state the disk shows, and says whether that changed anything.
 * It removes a file only while an identical one stands at the step's source, and never overwrites.
 */
export async function undoStep(step: Step, folders: PinnedFolders, run: Applied, state: StepState): Promise<boolean> {
  const isOurs = (found: Found | undefined): boolean =>
    found !== undefined &&
    (isSameFile(found.stats, step.stamp) ||
      isSameFile(found.stats, step.landed ?? step.stamp) ||
      looksUnedited(found.stats, step.stamp));
  if (state === IN_DOUBT) clearLeftovers(step, folders, run, isOurs);
  const source = findEntry(step.source, folders);
  const target = findEntry(step.target, folders);

  if (target === undefined || !isOurs(target)) {
    // The step never happened, or the person has already reversed it.
    const isBack = step.op === "copy" ? target === undefined : isOurs(source) || (state === IN_DOUBT && source !== undefined);
    if (isBack || (state === IN_DOUBT && step.op === "copy")) return false;
    throw new StepFault(target === undefined ? "source_missing" : "source_changed");
  }
  if (!target.stats.isFile()) throw new StepFault("not_a_file");
  if (
    source !== undefined &&
    (step.op === "copy" || (state === IN_DOUBT && isOurs(source))) &&
    (await areTwins(source, target))
  ) {
    await unlinkFile(target.file, target.stats.size);
    return true;
  }
  if (step.op === "copy") throw new StepFault("only_copy");
  await moveExclusively(target.file, folders.pinMakingFolders(step.source), run.id);
  return true;
}
