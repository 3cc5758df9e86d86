// This machine's record of each warm pod: a folder in its scope's, named after the pod.

import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../../../core/base/atomic-write.js";
import { statOf } from "../../../../core/base/paths.js";
import { readTextIfPresent } from "../../../../core/base/read-file.js";
import type { ClusterChoice } from "../../profile/profile.js";
import { countLiveSlots, freshSlot, type Slot } from "../../profile/slots.js";
import type { PodAddress } from "./channel.js";

/** The version of the record, and of the ledger beside it, is in this name. */
const PODS = "pods-v1";
const RECORD = "pod.json";
const MAX_RECORD_BYTES = 1024 * 1024;

export interface PodRecord {
  /** A digest of its cluster and spec. A command takes the pod whose key is its own. */
  key: string;
  /** A new pod replaces the scope's idle ones with the same purpose. */
  purpose: string;
  /** The drafts' folders that it shows. It is of no use once one has gone. */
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
 * A command marks a pod as busy and then looks whether it is retired. Whoever deletes one retires it and then looks whether it
 * is busy. So at least one of them sees the other.
 */

/** The slot's folder is the command's own, for files on their way back. */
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

/** Each command makes and removes a folder there. */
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
