// Moves a skill's data between its store and the slot that one command sees. Hard links let parallel commands share a file.

import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../../core/base/errors.js";
import { statOf } from "../../../core/base/paths.js";
import { removeTree } from "../../../core/base/remove-tree.js";
import { type ClassifiedEntries, classifyEntries, type DataFile, type MountPaths } from "./classify.js";
import type { Objection, StateArea } from "./filter.js";

export interface SlotPair extends StateArea {
  stored: string;
  slot: string;
  mountPaths: MountPaths;
  setAside(file: string, name: string, objection: Objection): void;
}

/** What a slot started with: each file as it was in the store, and as it was in the slot. */
export interface Filled {
  folders: string[];
  files: Map<string, { stored: fs.Stats; given: fs.Stats }>;
}

/** The store is filtered too, since a killed command may have changed a file there through its hard link. */
export function fillSlot(pair: SlotPair): Filled {
  const { stored, slot, mountPaths } = pair;
  fs.mkdirSync(stored, { recursive: true, mode: 0o700 });
  resetSlot(slot, mountPaths);
  const found = classifyEntries(stored, pair, mountPaths, new Set());
  for (const [name, objection] of found.refused) {
    if (objection === "cache") removeTree(path.join(stored, name));
    else pair.setAside(path.join(stored, name), name, objection);
  }
  for (const folder of found.folders) fs.mkdirSync(path.join(slot, folder), { recursive: true });
  const files: Filled["files"] = new Map();
  for (const [name, file] of found.files) {
    const source = path.join(stored, name);
    const target = path.join(slot, name);
    ignoring(["ENOENT"], () => {
      if (needsOwnCopy(name, file)) fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
      else fs.linkSync(source, target);
      files.set(name, { stored: file.stats, given: fs.lstatSync(target) });
    });
  }
  return { folders: found.folders, files };
}

/** Two commands that shared a SQLite file in WAL mode, but not its log, would corrupt it. */
function needsOwnCopy(name: string, { header }: DataFile): boolean {
  const usesLog = header.toString("latin1").startsWith("SQLite format 3") && header[18] === 2;
  return usesLog || /-(wal|shm|journal)$/.test(name);
}

/** Keeps what the command made, changed or removed. Where two commands replaced the same file, the later one wins. */
export function storeSlot(pair: SlotPair, filled: Filled): void {
  const { stored, slot } = pair;
  const found = classifyEntries(slot, pair, pair.mountPaths, filled.files);
  for (const [name, objection] of found.refused) {
    if (objection !== "cache") pair.setAside(path.join(slot, name), name, objection);
  }
  removeMissing(stored, filled, found);
  for (const folder of found.folders) makeFolder(path.join(stored, folder));
  for (const [name, { stats }] of found.files) {
    const given = filled.files.get(name)?.given;
    const isUnchanged = given?.ino === stats.ino && given.mtimeMs === stats.mtimeMs && given.size === stats.size;
    const target = path.join(stored, name);
    if (isUnchanged || statOf(target, "link")?.ino === stats.ino) continue;
    makeFolder(path.dirname(target));
    if (statOf(target, "link")?.isDirectory()) removeTree(target);
    fs.renameSync(path.join(slot, name), target);
  }
}

function removeMissing(stored: string, filled: Filled, found: ClassifiedEntries): void {
  for (const [name, before] of filled.files) {
    const file = path.join(stored, name);
    if (!found.files.has(name) && statOf(file, "link")?.ino === before.stored.ino) fs.rmSync(file, { force: true });
  }
  const remaining = new Set(found.folders);
  for (const folder of filled.folders.filter((name) => !remaining.has(name)).reverse()) {
    ignoring(["ENOENT", "ENOTEMPTY", "ENOTDIR"], () => fs.rmdirSync(path.join(stored, folder)));
  }
}

function makeFolder(folder: string): void {
  const stats = statOf(folder, "link");
  if (stats?.isDirectory()) return;
  if (stats === undefined) makeFolder(path.dirname(folder));
  else fs.rmSync(folder, { force: true });
  fs.mkdirSync(folder, { recursive: true });
}

/** Empties a slot, except for its intact mount points. Removing a mount point would make a container lose that mount. */
export function resetSlot(slot: string, { points, folders }: MountPaths): void {
  fs.mkdirSync(slot, { recursive: true });
  for (const folder of ["", ...folders]) {
    const parent = path.join(slot, folder);
    fs.mkdirSync(parent, { recursive: true });
    fs.chmodSync(parent, 0o700);
    // As bytes, since a name need not be UTF-8.
    for (const bytes of fs.readdirSync(parent, "buffer")) {
      const name = path.posix.join(folder, bytes.toString());
      const kind = folders.has(name) ? "folder" : points.get(name);
      const stats = statOf(path.join(slot, name), "link");
      if (kind !== undefined && (kind === "folder" ? stats?.isDirectory() : stats?.isFile())) continue;
      removeTree(path.join(slot, name));
      fs.rmSync(Buffer.concat([Buffer.from(`${parent}/`), bytes]), { recursive: true, force: true });
    }
  }
  for (const [name, kind] of points) {
    if (kind === "folder") fs.mkdirSync(path.join(slot, name), { recursive: true });
    else if (statOf(path.join(slot, name), "link") === undefined) fs.writeFileSync(path.join(slot, name), "");
  }
}

/** Ignores these errors, for a step that a parallel command of the same skill may already have done. */
export function ignoring(codes: readonly string[], step: () => void): void {
  try {
    step();
  } catch (error) {
    if (!codes.includes(errnoOf(error) ?? "")) throw error;
  }
}
