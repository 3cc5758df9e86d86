// Keeps a pod's mirror and this machine in step, before and after each command. Commands of one pod take turns at it.

import { messageOf } from "../../../../core/base/errors.js";
import { notAvailable } from "./cluster.js";
import { ConnectionLost, type FileServer } from "./file-server.js";
import { isSame, type Ledger, listHere, listPod, type PodListing, readLedger, saveLedger } from "./listings.js";
import type { Pod } from "./pods.js";
import { MIRROR, type Storage } from "./storage.js";
import type { WriteBack } from "./write-back.js";

export interface Sync {
  pod: Pod;
  server: FileServer;
  storage: Storage;
  withLock<T>(work: () => Promise<T>): Promise<T>;
}

export interface BroughtBack extends WriteBack {
  /** Whether the pod still shows each mount where it belongs, and holds nothing that this machine lacks. */
  isReusable: boolean;
  /** Whether the problem is a lost connection. */
  isCutOff?: boolean;
}

/** Sends the pod what changed on this machine. */
export async function sendChanges({ pod, server, storage, withLock }: Sync): Promise<void> {
  const known = readLedger(pod.folder);
  const listed = listHere(storage.regions);
  const paths = [...listed.keys(), ...known.keys()];
  if (paths.every((file) => isSame(listed.get(file), known.get(file)?.here))) return;
  const { upload } = await import("./upload.js");
  await withLock(async () => {
    const ledger = readLedger(pod.folder);
    const entries = listHere(storage.regions);
    try {
      await upload(server, storage, entries, ledger);
    } catch (error) {
      if (error instanceof ConnectionLost) throw error;
      const fix = "Check that the image has tar, dd, find and stat, and that the node has free disk space.";
      throw notAvailable(`the files could not be copied into the pod (${messageOf(error)})`, fix);
    }
    saveLedger(pod.folder, ledger);
  });
}

/** Makes here what commands changed in the pod. `workFolder` holds the files on their way. */
export async function bringChangesBack({ pod, server, storage, withLock }: Sync, workFolder: string): Promise<BroughtBack> {
  const known = readLedger(pod.folder);
  const { entries } = await listPod(server, storage.regions);
  const paths = [...entries.keys(), ...known.keys()];
  if (paths.every((file) => isSame(entries.get(file), known.get(file)?.pod))) {
    return { notices: [], problem: undefined, isReusable: true };
  }
  const { fetchChanges } = await import("./download.js");
  const { writeBack } = await import("./write-back.js");
  return withLock(async () => {
    const ledger = readLedger(pod.folder);
    const { listing, changes, contents } = await fetchChanges(server, storage, ledger, workFolder);
    const hasItsMounts = !hasMovedMount(storage, listing, ledger);
    const written = writeBack(changes, contents, ledger);
    saveLedger(pod.folder, ledger);
    return { ...written, isReusable: hasItsMounts && written.problem === undefined };
  });
}

/** A folder that is renamed takes the mounts below it along. */
function hasMovedMount({ skeleton }: Storage, { entries }: PodListing, ledger: Ledger): boolean {
  const inodeOf = (stamp: string | undefined): string | undefined => stamp?.split(" ")[0];
  return [...skeleton].some(([name, kind]) => {
    const file = name.slice(MIRROR.length);
    const before = name.startsWith(MIRROR) && kind === "folder" ? ledger.get(file)?.pod : undefined;
    return before !== undefined && inodeOf(before.stamp) !== inodeOf(entries.get(file)?.stamp);
  });
}
