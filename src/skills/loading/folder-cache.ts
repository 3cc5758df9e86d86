import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { errnoOf } from "../../core/base/errors.js";
import type { SkillReading } from "../format/parse-skill.js";
import type { Stamp } from "../format/skill.js";

/** What was read from one skill folder, with the stamp that it had at the time. */
export interface CachedFolder extends SkillReading {
  /** The folder's path below the root. */
  at: string;
  files: readonly string[];
  stamp: Stamp;
}

/** The parsed skills of one root, kept between processes. Cache errors are ignored, since they only cost time. */
export interface FolderCache {
  folders: Map<string, CachedFolder>;
  /** Replaces the whole cache with these. */
  replace(current: CachedFolder[]): void;
}

const CACHE_FORMAT = 2;
const MAX_NAMED_BYTES = 120;

function byPath(folders: CachedFolder[]): Map<string, CachedFolder> {
  const entries = new Map<string, CachedFolder>();
  for (const folder of folders) entries.set(folder.at, folder);
  return entries;
}

/** Identifies this build by the ctime of its own file. Caches depend on it, since another build may parse skills differently. */
export function buildStamp(): number {
  return fs.statSync(import.meta.filename).ctimeMs;
}

export function openFolderCache(cacheDir: string, rootDir: string, maxFileBytes: number): FolderCache {
  // The cache file is named after the end of the root's path. If two roots collide, `identity` differs, so it is only a cache
  // miss.
  const name = Buffer.from(rootDir).subarray(-MAX_NAMED_BYTES).toString("base64url");
  const file = path.join(cacheDir, `skills-${name}.json`);
  const identity = [CACHE_FORMAT, rootDir, maxFileBytes, buildStamp()].join();
  const cache: FolderCache = {
    folders: byPath(readCacheFile(file, identity)),
    replace(current) {
      if (current.length === cache.folders.size && current.every((folder) => cache.folders.get(folder.at) === folder)) return;
      cache.folders = byPath(current);
      try {
        writeAtomically(file, JSON.stringify({ identity, folders: current }), { durable: false });
      } catch (error) {
        if (errnoOf(error) === undefined) throw error;
      }
    },
  };
  return cache;
}

function readCacheFile(file: string, identity: string): CachedFolder[] {
  try {
    const saved = JSON.parse(fs.readFileSync(file, "utf8")) as { identity: string; folders: CachedFolder[] };
    return saved.identity === identity ? saved.folders : [];
  } catch {
    return [];
  }
}
