// An overlay copies a file the first time a command touches it, and that copy would hide the person's later edits to the real
// file.

import fs from "node:fs";
import { namesIn } from "../../core/base/paths.js";
import { entryAt, isUntouched } from "../changes/entry.js";
import { isOpaque } from "../changes/extended-attributes.js";
import type { Layer } from "./draft.js";
import { parentOf } from "./draft.js";
import { realEntryAt } from "./walk.js";

function removeEntry(file: string, isFolder: boolean): void {
  const holder = parentOf(file);
  const { mode } = fs.lstatSync(holder);
  fs.chmodSync(holder, mode | 0o700);
  if (isFolder) fs.rmdirSync(file);
  else fs.unlinkSync(file);
  fs.chmodSync(holder, mode);
}

/** Drops copies that the draft never changed but the person since has, so that the real version shows through again. */
export function refreshOverlay({ folder, files, records, covering }: Layer): void {
  const mayCover = new Set(covering);
  // In a folder that the draft removed and recreated, the real file can't show through, so dropping the copy would delete it.
  const isCovered = (below: string): boolean =>
    below !== "" && ((mayCover.has(below) && isOpaque(files + below) !== false) || isCovered(parentOf(below)));
  const unchanged = [...records].filter(([below, { same }]) => below !== "" && same);
  for (const [below, record] of unchanged.sort(([a], [b]) => b.length - a.length)) {
    const now = realEntryAt(folder + below);
    if (isUntouched(now, record.before) || isCovered(below)) continue;
    const names = record.after?.kind === "folder" ? namesIn(files + below) : undefined;
    if (!names?.length) {
      if (entryAt(files + below) !== null) removeEntry(files + below, names !== undefined);
      records.delete(below);
    } else if (now?.kind === "folder") {
      fs.chmodSync(files + below, now.mode | 0o500);
      records.set(below, { before: now, after: entryAt(files + below), same: true });
    } else records.set(below, { before: null, after: record.after });
  }
}
