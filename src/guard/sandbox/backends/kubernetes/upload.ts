// Brings a pod's mirror up to date with this machine.

import fs from "node:fs";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { errnoOf } from "../../../../core/base/errors.js";
import { shellQuote } from "../../../../core/base/inert-text.js";
import { PinnedFolders } from "../../../../core/base/pinned-folders.js";
import { type FileServer, inBatches } from "./file-server.js";
import { changedHere, type Entry, type Ledger, listPod, noted } from "./listings.js";
import { isWritable, MIRROR, type Storage } from "./storage.js";

const BLOCK_BYTES = 512;
const READ_BYTES = 1024 * 1024;
/** The errors for a file that is unreadable, or that was removed or replaced by a link after it was listed. */
const UNREADABLE = ["EACCES", "EPERM", "ENOENT", "ENOTDIR", "ELOOP", "EINVAL"];

/** Sends what changed, and notes it in the ledger. */
export async function upload(
  server: FileServer,
  storage: Storage,
  entries: ReadonlyMap<string, Entry>,
  ledger: Ledger,
): Promise<void> {
  const isFirst = ledger.size === 0;
  const changed = changedHere(entries, ledger);
  const present = changed.filter((file) => entries.has(file));
  const isMounted = (file: string): boolean => storage.skeleton.has(MIRROR + file);
  if (!isFirst) {
    const movable = changed.filter((file) => !isMounted(file));
    const isFolder = (file: string): boolean => entries.get(file)?.kind === "folder";
    await forEachBatch(
      server,
      movable.filter((file) => !isFolder(file)),
      (names) => `rm -rf ${names}`,
    );
    await forEachBatch(
      server,
      movable.filter(isFolder),
      (names) => `for name in ${names}; do [ -d "$name" ] && [ ! -L "$name" ] || rm -f "$name"; done`,
    );
    // A mounted file is overwritten in place, since the mount would keep showing the old file if it were replaced.
    await forEachBatch(server, present.filter(isMounted), (names) => `chmod u+w ${names}`);
  }

  const sent = new Map<string, fs.Stats | undefined>();
  const unpack = "frames | { tar xpof - --overwrite; code=$?; cat >/dev/null; exit $code; }";
  const { exitCode, complaint } = await server.request(unpack, { input: archive(present, entries, sent) });
  if (exitCode !== 0) throw new Error(complaint || `tar exited with code ${exitCode}`);

  const needsStamps = isFirst || changed.some((file) => isWritable(storage.regions, file));
  const inPod = needsStamps ? (await listPod(server, storage.regions)).entries : undefined;
  // Record what a new pod holds, so that mount points that exist only there aren't mistaken for a command's changes.
  if (isFirst) for (const [file, entry] of inPod ?? []) ledger.set(file, { pod: noted(entry) });
  for (const file of changed) {
    const here = entries.get(file);
    const found = inPod?.get(file);
    const pod = sent.has(file) || isMounted(file) ? noted(found) : undefined;
    const stats = sent.get(file);
    // Another command may have written the file since it was uploaded.
    const isTouched = stats && found && (found.size !== stats.size || found.modifiedAt !== wholeSeconds(stats.mtime).getTime());
    if (pod && isTouched) pod.stamp = "?";
    if (here || pod) ledger.set(file, { here, pod });
    else ledger.delete(file);
  }
}

async function forEachBatch(server: FileServer, files: readonly string[], script: (names: string) => string): Promise<void> {
  for (const batch of inBatches(files)) {
    const { exitCode, complaint } = await server.request(script(batch.map((file) => shellQuote(MIRROR + file)).join(" ")));
    if (exitCode !== 0) throw new Error(complaint || `a command in the pod exited with code ${exitCode}`);
  }
}

/** Yields a tar archive. Adds each archived path to `sent`, with its stats if it is a file. */
function* archive(
  files: readonly string[],
  entries: ReadonlyMap<string, Entry>,
  sent: Map<string, fs.Stats | undefined>,
): Generator<Buffer> {
  // Pin the folders, since another command's write-back may replace one with a link during the upload.
  const folders = new PinnedFolders();
  try {
    for (const file of files) {
      const { kind, mode } = entries.get(file) as Entry;
      folders.release();
      if (kind === "folder") {
        yield header(file, { type: "Directory", mode: mode | 0o700 });
        sent.set(file, undefined);
      } else if (kind === "link") {
        const linkpath = unlessUnreadable(() => fs.readlinkSync(folders.pin(file)));
        if (linkpath === undefined) continue;
        yield header(file, { type: "SymbolicLink", mode, linkpath });
        sent.set(file, undefined);
      } else yield* archiveFile(file, folders, sent);
    }
    yield Buffer.alloc(2 * BLOCK_BYTES);
  } finally {
    folders.close();
  }
}

function* archiveFile(file: string, folders: PinnedFolders, sent: Map<string, fs.Stats | undefined>): Generator<Buffer> {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const descriptor = unlessUnreadable(() => fs.openSync(folders.pin(file), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  if (descriptor === undefined) return;
  try {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) return;
    const { size } = stats;
    yield header(file, { type: "File", mode: (stats.mode & 0o777) | 0o400, size, mtime: wholeSeconds(stats.mtime) });
    // A file that shrinks meanwhile is padded with zeros. Its stamp has then changed, so the next upload sends it again.
    const padded = Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
    for (let offset = 0; offset < padded; offset += READ_BYTES) {
      const chunk = Buffer.alloc(Math.min(READ_BYTES, padded - offset));
      fs.readSync(descriptor, chunk, 0, Math.min(chunk.length, size - offset), offset);
      yield chunk;
    }
    sent.set(file, stats);
  } finally {
    fs.closeSync(descriptor);
  }
}

function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (UNREADABLE.includes(errnoOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** BusyBox's tar can't read fractions of a second, or times before 1970. */
function wholeSeconds(time: Date): Date {
  return new Date(Math.max(0, Math.floor(time.getTime() / 1000) * 1000));
}

interface HeaderFields {
  type: "File" | "Directory" | "SymbolicLink";
  mode: number;
  size?: number;
  mtime?: Date;
  linkpath?: string;
}

function header(file: string, fields: HeaderFields): Buffer {
  const name = MIRROR + file;
  const block = Buffer.alloc(BLOCK_BYTES);
  const needsPax = new Header({ size: 0, mtime: new Date(), uid: 0, gid: 0, ...fields, path: name }).encode(block);
  return needsPax ? Buffer.concat([new Pax({ path: name, linkpath: fields.linkpath }).encode(), block]) : block;
}
