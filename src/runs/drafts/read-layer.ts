// Finds what a command did to a layer. The layer was written by the confined program, so no link in it is followed.

import fs from "node:fs";
import path from "node:path";
import { errnoOf, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isMangled, namesIn } from "../../core/base/paths.js";
import type { BackendMachine } from "../../guard/sandbox/profile/profile.js";
import type { Entry } from "../changes/entry.js";
import { entryOf, hashFile, isUntouched, sizeOf } from "../changes/entry.js";
import { dropOverlayMarks } from "../changes/extended-attributes.js";
import { pacer } from "../changes/pacing.js";
import { stampedTime } from "../changes/step.js";
import { DRAFT_TOO_LARGE } from "./copy-layer.js";
import { type Layer, type LayerScope, type PathRecord, parentOf } from "./draft.js";
import { OPAQUE, realEntryAt, walk } from "./walk.js";

const MAX_PATHS = 1_000_000;
/** Leaves room for the state folder's own path, below the system's limit of 4,096 bytes. */
const MAX_PATH_BYTES = 3000;
/**
 * The old version is hashed so that an apply can tell an edit from a mere change of times. Larger files are not worth reading.
 */
const MAX_HASHED_BYTES = 64 * 1024 * 1024;

/** Takes away setuid and setgid, and makes sure that the owner can read what is to be reviewed. */
function withSafeMode(file: string, stats: fs.Stats): fs.Stats {
  const needed = stats.isDirectory() ? 0o500 : 0o400;
  const mustRead = stats.isDirectory() || process.getuid?.() !== 0;
  const mode = (stats.mode & 0o777) | (mustRead ? needed : 0);
  if (mode === (stats.mode & 0o7777) || !(stats.isFile() || stats.isDirectory())) return stats;
  fs.chmodSync(file, mode);
  return fs.lstatSync(file);
}

/** Every entry in the layer's `files` folder. Null is an overlay whiteout, which marks a deletion. */
async function listLayer(layer: Layer, scope: LayerScope): Promise<Map<string, Entry | null>> {
  const found = new Map<string, Entry | null>([["", entryOf(layer.files, withSafeMode(layer.files, fs.lstatSync(layer.files)))]]);
  await walk(layer.files, "", (below) => {
    const real = layer.folder + below;
    if (!scope.includes(real) || scope.isMasked(real)) return false;
    if (found.size > MAX_PATHS) {
      throw refusal(DRAFT_TOO_LARGE, msg`The draft of ${layer.folder} holds more than ${MAX_PATHS} files.`, "Discard it.");
    }
    if (isMangled(below) || Buffer.byteLength(below) > MAX_PATH_BYTES) {
      found.set(below, OPAQUE);
      return false;
    }
    const file = layer.files + below;
    let stats = withSafeMode(file, fs.lstatSync(file));
    // An apply hard-links this very file into the real folder, so it must not keep the overlay's attributes.
    const isNewInOverlay =
      layer.method === "overlay" && stats.isFile() && stats.ctimeMs !== layer.records.get(below)?.after?.changedAt;
    if (isNewInOverlay && dropOverlayMarks(file)) stats = fs.lstatSync(file);
    found.set(below, stats.isCharacterDevice() && stats.rdev === 0 ? null : entryOf(file, stats));
    return stats.isDirectory();
  });
  return found;
}

/** Hashes a real file into `before.hash`, unless it has changed since it was stamped or can't be read. */
export async function hashBefore(file: string, before: Entry): Promise<string | undefined> {
  if (before.hash !== undefined || !isUntouched(realEntryAt(file), before)) return before.hash;
  try {
    before.hash = await hashFile(file);
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
  return before.hash;
}

async function compare(layer: Layer, below: string, first: PathRecord, after: Entry | null): Promise<PathRecord> {
  const { before, raced } = first;
  const record: PathRecord = raced ? { before, after, raced } : { before, after };
  if (after?.kind === "file") after.hash = await hashFile(layer.files + below);
  if (before === null || after === null || before.kind !== after.kind || after.kind === "other") return record;
  if (before.kind === "file" && (sizeOf(before) === sizeOf(after) || sizeOf(before) <= MAX_HASHED_BYTES))
    await hashBefore(layer.folder + below, before);
  if (before.mode === after.mode && before.hash === after.hash && before.target === after.target) record.same = true;
  return record;
}

/** Reuses the earlier record if the layer's version is unchanged, so that only new content is read. */
async function updatedRecord(
  layer: Layer,
  below: string,
  after: Entry | null,
  firstRecord: () => PathRecord,
): Promise<PathRecord> {
  const earlier = layer.records.get(below);
  if (earlier && isUntouched(after, earlier.after)) return earlier;
  return compare(layer, below, earlier ?? firstRecord(), after);
}

async function readCopy(layer: Layer, found: Map<string, Entry | null>): Promise<Map<string, PathRecord>> {
  const pace = pacer();
  const records = new Map<string, PathRecord>();
  for (const below of new Set([...found.keys(), ...layer.records.keys()])) {
    await pace();
    const record = await updatedRecord(layer, below, found.get(below) ?? null, () => ({ before: null, after: null }));
    if (record.before !== null || record.after !== null) records.set(below, record);
  }
  return records;
}

/** The folders among `shared` that a command removed and recreated, so that the overlay hides their real content. */
async function replacedFolders(
  layer: Layer,
  shared: readonly string[],
  found: Map<string, Entry | null>,
  machine: BackendMachine,
): Promise<Set<string>> {
  const replaced = new Set<string>();
  // For each folder, one real entry that the layer lacks. If the overlay hides that, it hides them all.
  const samples: string[] = [];
  for (const folder of shared) {
    const name = namesIn(layer.folder + folder)?.find((each) => !found.has(folder + path.sep + each) && !isMangled(each));
    // If no real entry could show through, there is no way to tell, and it makes no difference yet.
    if (name === undefined) replaced.add(folder);
    else samples.push(folder + path.sep + name);
  }
  if (samples.length === 0) return replaced;
  const { showThrough } = await import("../../guard/sandbox/backends/overlays.js");
  const relativePaths = samples.map((below) => below.slice(1));
  const shown = await showThrough(layer, relativePaths, machine);
  const hidden = samples.filter((_, index) => !shown[index]);
  // If the person removed the sample entry meanwhile, its absence proves nothing, so try again.
  if (hidden.some((below) => realEntryAt(layer.folder + below) === null)) return replacedFolders(layer, shared, found, machine);
  for (const below of hidden) replaced.add(parentOf(below));
  return replaced;
}

/**
 * Detects what the person changed while a command was running. A file's own times are not enough, since they don't change when
 * its folder is moved.
 */
function raceDetector(since: number): (below: string, real: Entry | null, isRemoved: boolean) => boolean {
  const changed = new Set<string>();
  const movedIn = new Set<string>();
  // It must be called for each folder before that folder's content.
  return (below, real, isRemoved) => {
    if (real === null) return false;
    const isInMovedFolder = movedIn.has(parentOf(below));
    if (real.kind !== "folder") return isInMovedFolder || real.changedAt > since;
    // A move changes the ctime of both the folder and its new parent. Saving files does too, but that also sets the folder's
    // mtime.
    const mayHaveMoved = real.changedAt > since && below !== "" && changed.has(parentOf(below));
    const wasMovedIn = isInMovedFolder || (mayHaveMoved && (isRemoved || stampedTime(real.stamp) / 1000 <= since));
    if (real.changedAt > since) changed.add(below);
    if (wasMovedIn) movedIn.add(below);
    return wasMovedIn && isRemoved;
  };
}

async function readOverlay(
  layer: Layer,
  found: Map<string, Entry | null>,
  scope: LayerScope,
  since: number,
  machine: BackendMachine,
): Promise<Map<string, PathRecord>> {
  const records = new Map<string, PathRecord>();
  const isRaced = raceDetector(since);
  const pace = pacer();
  const note = async (below: string, before: Entry | null, after: Entry | null, isKnownRace = false): Promise<void> => {
    const raced = isRaced(below, before, after?.kind !== "folder") || isKnownRace;
    const record = await updatedRecord(layer, below, after, () =>
      raced ? { before, after: null, raced } : { before, after: null },
    );
    if (record.before !== null || record.after !== null) records.set(below, record);
    await pace();
  };
  const realFolders = new Set<string>();
  for (const [below, after] of found) {
    const real = below === "" || realFolders.has(parentOf(below)) ? realEntryAt(layer.folder + below) : null;
    if (real?.kind === "folder") realFolders.add(below);
    await note(below, real, after);
  }

  const isKept = (below: string): boolean => found.get(below)?.kind === "folder";
  const shared = [...realFolders].filter((below) => below !== "" && isKept(below));
  const covering = [
    ...(await replacedFolders(layer, shared, found, machine)),
    ...[...realFolders].filter((below) => !isKept(below)),
  ];
  const coveredEarlier = new Set(layer.covering);
  layer.covering = [...covering];
  const hidden = new Map<string, Entry>();
  for (const folder of covering) {
    await walk(layer.folder, folder, (below) => {
      const real = scope.isMasked(layer.folder + below) ? OPAQUE : realEntryAt(layer.folder + below);
      if (found.has(below) || real === null) return false;
      hidden.set(below, real);
      if (real.kind === "folder") layer.covering.push(below);
      return real.kind === "folder";
    });
  }
  // A file that appears in a folder that an earlier command removed is the person's, and no command ever saw it.
  for (const [below, real] of hidden) await note(below, real, null, coveredEarlier.has(parentOf(below)));
  return records;
}

/** Brings the layer's records up to date. `since` is when the command began. */
export async function readLayer(layer: Layer, scope: LayerScope, since: number, machine: BackendMachine): Promise<void> {
  const found = await listLayer(layer, scope);
  layer.records = layer.method === "copy" ? await readCopy(layer, found) : await readOverlay(layer, found, scope, since, machine);
}
