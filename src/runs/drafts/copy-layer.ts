// Drafts that are full copies. Before each command, the copy is updated from the real folder, as an overlay would be by itself.

import fs from "node:fs";
import path from "node:path";
import { byteSize } from "../../core/base/amounts.js";
import { errnoOf, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isMangled, mangledNotice, namesIn, statOf } from "../../core/base/paths.js";
import { PinnedFolders } from "../../core/base/pinned-folders.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import type { Entry } from "../changes/entry.js";
import { entryAt, isUntouched, setModifiedTime, sizeOf } from "../changes/entry.js";
import { CHUNK_BYTES, pacer } from "../changes/pacing.js";
import { stampedTime } from "../changes/step.js";
import { type Layer, type LayerScope, type PathRecord, parentOf } from "./draft.js";
import { OPAQUE, realEntryAt, walk } from "./walk.js";

const DEFAULT_MAX_BYTES = 2 * 1024 ** 3;
const DEFAULT_MAX_FILES = 200_000;
export const DRAFT_TOO_LARGE = "draft_too_large";

export function copyLimits({ config }: Context): { bytes: number; files: number } {
  return { bytes: config.drafts?.maxCopyBytes ?? DEFAULT_MAX_BYTES, files: config.drafts?.maxCopyFiles ?? DEFAULT_MAX_FILES };
}

/** Lists the real folder, and throws as soon as it exceeds a limit, before anything has been copied. */
async function readRealFolder(context: Context, layer: Layer, scope: LayerScope): Promise<Map<string, Entry>> {
  const limits = copyLimits(context);
  const real = new Map<string, Entry>();
  let bytes = 0;
  let mangled: string | undefined;
  await walk(layer.folder, "", (below) => {
    const file = layer.folder + below;
    if (!scope.includes(file)) return false;
    if (isMangled(below)) mangled ??= file;
    const entry = scope.isMasked(file) ? OPAQUE : realEntryAt(file);
    if (entry === null) return false;
    const isClosed = entry.kind === "folder" && !isReadable(file, fs.constants.R_OK | fs.constants.X_OK);
    real.set(below, isClosed ? OPAQUE : entry);
    bytes += sizeOf(entry);
    if (bytes <= limits.bytes && real.size <= limits.files) return entry.kind === "folder" && !isClosed;
    const limit =
      bytes > limits.bytes ? `${byteSize(limits.bytes)} (drafts.maxCopyBytes)` : `${limits.files} files (drafts.maxCopyFiles)`;
    throw refusal(
      DRAFT_TOO_LARGE,
      msg`A draft of ${layer.folder} has to be a copy here, and the folder holds more than ${limit}.`,
      "Name a smaller folder, or raise that limit. With bubblewrap 0.11 or later, a draft needs no copy.",
    );
  });
  if (mangled !== undefined) context.interaction.notice(mangledNotice(mangled));
  return real;
}

function isReadable(file: string, access: number): boolean {
  try {
    fs.accessSync(file, access);
    return true;
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return false;
  }
}

/** False if the file can't be read or has just been removed. */
async function copyEntry(from: string, to: string, entry: Entry): Promise<boolean> {
  if (entry.kind === "other" || (entry.kind === "file" && !isReadable(from, fs.constants.R_OK))) return false;
  if (entry.kind === "folder") fs.mkdirSync(to, { recursive: true });
  else if (entry.target !== undefined) fs.symlinkSync(entry.target, to);
  else {
    // Open it without following links, so that a link swapped in since the listing can't lead to a secret.
    const source = fs.openSync(from, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    try {
      if (!fs.fstatSync(source).isFile()) return false;
      const opened = process.platform === "linux" ? `/proc/self/fd/${source}` : from;
      if (sizeOf(entry) > CHUNK_BYTES) await fs.promises.copyFile(opened, to, fs.constants.COPYFILE_FICLONE);
      else fs.copyFileSync(opened, to, fs.constants.COPYFILE_FICLONE);
    } finally {
      fs.closeSync(source);
    }
    fs.chmodSync(to, entry.mode);
  }
  if (entry.kind !== "folder") setModifiedTime(to, stampedTime(entry.stamp));
  return true;
}

/** Brings in what is new or changed in the real folder, wherever the draft has no version of its own. */
export async function refreshCopy(context: Context, layer: Layer, scope: LayerScope): Promise<void> {
  const { records, files } = layer;
  const real = await readRealFolder(context, layer, scope);
  /** The copy's folders that are temporarily writable. At the end, each gets the mode and time of its entry in this map. */
  const opened = new Map<string, Entry>();
  const open = (below: string): boolean => {
    const folder = records.get(below)?.after;
    if (folder?.kind !== "folder") return false;
    if (!opened.has(below)) fs.chmodSync(files + below, 0o700);
    opened.set(below, opened.get(below) ?? folder);
    return true;
  };

  const outdated = [...records].filter(
    ([below, { same, before }]) => below !== "" && same && !isUntouched(real.get(below) ?? null, before),
  );
  for (const [below, record] of outdated.sort(([a], [b]) => b.length - a.length)) {
    const holdsOwnFiles = record.after?.kind === "folder" && (namesIn(files + below) ?? []).length > 0;
    const now = real.get(below) ?? null;
    if (holdsOwnFiles && now?.kind === "folder") {
      open(below);
      opened.set(below, now);
      record.before = now;
    } else if (holdsOwnFiles) records.set(below, { before: null, after: record.after });
    else {
      if (open(parentOf(below))) removeTree(files + below);
      records.delete(below);
      opened.delete(below);
    }
  }

  const missing = [...real].filter(([below]) => !records.has(below));
  const pace = pacer();
  const pinned = new PinnedFolders();
  try {
    for (const [index, [below, before]] of missing.entries()) {
      context.interaction.progress?.(`Copying ${path.basename(layer.folder)}`, index + 1, missing.length);
      await pace();
      context.signal?.throwIfAborted();
      if (!open(parentOf(below))) continue;
      const file = layer.folder + below;
      // An interrupted copy may have left a file here.
      if (before.kind !== "other" && statOf(files + below, "link")) removeTree(files + below);
      const isCopied = await copyEntry(before.kind === "file" ? pinned.pin(file) : file, files + below, before);
      pinned.release();
      records.set(below, { before, after: isCopied ? entryAt(files + below) : null, same: true });
      if (before.kind === "folder") opened.set(below, before);
    }
    // A container engine would make a missing mount point as root.
    for (const [below, entry] of real) {
      const file = layer.folder + below;
      if (entry !== OPAQUE || !scope.isMasked(file) || statOf(files + below, "link") || !open(parentOf(below))) continue;
      if (statIfReachable(file)?.isDirectory()) fs.mkdirSync(files + below);
      else fs.writeFileSync(files + below, "");
    }
  } finally {
    pinned.close();
    for (const [below, { mode, stamp }] of [...opened].sort(([a], [b]) => b.length - a.length)) {
      fs.chmodSync(files + below, mode | 0o500);
      setModifiedTime(files + below, stampedTime(stamp));
      (records.get(below) as PathRecord).after = entryAt(files + below);
    }
  }
}
