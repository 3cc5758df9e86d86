import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { writeAtomically } from "../base/atomic-write.js";
import { errnoOf } from "../base/errors.js";
import { statOf } from "../base/paths.js";
import type { SkillReading } from "./parse-skill.js";

/** What was read from one skill folder, with the state that it and its files were in. */
export interface CachedFolder {
  /** The folder's path below the root. */
  at: string;
  files: string[];
  /** Three numbers for the folder, then three for each file. */
  stamp: number[];
  reading: SkillReading;
}

const CACHE_FORMAT = 1;
/** Longer than a tick of the file system's clock; the second is for those that keep whole seconds. */
const SETTLE_MS = 30;
const COARSE_SETTLE_MS = 2100;
/** Writing takes longer than loading, so a live process leaves it until after it has answered. */
const SAVE_DELAY_MS = 5000;

/**
 * The state of a folder and of the files that were read from it. Change times can't be set by a program, so an edit that
 * restores size and modification time still shows. Undefined where a file is a link, whose target could change unseen.
 */
export function stampOf(folder: string, files: readonly string[]): number[] | undefined {
  const stamp: number[] = [];
  for (let index = -1; index < files.length; index++) {
    const stats = statOf(index < 0 ? folder : folder + path.sep + files[index], "link");
    if (stats?.isSymbolicLink()) return undefined;
    stamp.push(stats?.ctimeMs ?? 0, stats?.mtimeMs ?? 0, (stats?.ino ?? 0) + (stats?.size ?? 0));
  }
  return stamp;
}

/** A file changed within the current tick could change again and keep its stamp, so it must not be cached yet. */
export function hasSettled(stamp: number[], listedAt: number, stampedAt: number): boolean {
  return stamp.every((time, index) => {
    const tick = time % 1000 === 0 ? COARSE_SETTLE_MS : SETTLE_MS;
    return index % 3 !== 0 || time < listedAt - tick || time > stampedAt + COARSE_SETTLE_MS;
  });
}

export function isUnchanged(folder: string, cached: CachedFolder): boolean {
  const stamp = stampOf(folder, cached.files);
  return stamp?.every((value, index) => value === cached.stamp[index]) ?? false;
}

/** The readings of one root's skill folders, kept between processes. A cache that can't be read or written only costs time. */
export interface FolderCache {
  folders: Map<string, CachedFolder>;
  /** Keeps exactly these from now on. */
  replace(current: CachedFolder[]): void;
  /** Writes what is not yet saved. */
  close(): void;
}

export function openFolderCache(cacheDir: string, rootDir: string, maxFileBytes: number): FolderCache {
  const file = path.join(cacheDir, `skills-${shortHash(rootDir)}.json`);
  // The code's own change time stands for its version: another build may read the same files differently.
  const identity = [CACHE_FORMAT, rootDir, maxFileBytes, fs.statSync(fileURLToPath(import.meta.url)).ctimeMs].join();
  const byPlace = (folders: CachedFolder[]): Map<string, CachedFolder> => new Map(folders.map((folder) => [folder.at, folder]));
  let saving: NodeJS.Timeout | undefined;
  let isFirstLoad = true;
  const cache: FolderCache = {
    folders: byPlace(readCacheFile(file, identity)),
    replace(current) {
      const savesNow = isFirstLoad;
      isFirstLoad = false;
      if (current.length === cache.folders.size && current.every((folder) => cache.folders.get(folder.at) === folder)) return;
      cache.folders = byPlace(current);
      saving ??= setTimeout(cache.close, SAVE_DELAY_MS).unref();
      if (savesNow) cache.close();
    },
    close() {
      if (saving === undefined) return;
      clearTimeout(saving);
      saving = undefined;
      try {
        writeAtomically(file, asAscii(JSON.stringify({ identity, folders: [...cache.folders.values()] })), { durable: false });
      } catch (error) {
        if (errnoOf(error) === undefined) throw error;
      }
    },
  };
  return cache;
}

function readCacheFile(file: string, identity: string): CachedFolder[] {
  try {
    const saved = JSON.parse(fs.readFileSync(file, "latin1")) as { identity: string; folders: CachedFolder[] };
    const isSound = ({ files, stamp, reading }: CachedFolder): boolean =>
      stamp.length === files.length * 3 + 3 &&
      Array.isArray(reading.diagnostics) &&
      Array.isArray(reading.definition ? reading.definition.gates.bins : []);
    return saved.identity === identity && saved.folders.every(isSound) ? saved.folders : [];
  } catch {
    return [];
  }
}

/** One wide character would make the whole file decode and parse at half the speed. */
function asAscii(json: string): string {
  return json.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** FNV-1a. It only spreads roots over files, and loading node:crypto would cost more than reading one. */
function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16);
}
