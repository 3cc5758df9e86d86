// Applies a pod's changes to this machine. No link is followed, and a file that changed here meanwhile is not replaced.

import fs from "node:fs";
import path from "node:path";
import { errnoOf, messageOf } from "../../../../core/base/errors.js";
import { newId } from "../../../../core/base/ids.js";
import { statOf } from "../../../../core/base/paths.js";
import { PinnedFolders } from "../../../../core/base/pinned-folders.js";
import { statIfReachable } from "../../profile/path-rules.js";
import type { Content, PodChanges } from "./download.js";
import { entryOf, isSame, type Ledger, noted, type PodEntry } from "./listings.js";

const MAX_NOTICES = 10;
const MAX_COMPARED_BYTES = 16 * 1024 * 1024;
/** A stamp that matches no file, so that the next command uploads this machine's version again. */
const OUTDATED = { kind: "file", mode: 0, stamp: "outdated" } as const;

export interface WriteBack {
  notices: string[];
  /** Why some changes could not be made here. */
  problem: string | undefined;
}

/**
 * A moved file's only copy may be under its new name. So new paths are written first, and files are replaced and removed only
 * while nothing has failed.
 */
export function writeBack(changes: PodChanges, contents: ReadonlyMap<string, Content>, ledger: Ledger): WriteBack {
  const writer = new Writer(ledger);
  // A removed path must go before a new one with the same name is written. Ignore letter case, as some disks do.
  const taken = new Set([...changes.written.keys()].map((file) => file.toLowerCase()));
  const blocking = new Set(changes.removed.map((file) => file.toLowerCase()).filter((file) => taken.has(file)));
  const isBlocked = (file: string): boolean =>
    file !== "/" && (blocking.has(file.toLowerCase()) || isBlocked(path.dirname(file)));
  const isNew = (file: string): boolean => !isBlocked(file) && statIfReachable(file) === undefined;
  const written = [...changes.written];
  const added = written.filter(([file, { kind }]) => isNew(file) || (kind === "folder" && !isBlocked(file)));
  const addedPaths = new Set(added.map(([file]) => file));
  const others = written.filter(([file]) => !addedPaths.has(file));
  try {
    for (const [file, entry] of added) writer.write(file, entry, contents.get(file));
    for (const file of changes.removed.filter(isBlocked)) writer.remove(file);
    for (const [file, entry] of others) writer.write(file, entry, contents.get(file));
    for (const file of changes.removed.filter((each) => !isBlocked(each))) writer.remove(file);
  } finally {
    writer.close();
  }
  return { notices: writer.notices, problem: writer.problem };
}

/** Keeps the fetched files under their own paths below `folder`, for when some could not be written. */
export function keepFetched(contents: ReadonlyMap<string, Content>, folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const [file, content] of contents) {
    if ("linkTarget" in content) continue;
    fs.mkdirSync(path.dirname(folder + file), { recursive: true });
    if (statOf(folder + file) === undefined) fs.linkSync(content.file, folder + file);
  }
}

/** After the first failure, all further writes and removals are skipped. */
class Writer {
  readonly notices: string[] = [];
  problem: string | undefined;
  readonly #ledger: Ledger;
  readonly #folders = new PinnedFolders();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  remove(file: string): void {
    if (this.problem !== undefined) return;
    const before = this.#ledger.get(file)?.here;
    this.#ledger.delete(file);
    if (before === undefined) return;
    this.#attempt(file, () => {
      try {
        const pinned = this.#folders.pin(file);
        if (before.kind === "folder") {
          fs.rmdirSync(pinned);
          this.#folders.forget(file);
        } else if (isSame(entryOf(statOf(pinned, "link")), before)) fs.unlinkSync(pinned);
      } catch (error) {
        // It has gone already, or holds files that the pod never saw.
        if (!["ENOENT", "ENOTDIR", "ELOOP", "ENOTEMPTY", "EEXIST"].includes(errnoOf(error) ?? "")) throw error;
      }
    });
  }

  write(file: string, entry: PodEntry, content: Content | undefined): void {
    if (this.problem !== undefined) return;
    this.#attempt(file, () => {
      if (entry.kind === "folder") this.#writeFolder(file, entry);
      else if (content !== undefined) this.#writeContent(file, entry, content);
    });
  }

  close(): void {
    this.#folders.close();
  }

  #attempt(file: string, change: () => void): void {
    try {
      change();
    } catch (error) {
      this.problem = `${file}: ${errnoOf(error) ?? messageOf(error)}`;
    }
    this.#folders.release();
  }

  #writeFolder(file: string, entry: PodEntry): void {
    const synced = this.#ledger.get(file);
    const isNew = statIfReachable(file) === undefined;
    const inside = this.#folders.pinMakingFolders(`${file}/.`);
    if (isNew || (synced?.pod !== undefined && synced.pod.mode !== entry.mode)) fs.chmodSync(inside, entry.mode);
    this.#ledger.set(file, { here: entryOf(fs.statSync(inside)), pod: noted(entry) });
  }

  #writeContent(file: string, entry: PodEntry, content: Content): void {
    const synced = this.#ledger.get(file);
    const pinned = this.#folders.pinMakingFolders(file);
    const stats = statOf(pinned, "link");
    const isUntouched = synced?.pod !== undefined && isSame(entryOf(stats), synced.here);
    const keepsMode = stats?.isFile() === true && synced?.pod?.mode === entry.mode;
    const mode = keepsMode ? stats.mode & 0o777 : entry.mode;
    if (stats === undefined) create(pinned, content, mode);
    else if (stats.isFile() && hasContent(pinned, stats, content)) updateInPlace(pinned, stats, mode, entry);
    else if (isUntouched) replace(pinned, stats, content, mode);
    else {
      const ending = `.${newId("conflict")}`;
      create(pinned + ending, content, mode);
      this.#notice(`${file} changed here while the command changed it in the pod. The pod's version is ${file}${ending}.`);
      this.#ledger.set(file, { here: OUTDATED, pod: noted(entry) });
      return;
    }
    this.#ledger.set(file, { here: entryOf(statOf(pinned, "link")), pod: noted(entry) });
  }

  #notice(text: string): void {
    if (this.notices.length < MAX_NOTICES) this.notices.push(text);
    else this.notices[MAX_NOTICES] = "More files changed on both sides. The pod's versions end in .conflict_ and an id.";
  }
}

/** Fails if the path already exists. */
function create(file: string, content: Content, mode: number): void {
  if ("linkTarget" in content) {
    fs.symlinkSync(content.linkTarget, file);
    return;
  }
  const { mtime } = fs.statSync(content.file);
  // Set the mode on the source, which the copy inherits. A chmod of the destination could follow a link that was swapped in.
  fs.chmodSync(content.file, mode | 0o400);
  fs.copyFileSync(content.file, file, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
  fs.lutimesSync(file, mtime, mtime);
}

function replace(file: string, old: fs.Stats, content: Content, mode: number): void {
  const temporary = path.join(path.dirname(file), `.${newId("skillmoat")}`);
  try {
    create(temporary, content, mode);
    if (process.getuid?.() === 0) fs.lchownSync(temporary, old.uid, old.gid);
    fs.renameSync(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

function hasContent(file: string, stats: fs.Stats, content: Content): boolean {
  if ("linkTarget" in content || stats.size > MAX_COMPARED_BYTES || stats.size !== fs.statSync(content.file).size) return false;
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    return fs.readFileSync(descriptor).equals(fs.readFileSync(content.file));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** For a file whose bytes are the same on both sides. */
function updateInPlace(file: string, stats: fs.Stats, mode: number, { modifiedAt }: PodEntry): void {
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    if ((stats.mode & 0o777) !== mode) fs.fchmodSync(descriptor, mode);
    if (Math.abs(stats.mtimeMs - modifiedAt) >= 1000) fs.futimesSync(descriptor, stats.atime, new Date(modifiedAt));
  } finally {
    fs.closeSync(descriptor);
  }
}
