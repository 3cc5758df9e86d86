import { createTwoFilesPatch } from "diff";
import { type Bundle, type BundleFile, fileHashes } from "../../skills/scan/bundle.js";
import { textOf } from "../../skills/scan/scan.js";

export interface FileChanges {
  added: string[];
  removed: string[];
  changed: string[];
}

const MAX_EDITS = 5000;

/** Compares two results of `fileHashes`. */
export function changedFiles(before: Record<string, string>, after: Record<string, string>): FileChanges {
  return {
    added: Object.keys(after).filter((path) => !Object.hasOwn(before, path)),
    removed: Object.keys(before).filter((path) => !Object.hasOwn(after, path)),
    changed: Object.keys(after).filter((path) => Object.hasOwn(before, path) && before[path] !== after[path]),
  };
}

function patchOf(path: string, before: BundleFile | undefined, after: BundleFile | undefined): string {
  const old = before ? textOf(before) : "";
  const now = after ? textOf(after) : "";
  const names = [before ? `a/${path}` : "/dev/null", after ? `b/${path}` : "/dev/null"] as const;
  if (old === undefined || now === undefined || old === now) return `${path}: changed, but not in text that can be shown\n`;
  const patch = createTwoFilesPatch(...names, old, now, undefined, undefined, { context: 3, maxEditLength: MAX_EDITS });
  return patch?.replace(/^=+\n/, "") ?? `${path}: rewritten, with more than ${MAX_EDITS} changed lines\n`;
}

/** What differs between two versions, with a unified diff of the text. */
export function compareBundles(before: Bundle, after: Bundle): FileChanges & { diff: string } {
  const changes = changedFiles(fileHashes(before), fileHashes(after));
  const byPath = ({ files }: Bundle): Map<string, BundleFile> => new Map(files.map((file) => [file.path, file]));
  const old = byPath(before);
  const now = byPath(after);
  const paths = [...changes.changed, ...changes.added, ...changes.removed];
  return { ...changes, diff: paths.map((path) => patchOf(path, old.get(path), now.get(path))).join("") };
}
