import fs from "node:fs";
import path from "node:path";
import type { AnyStep } from "../changes/change-set.js";
import type { Entry } from "../changes/entry.js";
import { entryOf, modifiedTimeOf } from "../changes/entry.js";
import { readAttributes } from "../changes/extended-attributes.js";
import { namesDigest } from "../changes/tree-step.js";
import type { Difference } from "./draft.js";
import { parentOf } from "./draft.js";

const OWNER_ALL = 0o700;

const isFolder = (entry: Entry | null): entry is Entry => entry?.kind === "folder";
const isFileOrLink = (entry: Entry | null): entry is Entry => entry !== null && entry.kind !== "folder";

/** Notes all that an undo needs to make the folder again. */
function folderRemoval(folder: string, permissions: number): AnyStep {
  const { mode, uid, gid } = fs.lstatSync(folder);
  return {
    op: "remove-folder",
    path: folder,
    mode: (mode & 0o7000) | permissions,
    modifiedAt: modifiedTimeOf(folder),
    owner: { uid, gid },
    attributes: readAttributes(folder),
  };
}

/** Keeps only the end of the file's name: enough for a person to find it, and short enough to put the index in front. */
function keptPath(keptDir: string, index: number, file: string): string {
  const nameEnd = [...path.basename(file)].slice(-50).join("");
  return path.join(keptDir, `${index}-${nameEnd}`);
}

/** Orders a draft's differences so that nothing is in a step's way. `keptDir` gets the files that they replace or delete. */
export function stepsFor(differences: readonly Difference[], keptDir: string): AnyStep[] {
  const opening: AnyStep[] = [];
  const deleting: AnyStep[] = [];
  const making: AnyStep[] = [];
  const moving: AnyStep[] = [];
  const emptying: AnyStep[] = [];
  const writing: AnyStep[] = [];
  /** For each folder that will exist, its mode during the apply and after it. */
  const modes = new Map<string, { during: number; finally: number }>();
  const byPath = new Map(differences.map((difference) => [difference.path, difference]));

  const opened = new Map<string, number>();
  /** Records a real folder's time, and makes it writable for its owner. Returns the mode that it has during the apply. */
  function open(folder: string): number | undefined {
    if (opened.has(folder) || (byPath.has(folder) && !isFolder(byPath.get(folder)?.before ?? null))) return opened.get(folder);
    const stats = fs.lstatSync(folder || path.sep);
    const mode = stats.mode & 0o777;
    const during = stats.uid === process.getuid?.() ? mode | OWNER_ALL : mode;
    opening.push({
      op: "note-time",
      path: folder,
      modifiedAt: modifiedTimeOf(folder || path.sep),
      names: namesDigest(folder || path.sep),
    });
    if (during !== mode) opening.push({ op: "mode", path: folder, kind: "folder", from: mode, to: during });
    const after = byPath.has(folder) ? (byPath.get(folder)?.after ?? null) : entryOf(folder, stats);
    if (isFolder(after)) modes.set(folder, { during, finally: after.mode });
    opened.set(folder, during);
    return during;
  }

  const touched = differences.flatMap(({ path: file, movedFrom }) => (movedFrom ? [file, movedFrom.path] : [file]));
  const keepsFolder = (file: string): boolean =>
    isFolder(byPath.get(file)?.before ?? null) && isFolder(byPath.get(file)?.after ?? null);
  const touchedFolders = new Set(touched.map((file) => (keepsFolder(file) ? file : parentOf(file))));
  for (const folder of [...touchedFolders].sort()) open(folder);

  for (const [index, { path: file, before, after, content, movedFrom }] of differences.entries()) {
    const kept = (): string => keptPath(keptDir, index, file);
    if (movedFrom?.before && after) {
      const { stamp, mode } = movedFrom.before;
      moving.push({ op: "move", source: movedFrom.path, target: file, stamp, item: index });
      if (mode !== after.mode) writing.push({ op: "mode", path: file, kind: "file", from: mode, to: after.mode });
    } else if (isFileOrLink(before) && isFileOrLink(after)) {
      const isModeOnly = before.kind === "file" && before.hash !== undefined && before.hash === after.hash;
      if (isModeOnly) writing.push({ op: "mode", path: file, kind: "file", from: before.mode, to: after.mode });
      else writing.push({ op: "replace", path: file, before, kept: kept(), after, content });
    } else if (!keepsFolder(file)) {
      if (isFileOrLink(before)) deleting.push({ op: "delete", path: file, before, kept: kept() });
      if (isFolder(before)) emptying.push(folderRemoval(file, opened.get(file) ?? before.mode));
      if (isFileOrLink(after)) writing.push({ op: "create", path: file, after, content });
      if (isFolder(after)) {
        making.push({ op: "make-folder", path: file, mode: after.mode | OWNER_ALL });
        modes.set(file, { during: after.mode | OWNER_ALL, finally: after.mode });
      }
    }
  }

  const closing = [...modes]
    .filter(([, mode]) => mode.during !== mode.finally)
    .sort(([a], [b]) => b.length - a.length)
    .map(([folder, mode]): AnyStep => ({ op: "mode", path: folder, kind: "folder", from: mode.during, to: mode.finally }));
  return [opening, deleting, making, moving, emptying.reverse(), writing, closing].flat();
}
