import fs from "node:fs";
import path from "node:path";
import { ifListable, isMangled, namesIn } from "../../core/base/paths.js";
import { statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import type { Entry } from "../changes/entry.js";
import { entryOf } from "../changes/entry.js";

const ENTRIES_BETWEEN_PAUSES = 1000;

export function subfoldersIn(folder: string): string[] {
  const entries = ifListable(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** The entry for a path that can't be read or copied. An apply never removes such a path, and so keeps the folders above it. */
export const OPAQUE: Entry = { kind: "other", mode: 0, stamp: [0, 0, 0, 0], changedAt: 0 };

export function realEntryAt(file: string): Entry | null {
  if (isMangled(file)) return OPAQUE;
  const stats = statIfReachable(file);
  return stats ? entryOf(file, stats) : null;
}

/** Visits what lies below `root + start`, each folder before its content, and follows no link. `visit` says whether to go in. */
export async function walk(root: string, start: string, visit: (below: string) => boolean): Promise<void> {
  const folders = [start];
  let visited = 0;
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    for (const name of namesIn(root + folder) ?? []) {
      const below = folder + path.sep + name;
      if (visit(below)) folders.push(below);
      // A server in this process must stay responsive in a large folder.
      if (++visited % ENTRIES_BETWEEN_PAUSES === 0) await new Promise(setImmediate);
    }
  }
}
