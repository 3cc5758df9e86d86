import fs from "node:fs";
import path from "node:path";
import { errnoOf, refusal, toSkillmoatError } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { msg } from "../../core/base/message.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { ownValue } from "../../core/base/records.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context, UnfinishedChange } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { type Bundle, contentHash } from "../../skills/scan/bundle.js";
import { readFolder } from "../bundle/read-folder.js";
import { copyFolder, writeFolder } from "../bundle/write-folder.js";
import { LOCKFILE_NAME, type LockEntry, readLockfile, writeLockEntry } from "./lockfile.js";
import { alignPeerLock, readPeerLock, readPeerOrigin } from "./peer-records.js";

/** The lockfile entry that goes with a change. `workDir` holds the lockfile and `skills/`. */
export interface LockChange {
  workDir: string;
  key: string;
  entry: LockEntry | null;
}

export interface SkillChange {
  name: string;
  /** The skill's folder, which need not exist. If it is a link, the link itself is replaced. */
  folder: string;
  /** What the folder becomes: a copy of `base` with `bundle` written over it. With neither, it is removed. */
  base?: string | undefined;
  bundle?: Bundle | undefined;
  /** The content hash that the folder must still have, or null if it must not exist. */
  expectHash: string | null;
  /** Such as `update` or `workshop:ID`. */
  reason: string;
  lock?: LockChange | undefined;
}

export interface PastChange {
  id: string;
  name: string;
  folder: string;
  reason: string;
  /** The folder as it was before, or undefined if there was none. */
  keptFolder: string | undefined;
  /** The change to the lockfile that would undo it. */
  lockBefore: LockChange | undefined;
  lockAfter: LockChange | undefined;
  at: number;
}

interface Row {
  id: string;
  name: string;
  folder: string;
  reason: string;
  state: "drafting" | "swapping" | "done";
  record: string;
  at: number;
}

interface Recorded {
  removes: boolean;
  lock?: LockChange | undefined;
  lockBefore?: LockChange | undefined;
}

const KEPT_VERSIONS = 10;

const exists = (file: string): boolean => statOf(file, "link") !== undefined;
const keptFolderOf = (context: Context, id: string): string => path.join(context.locations.stateDir, "previous", id);

/** The work folder is beside the skill, so that a rename can swap them. Its leading dot keeps loaders out of it. */
function workFolders({ id, folder }: Row): { work: string; staged: string; old: string } {
  const work = path.join(path.dirname(folder), `.skillmoat-${id}`);
  return { work, staged: path.join(work, "new"), old: path.join(work, "old") };
}

/** A folder's path with links resolved in all but its own name. */
export function withRealParent(folder: string): string {
  return path.join(realPathOf(path.dirname(folder)), path.basename(folder));
}

export function hashOfFolder(folder: string): string | null {
  if (!exists(folder)) return null;
  return contentHash(
    statOf(folder)?.isDirectory() ? readFolder(folder) : { files: [], unread: [{ path: ".", reason: "not a folder" }] },
  );
}

function keep(old: string, kept: string): void {
  fs.mkdirSync(path.dirname(kept), { recursive: true, mode: 0o700 });
  removeTree(kept);
  try {
    fs.renameSync(old, kept);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    copyFolder(old, kept);
    // Rename it before removing it, so that after a kill a half-removed folder is never taken for the old version.
    fs.renameSync(old, `${old}-copied`);
  }
}

/** Finishes a change whose swap began, and abandons any other. Every step can be repeated after a kill. */
function settle(context: Context, row: Row): void {
  const { store } = context;
  const { work, staged, old } = workFolders(row);
  const { removes, lock } = JSON.parse(row.record) as Recorded;
  if (row.state === "swapping" && exists(old) && exists(staged) && !exists(row.folder)) fs.renameSync(staged, row.folder);
  const happened = row.state === "swapping" && (removes ? !exists(row.folder) : !exists(staged));
  if (exists(old)) keep(old, keptFolderOf(context, row.id));
  if (happened && lock !== undefined) {
    writeLockEntry(path.join(lock.workDir, LOCKFILE_NAME), lock.key, lock.entry);
    alignPeerLock(lock.workDir, lock.key, row.folder);
  }
  if (!happened) store.run("UPDATE skill_changes SET state = 'drafting' WHERE id = ?", row.id);
  removeTree(work);
  store.run(happened ? "UPDATE skill_changes SET state = 'done' WHERE id = ?" : "DELETE FROM skill_changes WHERE id = ?", row.id);
  for (const { id } of store.all<Row>(
    "SELECT id FROM skill_changes WHERE folder = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?",
    row.folder,
    KEPT_VERSIONS,
  )) {
    removeTree(keptFolderOf(context, id));
    store.run("DELETE FROM skill_changes WHERE id = ?", id);
  }
}

function locked<T>(context: Context, folder: string, lock: LockChange | undefined, work: () => T): Promise<T> {
  const paths = [folder];
  if (lock) paths.push(realPathOf(path.join(lock.workDir, LOCKFILE_NAME)));
  return withPathLocks(context.store, paths, work);
}

/**
 * Completes or abandons every change that a killed process left behind, and waits for any that is still running. A change that
 * can't be settled is returned instead of thrown, so that it blocks no other skill.
 */
export async function recoverChanges(context: Context): Promise<UnfinishedChange[]> {
  if (!fs.existsSync(context.locations.databaseFile)) return [];
  const unfinished: UnfinishedChange[] = [];
  for (const { id, folder, record } of context.store.all<Row>("SELECT * FROM skill_changes WHERE state != 'done'")) {
    try {
      await locked(context, folder, (JSON.parse(record) as Recorded).lock, () => {
        const row = context.store.get<Row>("SELECT * FROM skill_changes WHERE id = ? AND state != 'done'", id);
        if (row !== undefined) settle(context, row);
      });
    } catch (error) {
      unfinished.push({ folder, error: toSkillmoatError(error) });
    }
  }
  return unfinished;
}

function lockAsItIs(lock: LockChange, folder: string): LockChange {
  // Read clawhub's lockfile as well as ours, so that a broken one stops the change before it starts.
  readPeerLock(lock.workDir);
  const entry = ownValue(readLockfile(path.join(lock.workDir, LOCKFILE_NAME)), lock.key);
  // If another tool has since installed a different version, our lock entry doesn't describe the folder that is kept.
  const version = readPeerOrigin(folder)?.installedVersion;
  return { ...lock, entry: entry && (version === undefined || version === entry.version) ? entry : null };
}

/**
 * The one way that a skill's folder is created, replaced or removed. The caller has scanned the content.
 * The new version is written in full beside the old, and two renames swap them. The old one is kept for `rollback`.
 */
export async function changeSkill(context: Context, change: SkillChange): Promise<void> {
  const { name, base, bundle, reason, lock } = change;
  const folder = withRealParent(change.folder);
  const earlier = (await recoverChanges(context)).find((unfinished) => unfinished.folder === folder);
  if (earlier !== undefined) throw earlier.error;
  const { store } = context;
  await locked(context, folder, lock, () => {
    const recorded: Recorded = {
      removes: base === undefined && bundle === undefined,
      lock,
      lockBefore: lock && lockAsItIs(lock, folder),
    };
    const row: Row = {
      id: newId("change"),
      name,
      folder,
      reason,
      state: "drafting",
      record: JSON.stringify(recorded),
      at: Date.now(),
    };
    const { work, staged, old } = workFolders(row);
    store.run(
      "INSERT INTO skill_changes VALUES (?, ?, ?, ?, ?, ?, ?)",
      row.id,
      name,
      folder,
      reason,
      row.state,
      row.record,
      row.at,
    );
    try {
      fs.mkdirSync(work, { recursive: true });
      if (base !== undefined) copyFolder(base, staged);
      if (bundle !== undefined) writeFolder(staged, bundle);
      if (hashOfFolder(folder) !== change.expectHash) {
        throw refusal(
          "skill_changed",
          msg`${folder} changed while it was being reviewed.`,
          "Nothing was written. Look at it, then run the command again.",
        );
      }
      row.state = "swapping";
      store.durably(() => store.run("UPDATE skill_changes SET state = 'swapping' WHERE id = ?", row.id));
      if (exists(folder)) fs.renameSync(folder, old);
      if (!recorded.removes) fs.renameSync(staged, folder);
    } finally {
      settle(context, row);
    }
  });
}

/** Finished changes, newest first: those with this name, folder (see `withRealParent`) or reason. */
export function pastChanges(context: Context, by: "name" | "folder" | "reason", value: string): PastChange[] {
  const rows = context.store.all<Row>(
    `SELECT * FROM skill_changes WHERE ${by} = ? AND state = 'done' ORDER BY rowid DESC`,
    value,
  );
  return rows.map(({ id, name, folder, reason, record, at }) => {
    const kept = keptFolderOf(context, id);
    const { lock, lockBefore } = JSON.parse(record) as Recorded;
    return { id, name, folder, reason, keptFolder: exists(kept) ? kept : undefined, lockBefore, lockAfter: lock, at };
  });
}
