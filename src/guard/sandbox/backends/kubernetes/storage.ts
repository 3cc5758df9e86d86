// Turns a profile's mounts into a pod's. The pod keeps one mirror of this machine's folders, and each mount shows a part of it.
// So mounts that overlap on this machine also overlap in the pod, and the kernel enforces the read-only ones.

import path from "node:path";
import { sha256 } from "../../../../core/base/digest.js";
import { isInside } from "../../../../core/base/paths.js";
import { inMountOrder, mountAt } from "../../profile/layout.js";
import type { Mount, SandboxProfile } from "../../profile/profile.js";

/** In the pod's storage, this machine's /a/b is mirror/a/b. */
export const MIRROR = "mirror";

export interface PodMount {
  /** Relative to the pod's storage. */
  subPath: string;
  mountPath: string;
  readOnly: boolean;
  kind: Mount["kind"];
}

/** The part of a folder or file on this machine that one mount shows. */
export interface Region {
  root: string;
  isWritable: boolean;
  /** The paths below `root` that other mounts cover. */
  covered: string[];
}

export interface Storage {
  mounts: PodMount[];
  /** Each mount's source and mount point in the storage, with the folders around them. None is ever removed. */
  skeleton: Map<string, Mount["kind"]>;
  regions: Region[];
}

export function planStorage(profile: SandboxProfile): Storage {
  const ordered = inMountOrder(profile.mounts);
  const shown = ordered.filter((mount) => mountAt(ordered, mount.target) === mount);
  const mirrored = shown.map(podMountOf);
  const own = ownFolders(profile, shown);
  const mounts = [...own, ...anchors(own, mirrored), ...mirrored].sort((a, b) => a.mountPath.length - b.mountPath.length);
  return { mounts, skeleton: skeletonOf(mounts), regions: regionsOf(shown) };
}

function podMountOf({ source, target, access, kind }: Mount): PodMount {
  const subPath = access === "hidden" ? coverFor(target) : MIRROR + source;
  return { subPath, mountPath: target, readOnly: access !== "rw", kind };
}

/** The empty storage that hides `target`. Each cover gets its own, since mount points may be created inside it. */
function coverFor(target: string): string {
  return `covers/${sha256(target).slice(0, 16)}`;
}

/** The pod's own writable folders, which are never copied to or from this machine. */
function ownFolders({ home }: SandboxProfile, shown: readonly Mount[]): PodMount[] {
  const temporary = ["/tmp", "/var/tmp"].filter((folder) => mountAt(shown, folder) === undefined);
  const isHomeOwn = home?.isPrivate === true && mountAt(shown, home.path) === undefined;
  const folders = isHomeOwn ? [...temporary, home.path] : temporary;
  return folders.map((mountPath, index) => ({ subPath: `own/${index}`, mountPath, readOnly: false, kind: "folder" }));
}

/**
 * For a mount deep inside one of the pod's own folders, makes the first folder on the way to it a read-only mount. Otherwise a
 * command could rename that folder and put a fake in its place.
 */
function anchors(own: readonly PodMount[], mirrored: readonly PodMount[]): PodMount[] {
  const mounts = [...own, ...mirrored].sort((a, b) => a.mountPath.length - b.mountPath.length);
  const ways = new Set<string>();
  for (const mount of mounts) {
    const outer = outerOf(mounts, mount);
    if (outer === undefined || !own.includes(outer)) continue;
    const [first = "", ...rest] = path.posix.relative(outer.mountPath, mount.mountPath).split("/");
    if (rest.length > 0) ways.add(path.posix.join(outer.mountPath, first));
  }
  return [...ways].map((mountPath) => ({ subPath: coverFor(mountPath), mountPath, readOnly: true, kind: "folder" }));
}

function outerOf(mounts: readonly PodMount[], inner: PodMount): PodMount | undefined {
  return mounts.findLast((mount) => mount !== inner && isInside(mount.mountPath, inner.mountPath));
}

function skeletonOf(mounts: readonly PodMount[]): Map<string, Mount["kind"]> {
  const skeleton = new Map<string, Mount["kind"]>();
  const add = (file: string, kind: Mount["kind"]): void => {
    skeleton.set(file, kind);
    for (let folder = path.posix.dirname(file); folder !== "."; folder = path.posix.dirname(folder))
      skeleton.set(folder, "folder");
  };
  for (const mount of mounts) {
    add(mount.subPath, mount.kind);
    const outer = outerOf(mounts, mount);
    if (outer) add(outer.subPath + mount.mountPath.slice(outer.mountPath.length), mount.kind);
  }
  return skeleton;
}

function regionsOf(shown: readonly Mount[]): Region[] {
  const regions = new Map<string, Region>();
  for (const mount of shown) {
    if (mount.access === "hidden") continue;
    const inner = shown.filter((other) => other !== mount && isInside(mount.target, other.target));
    const covered = inner.map(({ target }) => mount.source + target.slice(mount.target.length));
    const region = { root: mount.source, isWritable: mount.access === "rw", covered };
    regions.set(JSON.stringify(region), region);
  }
  return [...regions.values()];
}

/** Whether a command could have changed this file through one of its mounts. Nothing else is taken back from a pod. */
export function isWritable(regions: readonly Region[], file: string): boolean {
  return regions.some(
    (region) => region.isWritable && isInside(region.root, file) && !region.covered.some((folder) => isInside(folder, file)),
  );
}
