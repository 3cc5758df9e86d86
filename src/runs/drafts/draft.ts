// A draft on disk: for each folder a layer of files, and an index of how that layer differs from the real folder.

import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { invalid } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { isInside } from "../../core/base/paths.js";
import { removeTree } from "../../core/base/remove-tree.js";
import { checkVersioned, ownFormat } from "../../core/base/versioned-json.js";
import type { Context } from "../../core/context/context.js";
import type { PathRule } from "../../guard/sandbox/profile/path-rules.js";
import type { DraftLayer } from "../../guard/sandbox/profile/profile.js";
import { type Entry, entryAt, sizeOf } from "../changes/entry.js";
import { CHUNK_BYTES } from "../changes/pacing.js";
import { draftFolder } from "../records/run-folders.js";

const VERSION = 1;
const FORMAT = { version: VERSION, schema: ownFormat<StoredDraft>(VERSION) };
const INDEX = "draft.json";

/** One path for which the layer has its own version. */
export interface PathRecord {
  /** The real file at the time when the draft first got its own version. */
  before: Entry | null;
  /** What the draft has. */
  after: Entry | null;
  /** `before` and `after` have the same content. */
  same?: true;
  /** The real file changed while a command was running, so the draft's version may lack that change. */
  raced?: true;
}

export interface Layer extends DraftLayer {
  /** For a typed skill's input that is a file or does not exist yet: the only paths below `folder` that the layer holds. */
  only?: string[];
  /** Keyed by the path below `folder`: "" for the folder itself, and otherwise a path that starts with a separator. */
  records: Map<string, PathRecord>;
  /** Folders whose real content the overlay hides, or may hide. */
  covering: string[];
}

export interface Draft {
  dir: string;
  /** An outer folder comes before any inside it. */
  layers: Layer[];
  /** The start time, by the file system's clock, of a command whose changes are not in the index yet. */
  unreadSince?: number | undefined;
}

interface StoredDraft {
  layers: StoredLayer[];
  unreadSince?: number;
}

interface StoredLayer extends Omit<Layer, "records" | "files" | "workDir"> {
  name: string;
  records: [string, PathRecord][];
}

export interface Difference extends PathRecord {
  /** The real path. */
  path: string;
  /** The draft's file. */
  content: string;
  /** For a new file with the same content as a deleted one: that deletion, which is then not listed separately. */
  movedFrom?: Difference;
  /** The folder's new path, if this is part of a folder that moves with its hooks and settings. Set on both sides of the move. */
  wholeMove?: string;
  /** In such a move, the matching path on the other side. */
  twin?: string;
}

export type ByPath = ReadonlyMap<string, Difference>;

function layerPaths(dir: string, name: string): Pick<Layer, "files" | "workDir"> {
  return { files: path.join(dir, name, "files"), workDir: path.join(dir, name, "work") };
}

/** A run whose folder is gone has an empty draft. */
export function loadDraft(context: Context, runId: string): Draft {
  const dir = draftFolder(context, runId);
  const file = path.join(dir, INDEX);
  if (!fs.existsSync(file)) return { dir, layers: [] };
  // Not `readVersioned`, because an index has no size limit.
  const reading = checkVersioned(JSON.parse(fs.readFileSync(file, "utf8")), file, FORMAT);
  if ("newer" in reading) throw reading.newer;
  if ("issue" in reading) {
    throw invalid(
      "newer_format",
      `${file} is damaged, or from a newer skillmoat.`,
      "Upgrade skillmoat. The file was left as it is.",
    );
  }
  const stored = reading.value;
  const layers = stored.layers.map(({ name, records, ...rest }) => ({
    ...rest,
    ...layerPaths(dir, name),
    records: new Map(records),
  }));
  return { dir, layers, unreadSince: stored.unreadSince };
}

export function saveDraft({ dir, layers, unreadSince }: Draft): void {
  const stored = layers.map(
    ({ files, workDir: _workDir, records, ...rest }): StoredLayer => ({
      ...rest,
      name: path.basename(path.dirname(files)),
      records: [...records],
    }),
  );
  writeAtomically(path.join(dir, INDEX), JSON.stringify({ version: VERSION, layers: stored, unreadSince }), { durable: false });
}

export function addLayer(draft: Draft, about: Pick<Layer, "folder" | "method" | "isGitDir" | "only">): Layer {
  const layer: Layer = { ...about, ...layerPaths(draft.dir, newId("layer")), records: new Map(), covering: [] };
  fs.mkdirSync(layer.workDir, { recursive: true, mode: 0o700 });
  fs.mkdirSync(layer.files);
  const before = entryAt(layer.folder);
  const mode = (before?.mode ?? 0) | 0o500;
  fs.chmodSync(layer.files, mode);
  layer.records.set("", { before, after: entryAt(layer.files), same: true });
  draft.layers = [...draft.layers, layer].sort((a, b) => a.folder.length - b.folder.length);
  return layer;
}

export function removeLayer(draft: Draft, layer: Layer): void {
  draft.layers = draft.layers.filter((other) => other !== layer);
  saveDraft(draft);
  removeTree(path.dirname(layer.files));
}

/** Large files are removed first, off the main thread, since freeing their space is slow. */
export async function removeDraft({ dir, layers }: Draft): Promise<void> {
  for (const { files, records } of layers) {
    const large = [...records].filter(([, { after }]) => sizeOf(after) > CHUNK_BYTES);
    // A file in a read-only folder can't be unlinked here, and is left to `removeTree`.
    await Promise.allSettled(large.map(([below]) => fs.promises.unlink(files + below)));
  }
  removeTree(dir);
}

/**
 * Records that a command is about to change the layers. The time is taken from a file, since file times use a coarser clock than
 * `Date.now`.
 */
export function markUnread(draft: Draft): void {
  const clock = path.join(draft.dir, "clock");
  fs.mkdirSync(draft.dir, { recursive: true, mode: 0o700 });
  fs.writeFileSync(clock, "now");
  draft.unreadSince = fs.statSync(clock).ctimeMs;
  saveDraft(draft);
}

/** The bytes that the draft's files take. */
export function draftBytes({ layers }: Draft): number {
  let bytes = 0;
  for (const { records } of layers) for (const { after } of records.values()) bytes += sizeOf(after);
  return bytes;
}

/** The folder that holds a path, in the form of `Layer.records`. */
export function parentOf(below: string): string {
  return below.slice(0, below.lastIndexOf(path.sep));
}

/** The repositories that were added to the draft because a linked worktree needs them. */
export function gitDirsOf({ layers }: Draft): string[] {
  return layers.filter(({ isGitDir }) => isGitDir).map(({ folder }) => folder);
}

/** What a sandbox needs to know of a layer. */
export function mountedPart({ folder, method, files, workDir, isGitDir }: Layer): DraftLayer {
  return { folder, method, files, workDir, isGitDir };
}

/** The real paths that a layer covers. */
export interface LayerScope {
  /** False for paths that a layer's `only` list leaves out. */
  includes(file: string): boolean;
  /** True for a path that another mount covers: a hidden path, or a folder with a layer of its own. */
  isMasked(file: string): boolean;
}

export function layerScope(layer: Layer, { layers }: Draft, rules: readonly PathRule[]): LayerScope {
  const { only } = layer;
  const hidden = rules.filter((rule) => rule.effect === "hidden").map((rule) => rule.path);
  const masked = new Set([...hidden, ...layers.map(({ folder }) => folder)]);
  return {
    includes: (file) => only === undefined || only.some((input) => isInside(input, file) || isInside(file, input)),
    isMasked: (file) => masked.has(file),
  };
}
