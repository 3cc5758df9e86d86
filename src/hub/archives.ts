import { unzipSync } from "fflate";
import { sha256 } from "../core/base/digest.js";
import { failure } from "../core/base/errors.js";
import { type Bundle, isInstallerRecord } from "../skills/scan/bundle.js";
import { readArchive } from "../supply/bundle/read-archive.js";
import type { Release } from "./records.js";
import type { HubStore } from "./store/hub-store.js";

export type Archived = Pick<Release, "slug" | "version" | "archive">;

/** A version's zip. If the bytes no longer match their hash, they are not what was scanned, so they are not served. */
export async function archiveOf(store: HubStore, { slug, version, archive }: Archived): Promise<Buffer> {
  const bytes = await store.getArchive(archive);
  if (bytes !== undefined && sha256(bytes) === archive) return bytes;
  const message = `The stored archive of ${slug}@${version} is ${bytes ? "damaged" : "missing"}.`;
  throw failure("archive_damaged", message, "Restore the hub's store from a backup.");
}

/** The files as they were published. */
export async function bundleOf(store: HubStore, release: Archived): Promise<Bundle> {
  const { files } = await readArchive(await archiveOf(store, release), release.slug);
  return { files: files.filter(({ path }) => !isInstallerRecord(path)) };
}

/** Extracts one file without unpacking the rest of the archive. */
export async function fileOf(store: HubStore, release: Archived, path: string): Promise<Buffer | undefined> {
  const [bytes] = Object.values(unzipSync(await archiveOf(store, release), { filter: ({ name }) => name === path }));
  return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
