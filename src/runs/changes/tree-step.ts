// The steps that make a real folder match a draft. A step fails rather than overwrite a file that appeared in the meantime.

import fs from "node:fs";
import path from "node:path";
import { sha256 } from "../../core/base/digest.js";
import { errnoOf } from "../../core/base/errors.js";
import type { PinnedFolders } from "../../core/base/pinned-folders.js";
import type { Entry } from "./entry.js";
import { entryOf } from "./entry.js";
import type { Attributes } from "./extended-attributes.js";
import { inheritAttributes } from "./extended-attributes.js";
import { isUnchanged, looksUnedited, StepFault } from "./step.js";
import { linkExclusively, moveAside } from "./transfer.js";

interface Removal {
  before: Entry;
  /** Where the old file is kept for an undo. A link need not be kept, since `before` describes it fully. */
  kept: string;
}

interface Creation {
  after: Entry;
  /** The draft's file. */
  content: string;
}

type Owner = Pick<fs.Stats, "uid" | "gid">;

export type TreeStep = { path: string } & (
  | ({ op: "create" } & Creation)
  | ({ op: "delete" } & Removal)
  | ({ op: "replace" } & Removal & Creation)
  | { op: "make-folder"; mode: number }
  /** `mode` here includes the setgid and sticky bits. */
  | { op: "remove-folder"; mode: number; modifiedAt: number; owner?: Owner; attributes?: Attributes }
  | { op: "mode"; kind: "file" | "folder"; from: number; to: number }
  /** Changes nothing. Undo restores the folder's modification time, if the folder holds the same names again. */
  | { op: "note-time"; modifiedAt: number; names: string }
);

export function namesDigest(folder: string): string {
  return sha256(fs.readdirSync(folder).sort().join("/"));
}

/** The tag in the name of a step's temporary copy. It is predictable, so that undo can find a copy that a crash left. */
export function copyTag(runId: string, file: string): string {
  return `${runId}-${sha256(path.basename(file)).slice(0, 8)}`;
}

/** Leaves the setgid and sticky bits as they are. */
export function changeMode(file: string, kind: Entry["kind"], from: number, to: number): void {
  const stats = fs.lstatSync(file);
  const entry = entryOf(file, stats);
  if (entry.kind !== kind || entry.mode !== from) throw new StepFault("source_changed");
  fs.chmodSync(file, (stats.mode & 0o7000) | to);
}

function makeFolder(folder: string, mode: number): void {
  fs.mkdirSync(folder, { mode });
  // The umask may have taken bits away.
  const made = fs.lstatSync(folder).mode;
  if ((made & 0o777) !== mode) fs.chmodSync(folder, (made & 0o7000) | mode);
}

async function remove(file: string, { before, kept }: Removal, runId: string): Promise<fs.Stats> {
  const stats = fs.lstatSync(file);
  if (before.kind === "link") {
    if (entryOf(file, stats).target !== before.target) throw new StepFault("source_changed");
    fs.unlinkSync(file);
    return stats;
  }
  if (!isUnchanged(stats, before.stamp)) throw new StepFault("source_changed");
  await moveAside(file, kept, runId);
  // The file was saved between the check and the move. Rolling back restores it.
  if (!looksUnedited(fs.lstatSync(kept), before.stamp)) throw new StepFault("source_changed");
  return stats;
}

async function create(file: string, { after, content }: Creation, runId: string): Promise<void> {
  if (after.target !== undefined) fs.symlinkSync(after.target, file);
  else await linkExclusively(content, file, () => copyTag(runId, file));
}

/** A file that is written in place keeps its owner and group, so its replacement gets them where the system allows. */
export function keepOwner(file: string, { uid, gid }: Owner): void {
  const stats = fs.lstatSync(file);
  if (stats.uid === uid && stats.gid === gid) return;
  try {
    fs.lchownSync(file, process.getuid?.() === 0 ? uid : stats.uid, gid);
  } catch (error) {
    if (errnoOf(error) !== "EPERM" && errnoOf(error) !== "EINVAL") throw error;
  }
}

export async function doTreeStep(step: TreeStep, folders: PinnedFolders, runId: string): Promise<void> {
  const file = folders.pin(step.path);
  if (step.op === "create") await create(file, step, runId);
  else if (step.op === "delete") await remove(file, step, runId);
  else if (step.op === "make-folder") makeFolder(file, step.mode);
  else if (step.op === "remove-folder") fs.rmdirSync(file);
  else if (step.op === "mode") changeMode(file, step.kind, step.from, step.to);
  else if (step.op === "replace") {
    if (step.before.kind === "file" && step.after.kind === "file") inheritAttributes(file, step.content);
    const old = await remove(file, step, runId);
    await create(file, step, runId);
    keepOwner(file, old);
  }
}
