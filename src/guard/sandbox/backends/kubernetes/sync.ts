// Syncs a pod's mirror with this machine, before and after each command. A lock allows one sync per pod at a time.

import path from "node:path";
import { messageOf, refusal, SkillmoatError } from "../../../../core/base/errors.js";
import { newId } from "../../../../core/base/ids.js";
import { mangledNotice } from "../../../../core/base/paths.js";
import { ConnectionLost, type FileServer } from "./file-server.js";
import { changedHere, isSame, type Ledger, listHere, listPod, type PodListing, readLedger, saveLedger } from "./listings.js";
import { commandsIn, type Pod } from "./pods.js";
import { POD_IS_CLOSING } from "./scripts.js";
import { isWritable, MIRROR, type Storage } from "./storage.js";
import type { WriteBack } from "./write-back.js";

export interface Sync {
  pod: Pod;
  server: FileServer;
  storage: Storage;
  /** The command's own folder, for files downloaded from the pod. */
  workFolder: string;
  /** Where files that could not be written back are kept. */
  undeliveredDir: string;
  withLock<T>(work: () => Promise<T>): Promise<T>;
}

export interface BroughtBack extends WriteBack {
  /** Whether the pod still shows each mount where it belongs, and holds nothing that this machine lacks. */
  isReusable: boolean;
  /** Whether the problem is a lost connection. */
  isCutOff?: boolean;
}

const NOTHING: BroughtBack = { notices: [], problem: undefined, isReusable: true };

/** Uploads what changed on this machine, and returns notices. */
export async function sendChanges(sync: Sync): Promise<string[]> {
  const { pod, server, storage } = sync;
  const { entries, mangled } = listHere(storage.regions);
  const notices = mangled === undefined ? [] : [mangledNotice(mangled)];
  const changed = changedHere(entries, readLedger(pod.folder));
  if (changed.length === 0) return notices;
  const { upload } = await import("./upload.js");
  return sync.withLock(async () => {
    const ledger = readLedger(pod.folder);
    try {
      // Download first: another command may have changed the same files in the pod, and the upload would overwrite its work.
      const mayClash = ledger.size > 0 && changed.some((file) => isWritable(storage.regions, file));
      const back = mayClash ? await takeChanges(sync, ledger) : NOTHING;
      if (back.problem !== undefined) throw new Error(back.problem);
      // Report the pod as closing, so that the caller retries in a new one.
      if (!back.isReusable) throw new ConnectionLost(POD_IS_CLOSING);
      await upload(server, storage, listHere(storage.regions).entries, ledger);
      saveLedger(pod.folder, ledger);
      return [...notices, ...back.notices];
    } catch (error) {
      if (error instanceof ConnectionLost || error instanceof SkillmoatError) throw error;
      const fix =
        "Run it again. If it keeps failing, check that the image has tar, dd, find, xargs and stat, and that the node has disk space.";
      throw refusal("pod_copy_failed", `The files could not be copied into the pod (${messageOf(error)}).`, fix);
    }
  });
}

/** Applies to this machine what commands changed in the pod. */
export async function bringChangesBack(sync: Sync): Promise<BroughtBack> {
  const known = readLedger(sync.pod.folder);
  const { entries, isWhole } = await listPod(sync.server, sync.storage.regions);
  const paths = [...entries.keys(), ...known.keys()];
  if (isWhole && paths.every((file) => isSame(entries.get(file), known.get(file)?.pod))) return NOTHING;
  return sync.withLock(() => takeChanges(sync, readLedger(sync.pod.folder)));
}

/** The caller holds the lock. */
async function takeChanges({ pod, server, storage, workFolder, undeliveredDir }: Sync, ledger: Ledger): Promise<BroughtBack> {
  const { fetchChanges } = await import("./download.js");
  const { keepFetched, writeBack } = await import("./write-back.js");
  const options = { folder: workFolder, isShared: () => commandsIn(pod.folder) > 1 };
  const { listing, changes, contents } = await fetchChanges(server, storage, ledger, options);
  const hasItsMounts = !listing.isWhole || !hasMovedMount(storage, listing, ledger);
  const { notices, problem } = writeBack(changes, contents, ledger);
  if (problem === undefined) {
    saveLedger(pod.folder, ledger);
    return { notices, problem, isReusable: hasItsMounts };
  }
  const kept = path.join(undeliveredDir, newId("changes"));
  keepFetched(contents, kept);
  return { notices, problem: `${problem}; every file that it wrote is in ${kept}`, isReusable: false };
}

/** Whether a command replaced an ancestor folder of a mount. Renaming such a folder moves the mount with it. */
function hasMovedMount({ skeleton }: Storage, { entries }: PodListing, ledger: Ledger): boolean {
  const inodeOf = (stamp: string | undefined): string | undefined => stamp?.split(" ")[0];
  return [...skeleton].some(([name, kind]) => {
    const file = name.slice(MIRROR.length);
    const before = name.startsWith(MIRROR) && kind === "folder" ? ledger.get(file)?.pod : undefined;
    return before !== undefined && inodeOf(before.stamp) !== inodeOf(entries.get(file)?.stamp);
  });
}
