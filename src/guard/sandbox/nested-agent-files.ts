import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../core/base/errors.js";
import { isAgentFile } from "./profile/agent-files.js";
import { statIfReachable } from "./profile/path-rules.js";

/** The search runs before and after each command, so it stops at whichever of these comes first. */
const MAX_FOLDERS = 200;
const MAX_ENTRIES = 2000;
const NOT_SEARCHED = /^(?:node_modules|\.git)$|\.refused_/;

export interface AgentEntry {
  file: string;
  /** The outermost agent file or folder that contains this entry. It may be the entry itself. */
  top: string;
  isFolder: boolean;
  changedAt: number;
}

/** The agent files in a folder and its nearest subfolders. Links are not followed, and `skipped` paths are left out. */
export function findAgentFiles(root: string, skipped: ReadonlySet<string>): AgentEntry[] {
  const found: AgentEntry[] = [];
  const queue: { folder: string; top?: string | undefined }[] = [{ folder: root }];
  let entriesLeft = MAX_ENTRIES;
  for (const { folder, top: outer } of queue) {
    if (entriesLeft === 0) break;
    for (const entry of firstEntries(folder, entriesLeft)) {
      entriesLeft--;
      const file = folder + path.sep + entry.name;
      if (NOT_SEARCHED.test(entry.name) || skipped.has(file)) continue;
      const top = outer ?? (isAgentFile(file.slice(root.length), entry.isSymbolicLink()) ? file : undefined);
      if (top !== undefined)
        found.push({ file, top, isFolder: entry.isDirectory(), changedAt: statIfReachable(file)?.ctimeMs ?? 0 });
      if (entry.isDirectory() && queue.length < MAX_FOLDERS) queue.push({ folder: file, top });
    }
  }
  return found;
}

/** An empty agent folder, such as another run's placeholder, is harmless. */
export function isEmptyAgentFolder(file: string): boolean {
  if (!isAgentFile(file, false) || !statIfReachable(file)?.isDirectory()) return false;
  try {
    return fs.readdirSync(file).length === 0;
  } catch {
    return false;
  }
}

function firstEntries(folder: string, limit: number): fs.Dirent[] {
  const entries: fs.Dirent[] = [];
  let listing: fs.Dir | undefined;
  try {
    listing = fs.opendirSync(folder);
    for (let entry = listing.readSync(); entry && entries.length < limit; entry = listing.readSync()) entries.push(entry);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ENAMETOOLONG"].includes(errnoOf(error) ?? "")) throw error;
  } finally {
    listing?.closeSync();
  }
  return entries;
}
