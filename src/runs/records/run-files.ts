// What has become of each file of a run, as of now: after its apply, and after any undo.

import { isInside } from "../../core/base/paths.js";
import { isRecord } from "../../core/base/records.js";
import type { Store } from "../../core/store/store.js";
import { DONE, NOT_DONE } from "../changes/step.js";
import type { Run } from "./records.js";
import { readPart } from "./records.js";
import type { Item, SkillResult } from "./result.js";
import { itemsOf } from "./result.js";

/** `restored` was taken back by undo, and `left` could not be. `unknown`: the run was cut off at this file. */
export const FILE_STATES = ["planned", "done", "skipped", "failed", "restored", "left", "unknown"] as const;
type FileState = (typeof FILE_STATES)[number];

export interface RunFile {
  /** A plan's move, copy or trash, or a draft's added, modified, deleted or renamed. */
  op: string;
  source: string;
  target?: string | undefined;
  state: FileState;
  reason?: string | undefined;
}

const textOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

function fileOfItem(item: Item, run: Run): RunFile {
  const { action, op, source, target, reason } = item;
  const file = { op: textOf(op) ?? "move", source: String(source), target: textOf(target), reason: textOf(reason) };
  if (action === "skipped" || action === "failed") return { ...file, state: action };
  return { ...file, state: run.appliedAt === null || action === "planned" ? "planned" : "done" };
}

function filesOfDraft(result: SkillResult, run: Run): RunFile[] {
  const { changes = [] } = (result.draft ?? result) as { changes?: { path: string; change: string; from?: string }[] };
  const state = run.appliedAt === null ? "planned" : "done";
  return changes.map(({ path, change, from }) => ({ op: change, source: from ?? path, target: from && path, state }));
}

/** Uses the journal too, since the result is out of date if the plan was interrupted or undone. */
function filesOfPlan(store: Store, run: Run, result: SkillResult): RunFile[] {
  const files = itemsOf(result).map((item) => fileOfItem(item, run));
  const states = readPart(store, run.id, "states") ?? "";
  const reasons = new Map(readPart(store, run.id, "left")?.map(({ file, reason }) => [file, reason]));
  for (const [index, step] of (readPart(store, run.id, "steps") ?? []).entries()) {
    const file = "item" in step ? files[step.item] : undefined;
    if (file === undefined || file.state === "failed" || !("target" in step)) continue;
    const state = states[index];
    if (state === NOT_DONE && (file.state === "done" || run.status === "undone")) file.state = "restored";
    else if (state !== undefined && state !== NOT_DONE) {
      file.state = state === DONE ? "done" : "unknown";
      if (run.status === "partly_undone") Object.assign(file, { state: "left", reason: reasons.get(step.target) });
    }
  }
  return files;
}

function afterUndo(store: Store, run: Run, files: RunFile[]): RunFile[] {
  const left = readPart(store, run.id, "left");
  const reasons = new Map(left?.map(({ file, reason }) => [file, reason]));
  const repositories = left?.filter(({ reason }) => reason === "repository_used") ?? [];
  return files.map((file): RunFile => {
    if (file.state !== "done" || run.status === "applied" || run.status === "partial" || run.status === "failed") return file;
    if (run.status === "undone") return { ...file, state: "restored" };
    if (run.status !== "partly_undone" || left === undefined) return { ...file, state: "unknown" };
    const repository = repositories.find(({ file: gitDir }) => isInside(gitDir, file.source));
    const reason = reasons.get(file.target ?? file.source) ?? reasons.get(file.source) ?? repository?.reason;
    return reason === undefined ? { ...file, state: "restored" } : { ...file, state: "left", reason };
  });
}

export function filesOfRun(store: Store, run: Run): RunFile[] {
  const result = readPart(store, run.id, "result") ?? {};
  if (run.effects === "draft") return afterUndo(store, run, filesOfDraft(result, run));
  if (run.effects === "plan") return filesOfPlan(store, run, result);
  const items = itemsOf(result).filter((item) => isRecord(item) && typeof item.source === "string");
  const files = items.map((item) => fileOfItem(item, run));
  return afterUndo(store, run, files);
}
