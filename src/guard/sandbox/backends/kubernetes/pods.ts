// This machine's record of each warm pod (one that is kept for reuse): a folder named after the pod, inside its scope's folder.

import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../../../core/base/atomic-write.js";
import { statOf } from "../../../../core/base/paths.js";
import { readTextIfPresent } from "../../../../core/base/read-file.js";
import type { ClusterChoice } from "../../profile/profile.js";
import { countLiveSlots, freshSlot, type Slot } from "../../profile/slots.js";
import type { PodAddress } from "./channel.js";

/** The folder's name carries the format version of the record and of the ledger beside it. */
const PODS = "pods-v1";
const RECORD = "pod.json";
const MAX_RECORD_BYTES = 1024 * 1024;

export interface PodRecord {
  /** A digest of the pod's cluster and spec. A command reuses a pod only if its plan has the same key. */
  key: string;
  /** A new pod replaces the scope's idle ones with the same purpose. */
  purpose: string;
  /** The draft folders that it mounts. The pod is useless once one of them is deleted. */
  drafts: string[];
  image: string;
  cluster: ClusterChoice;
  nodeAddress: string;
  hasNode: boolean;
  createdAt: string;
  /** When a probe last found its network closed. */
  provedAt: string;
}

export interface Pod extends PodAddress {
  folder: string;
  record: PodRecord;
}

export function podFolder(scopeFolder: string, name: string): string {
  return path.join(scopeFolder, PODS, name);
}

export function podFolders(scopeFolder: string): string[] {
  const parent = path.join(scopeFolder, PODS);
  return statOf(parent) ? fs.readdirSync(parent).map((name) => path.join(parent, name)) : [];
}

export function readRecord(folder: string): PodRecord | undefined {
  const text = readTextIfPresent(path.join(folder, RECORD), MAX_RECORD_BYTES);
  return text === undefined ? undefined : (JSON.parse(text) as PodRecord);
}

export function saveRecord(folder: string, record: PodRecord): void {
  writeAtomically(path.join(folder, RECORD), JSON.stringify(record), { durable: false });
}

/*
 * A command marks a pod as busy, then checks whether it is retired. A process that wants to delete an idle pod retires it, then
 * checks whether it is busy. So if they race, at least one sees the other's mark.
 */

/** The slot's folder marks the pod as busy, and holds the files that the command downloads from it. */
export function markBusy(folder: string): Slot {
  const slot = freshSlot(path.join(folder, "runs"));
  fs.mkdirSync(slot.folder);
  return slot;
}

export function commandsIn(folder: string): number {
  return countLiveSlots(path.join(folder, "runs"));
}

export function isBusy(folder: string): boolean {
  return commandsIn(folder) > 0;
}

/** Each command creates and removes a folder in `runs`, which updates its mtime. */
export function lastUseOf(folder: string): number {
  return statOf(path.join(folder, "runs"))?.mtimeMs ?? 0;
}

/** No further command starts in a retired pod. */
export function retire(folder: string): void {
  if (statOf(folder)) fs.writeFileSync(path.join(folder, "retired"), "");
}

export function isRetired(folder: string): boolean {
  return statOf(path.join(folder, "retired")) !== undefined;
}
