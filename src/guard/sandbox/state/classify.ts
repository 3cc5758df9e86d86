import fs from "node:fs";
import path from "node:path";
import { statOf } from "../../../core/base/paths.js";
import { isProgram, type Objection, objectionToName, type StateArea } from "./filter.js";

/** The limit for a home, and separately for a layer. */
export const MAX_STATE_BYTES = 256 * 1024 ** 2;
export const MAX_STATE_ENTRIES = 5000;
const MAX_DEPTH = 16;
const HEADER_BYTES = 20;

export interface DataFile {
  stats: fs.Stats;
  header: Buffer;
}

/** A folder's entries, by their paths below it. */
export interface ClassifiedEntries {
  /** Outer ones first. */
  folders: string[];
  files: Map<string, DataFile>;
  refused: Map<string, Objection>;
}

/** The parts of an area that belong to the sandbox's mounts. */
export interface MountPaths {
  /** The mount points: entries that another mount covers. */
  points: ReadonlyMap<string, "file" | "folder">;
  /** The mount points' parent folders, and folders that are mounted from the area itself. Outer ones first. */
  folders: ReadonlySet<string>;
}

/**
 * Separates data files from everything else, following no link. Over the limit, files in `known` have priority, then smaller
 * files.
 */
export function classifyEntries(
  root: string,
  stateArea: StateArea,
  mountPaths: MountPaths,
  known: Pick<ReadonlySet<string>, "has">,
): ClassifiedEntries {
  const found: ClassifiedEntries = { folders: [], files: new Map(), refused: new Map() };
  const visit = (name: string, inherited: Objection | undefined): void => {
    const entry = path.join(root, name);
    const stats = statOf(entry, "link");
    if (stats === undefined || mountPaths.points.has(name)) return;
    const isFolder = stats.isDirectory();
    const needed = isFolder ? 0o700 : 0o600;
    if ((isFolder || stats.isFile()) && (stats.mode & needed) !== needed) fs.chmodSync(entry, stats.mode | needed);
    const objection = inherited ?? objectionToName(name, isFolder, stateArea);
    const refuse = (why: Objection): void => void found.refused.set(name, name.startsWith(".cache/") ? "cache" : why);
    if (mountPaths.folders.has(name)) {
      if (isFolder) enter(name, objection);
    } else if (objection !== undefined) refuse(objection);
    else if (isFolder && (name.split("/").length > MAX_DEPTH || found.folders.length >= MAX_STATE_ENTRIES))
      refuse("over the limit");
    else if (isFolder) {
      found.folders.push(name);
      enter(name, undefined);
    } else if (stats.isFile()) {
      const header = headerOf(entry);
      if (isProgram(header, stats.mode)) refuse("code");
      else found.files.set(name, { stats, header });
    } else refuse(stats.isSocket() ? "cache" : "a link or special file");
  };
  const enter = (folder: string, inherited: Objection | undefined): void => {
    for (const name of fs.readdirSync(path.join(root, folder))) visit(path.posix.join(folder, name), inherited);
  };
  fs.chmodSync(root, 0o700);
  enter("", undefined);
  holdToLimit(found, known);
  return found;
}

function holdToLimit({ files, refused }: ClassifiedEntries, known: Pick<ReadonlySet<string>, "has">): void {
  const isCache = (name: string): boolean => name.startsWith(".cache/");
  const rank = (name: string): number => Number(isCache(name)) * 2 + Number(!known.has(name));
  const ordered = [...files].sort(([a, one], [b, other]) => rank(a) - rank(b) || one.stats.size - other.stats.size);
  let bytes = 0;
  let count = 0;
  for (const [name, { stats }] of ordered) {
    if (bytes + stats.size <= MAX_STATE_BYTES && count < MAX_STATE_ENTRIES) {
      bytes += stats.size;
      count += 1;
      continue;
    }
    files.delete(name);
    refused.set(name, isCache(name) ? "cache" : "over the limit");
  }
}

function headerOf(file: string): Buffer {
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    const header = Buffer.alloc(HEADER_BYTES);
    return header.subarray(0, fs.readSync(descriptor, header));
  } finally {
    fs.closeSync(descriptor);
  }
}
