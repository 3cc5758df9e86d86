// Fetches what a command changed in its pod into a private folder. Nothing that the pod sends is trusted.

import fs from "node:fs";
import path from "node:path";
import { extract } from "tar/extract";
import { byteSize } from "../../../../core/base/amounts.js";
import { newId } from "../../../../core/base/ids.js";
import { shellQuote } from "../../../../core/base/inert-text.js";
import { isMangled } from "../../../../core/base/paths.js";
import { type FileServer, inBatches } from "./file-server.js";
import { isSame, type Ledger, listPod, MAX_BYTES, type PodEntry, type PodListing } from "./listings.js";
import { MIRROR, type Storage } from "./storage.js";

const TRIES = 3;
/** The limit on file contents, plus room for the tar headers of as many files as a pod may hold. */
const MAX_ARCHIVE_BYTES = MAX_BYTES + 512 * 1024 * 1024;

/** A downloaded file's path in the private folder, or a link's target. */
export type Content = { file: string } | { linkTarget: string };

export interface PodChanges {
  /** New or changed paths, parents before their children. */
  written: Map<string, PodEntry>;
  /** Removed paths, children before their parents. */
  removed: string[];
}

export interface Fetched {
  listing: PodListing;
  changes: PodChanges;
  contents: Map<string, Content>;
}

/** Retries if files move between the listing and the download. `isShared` tells whether another command is running in the pod. */
export async function fetchChanges(
  server: FileServer,
  { regions }: Storage,
  ledger: Ledger,
  { folder, isShared }: { folder: string; isShared(): boolean },
): Promise<Fetched> {
  for (let tries = 1; ; tries++) {
    const listing = await listPod(server, regions);
    const changes = changedInPod(listing, ledger);
    const mangled = [...changes.written.keys()].find(isMangled);
    if (mangled !== undefined) throw new Error(`the name ${mangled} is not UTF-8`);
    const contents = await download(server, changes, path.join(folder, newId("fetch")));
    const [missing] = [...changes.written].find(([file, { kind }]) => kind !== "folder" && !contents.has(file)) ?? [];
    if (listing.isWhole && missing === undefined) return { listing, changes, contents };
    if (tries < TRIES) continue;
    if (!isShared()) throw new Error(missing === undefined ? "its files could not be listed" : `${missing} could not be read`);
    // The other command is still changing files, so the listing may have missed some. Leave removals to that command's transfer.
    return { listing, changes: { ...changes, removed: [] }, contents };
  }
}

function changedInPod({ entries }: PodListing, ledger: Ledger): PodChanges {
  const written = [...entries].filter(([file, entry]) => !isSame(entry, ledger.get(file)?.pod));
  const removed = [...ledger].filter(([file, { pod }]) => pod !== undefined && pod.kind !== entries.get(file)?.kind);
  return {
    written: new Map(written.sort(([a], [b]) => a.length - b.length)),
    removed: removed.map(([file]) => file).sort((a, b) => b.length - a.length),
  };
}

/** Downloads each written file and link. One that has vanished since the listing is left out of the result. */
async function download(server: FileServer, { written }: PodChanges, folder: string): Promise<Map<string, Content>> {
  const wanted = [...written].filter(([, { kind }]) => kind !== "folder");
  const listedBytes = wanted.reduce((sum, [, { size }]) => sum + size, 0);
  if (listedBytes > MAX_BYTES) throw tooMuch();
  const contents = new Map<string, Content>();
  const archive = path.join(folder, "changes.tar");
  let receivedBytes = 0;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const batch of inBatches(wanted.map(([file]) => file))) {
    const descriptor = fs.openSync(archive, "w");
    let hasEntries = false;
    const onOutput = (chunk: Buffer): void => {
      hasEntries ||= chunk.some((byte) => byte !== 0);
      receivedBytes += chunk.length;
      if (receivedBytes > MAX_ARCHIVE_BYTES) throw tooMuch();
      fs.writeFileSync(descriptor, chunk);
    };
    const names = batch.map((file) => shellQuote(MIRROR + file)).join(" ");
    await server.request(`tar cf - --no-recursion ${names} 2>/dev/null`, { onOutput }).finally(() => fs.closeSync(descriptor));
    if (hasEntries) unpack(archive, new Set(batch), contents);
  }
  return contents;
}

function tooMuch(): Error {
  return new Error(`its changes are larger than ${byteSize(MAX_BYTES)}`);
}

/** Files are unpacked under numbered names, and links are only recorded, so no name from the pod is used as a path here. */
function unpack(archive: string, wanted: ReadonlySet<string>, contents: Map<string, Content>): void {
  const cwd = path.dirname(archive);
  extract({
    file: archive,
    cwd,
    sync: true,
    preserveOwner: false,
    filter(name, entry): boolean {
      const file = name.slice(MIRROR.length);
      if (!("type" in entry) || !wanted.has(file) || contents.has(file)) return false;
      const linkTarget = entry.linkpath ?? "";
      const original = contents.get(linkTarget.slice(MIRROR.length));
      if (entry.type === "Link" && original) contents.set(file, original);
      if (entry.type === "SymbolicLink") contents.set(file, { linkTarget });
      if (entry.type !== "File") return false;
      entry.path = `${contents.size}`;
      entry.mode = 0o600;
      contents.set(file, { file: path.join(cwd, entry.path) });
      return true;
    },
    onwarn(code, message): void {
      if (code === "TAR_ENTRY_ERROR") throw new Error(message);
    },
  });
}
