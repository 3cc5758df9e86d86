// A Unix socket in a bind-mounted folder, even a read-only one, lets the sandbox connect to the machine's process that listens on
// it. A socket seen through an overlay does not.

import fs from "node:fs";
import path from "node:path";
import { isInside } from "../../../core/base/paths.js";
import { mountAt } from "../profile/layout.js";
import { SYSTEM_FOLDERS } from "../profile/machine-programs.js";
import { statIfReachable } from "../profile/path-rules.js";
import type { Mount, SandboxProfile } from "../profile/profile.js";

/** Why a sandbox is not allowed to create Unix sockets. */
export type SocketBan = { cause: "network" } | { cause: "writable" | "read-only"; folder: string };

/** `isOverlaid` tells which read-only folders are shown through an overlay. */
export function socketBan(
  { network, mounts }: Pick<SandboxProfile, "network" | "mounts">,
  isOverlaid: (mount: Mount) => boolean,
): SocketBan | undefined {
  // Abstract sockets, such as those of X11 and D-Bus, belong to the network namespace, which this sandbox shares.
  if (network === "all") return { cause: "network" };
  const bound = mounts.filter((mount) => mount.role === undefined && mount.access !== "hidden" && !mount.overlay);
  const writable = bound.find(({ access, kind }) => access === "rw" && kind === "folder");
  if (writable) return { cause: "writable", folder: writable.source };
  const open = bound.find((mount) => (mount.kind === "folder" ? !isOverlaid(mount) : statIfReachable(mount.source)?.isSocket()));
  return open && { cause: "read-only", folder: open.source };
}

/** Mounts that cover the sockets on which the machine is listening now, within the mounts that `isBound` picks. */
export function socketCovers(mounts: readonly Mount[], isBound: (mount: Mount) => boolean = () => true): Mount[] {
  if (!fs.existsSync("/proc/net/unix")) return [];
  const named = new Set(fs.readFileSync("/proc/net/unix", "utf8").match(/(?<= )\/.*$/gm));
  const sockets = [...named].filter((file) => statIfReachable(file)?.isSocket()).map((file) => fs.realpathSync.native(file));
  const bound = mounts.filter((mount) => mount.access !== "hidden" && isBound(mount));
  return sockets.sort().flatMap((source) =>
    bound.flatMap((mount): Mount[] => {
      if (mount.source === source || !isInside(mount.source, source)) return [];
      const target = path.posix.join(mount.target, source.slice(mount.source.length));
      return mountAt(mounts, target) === mount ? [{ source, target, access: "hidden", kind: "file" }] : [];
    }),
  );
}

/** `socketCovers` for bubblewrap, which also bind-mounts the system's folders. */
export function bubblewrapCovers(mounts: readonly Mount[], isOverlaid: (mount: Mount) => boolean): Mount[] {
  const system = SYSTEM_FOLDERS.map((source): Mount => ({ source, target: source, access: "ro", kind: "folder" }));
  return socketCovers([...system, ...mounts], (mount) => !mount.overlay && !isOverlaid(mount));
}
