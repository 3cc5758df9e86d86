import type fs from "node:fs";
import path from "node:path";
import { statOf } from "../../core/base/paths.js";
import { isRecord } from "../../core/base/records.js";
import { reasonOf, type Step, stampOf } from "../changes/step.js";
import type { Item } from "../records/result.js";
import { itemsOf, type RunError, type SkillResult } from "../records/result.js";
import { proposalOf } from "./plan.js";
import type { WriteScope } from "./write-scope.js";

export interface ReportedMoves {
  steps: Step[];
  folders: string[];
  /** Moves that undo will not act on, since they lie outside what the skill was given. */
  errors: RunError[];
}

const NOT_DONE = new Set<unknown>(["skipped", "failed", "planned", "error"]);
/** File times come from a coarser clock than `Date.now`. */
const CLOCK_SLACK_MS = 20;

export function isDone({ action }: Item): boolean {
  return !NOT_DONE.has(action);
}

/**
 * What can be undone of a skill that made its own changes. Its report is checked against its write scope and against the disk.
 */
export function reportedMoves(result: SkillResult, writeScope: WriteScope, startedAt: number): ReportedMoves {
  const moves: ReportedMoves = { steps: [], folders: [], errors: [] };
  /**
   * What each path held before the later moves, filled in from the last move backwards. A chain of renames needs it, since its
   * intermediate paths no longer exist.
   */
  const earlier = new Map<string, fs.Stats>();
  for (const [index, item] of [...itemsOf(result).entries()].reverse()) {
    const proposal = isRecord(item) && isDone(item) ? proposalOf(item) : undefined;
    if (proposal?.target === undefined) continue;
    try {
      const source = writeScope.locate(proposal.source);
      const target = writeScope.locate(proposal.target);
      const objection = writeScope.objection(source) ?? writeScope.objection(target);
      if (objection) moves.errors.push({ ...objection, message: `${objection.message} Undo will not act on this move.` });
      const stats = objection || source === target ? undefined : (earlier.get(target) ?? statOf(target, "link"));
      if (stats === undefined) continue;
      const op = item.action === "copied" ? "copy" : proposal.op;
      moves.steps.push({ op, source, target, stamp: stampOf(stats), item: index });
      earlier.delete(target);
      if (op !== "copy") earlier.set(source, stats);
    } catch (error) {
      moves.errors.push({ file: proposal.source, reason: reasonOf(error) });
    }
  }
  moves.errors.reverse();
  const touched = new Set<string>();
  for (const step of moves.steps.reverse()) {
    if (touched.has(step.source) || touched.has(step.target)) step.follows = true;
    touched.add(step.source).add(step.target);
  }
  const isNew = (folder: string): boolean =>
    !writeScope.objection(folder) && (statOf(folder)?.birthtimeMs ?? 0) >= startedAt - CLOCK_SLACK_MS;
  for (const parent of new Set(moves.steps.map(({ target }) => path.dirname(target)))) {
    for (let folder = parent; !moves.folders.includes(folder) && isNew(folder); folder = path.dirname(folder))
      moves.folders.push(folder);
  }
  return moves;
}
