import path from "node:path";
import { statOf } from "../../core/base/paths.js";
import { isRecord } from "../../core/base/records.js";
import { statRegularFile } from "../changes/linux-calls.js";
import { type FileStamp, reasonOf, type Step, StepFault, type StepOp, stampOf } from "../changes/step.js";
import type { Item, RunError } from "../records/result.js";
import type { WriteScope } from "./write-scope.js";

const MAX_PLAN_ITEMS = 200_000;
const MAX_OBJECTIONS_LISTED = 20;
const MAX_PATH_LENGTH = 4096;

export type PlanCheck =
  | { verdict: "sound"; steps: Step[] }
  /** `malformed`: the plan has the wrong shape. `refused`: it would leave the path inputs or overwrite a file. */
  | { verdict: "malformed" | "refused"; errors: RunError[] };

interface Proposal {
  op: StepOp;
  source: string;
  target: string | undefined;
}

function isPathText(value: unknown): value is string {
  return typeof value === "string" && value !== "" && value.length <= MAX_PATH_LENGTH && !value.includes("\0");
}

export function proposalOf({ op: written, source, target }: Item): Proposal | undefined {
  const op = written ?? "move";
  if (!isPathText(source)) return undefined;
  if (op === "trash") return { op, source, target: undefined };
  return (op === "move" || op === "copy") && isPathText(target) ? { op, source, target } : undefined;
}

function malformed(message: string): PlanCheck {
  return { verdict: "malformed", errors: [{ reason: "invalid_plan", message }] };
}

/**
 * Turns a skill's items into steps, checking each as if those before it had happened, and sets every item's `action`. A step that
 * is impossible fails alone; a step that is forbidden refuses the whole plan.
 */
export function checkPlan(items: unknown, writeScope: WriteScope): PlanCheck {
  if (!Array.isArray(items)) return malformed("A skill with effects: plan must print `items`, a list of {source, target}.");
  if (items.length > MAX_PLAN_ITEMS) return malformed(`The plan has ${items.length} items; the limit is ${MAX_PLAN_ITEMS}.`);
  const steps: Step[] = [];
  const objections: RunError[] = [];
  /** What earlier steps leave at the paths that they touch. Null means that the file is gone. */
  const projected = new Map<string, FileStamp | null>();
  const isAbsentFolder = absentFolderTest();

  function isTaken(file: string): boolean {
    const expected = projected.get(file);
    return expected === undefined
      ? !isAbsentFolder(file.slice(0, file.lastIndexOf(path.sep) + 1)) && statOf(file, "link") !== undefined
      : expected !== null;
  }

  function stampAt(file: string): FileStamp {
    const expected = projected.get(file);
    if (expected) return expected;
    if (expected === null) throw new StepFault("source_missing");
    const stats = statRegularFile(file) ?? statOf(file, "link");
    if (stats === undefined) throw new StepFault("source_missing");
    if (!stats.isFile()) throw new StepFault("not_a_file");
    return stampOf(stats);
  }

  function consider(proposal: Proposal, item: Item, index: number): RunError | undefined {
    const { op } = proposal;
    const source = writeScope.locate(proposal.source);
    const target = proposal.target === undefined ? "" : writeScope.locate(proposal.target);
    const objection = writeScope.objection(source) ?? (op === "trash" ? undefined : writeScope.objection(target));
    if (objection) return objection;
    if (source === target) {
      Object.assign(item, { action: "skipped", reason: "already_in_place" });
      return undefined;
    }
    if (op !== "trash" && isTaken(target))
      return { file: source, reason: "target_exists", message: `${target} would be overwritten.` };
    const step: Step = { op, source, target, stamp: stampAt(source), item: index };
    if (projected.has(source) || projected.has(target)) step.follows = true;
    projected.set(source, op === "copy" ? step.stamp : null);
    if (op !== "trash") projected.set(target, step.stamp);
    steps.push(step);
    item.action = "planned";
    // A person approves what is shown, so replace a path that is not normalised with the one that the step will touch.
    if (source !== proposal.source && path.normalize(proposal.source) !== proposal.source) item.source = source;
    if (op !== "trash" && target !== proposal.target && path.normalize(proposal.target ?? "") !== proposal.target)
      item.target = target;
    return undefined;
  }

  for (let index = 0; index < items.length; index++) {
    const item: unknown = items[index];
    if (!isRecord(item)) return malformed(`items[${index}] is not an object.`);
    if (item.action === "skipped" || item.action === "failed") continue;
    const proposal = proposalOf(item);
    if (!proposal)
      return malformed(`items[${index}] needs a source, a target, and an op of move, copy or trash (which needs no target).`);
    try {
      const objection = consider(proposal, item, index);
      if (objection) objections.push(objection);
    } catch (error) {
      Object.assign(item, { action: "failed", reason: reasonOf(error) });
    }
  }
  if (objections.length === 0) return { verdict: "sound", steps };
  const message = `The plan was refused for ${objections.length} of its steps, and nothing was changed.`;
  return { verdict: "refused", errors: [...objections.slice(0, MAX_OBJECTIONS_LISTED), { reason: "plan_refused", message }] };
}

/** Returns a cached test for a missing folder. Nothing can be inside one, so its files need no look-up. */
function absentFolderTest(): (folder: string) => boolean {
  const known = new Map<string, boolean>();
  return (folder) => {
    if (!known.has(folder)) known.set(folder, statOf(folder, "link") === undefined);
    return known.get(folder) === true;
  };
}
