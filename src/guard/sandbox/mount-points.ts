// A link that an earlier command left must not redirect a mount: engines and older bubblewraps would follow it on the machine.

import fs from "node:fs";
import path from "node:path";
import { refusal } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { isInside } from "../../core/base/paths.js";
import { foldersBetween, statIfReachable } from "./profile/path-rules.js";
import type { Mount, SandboxProfile } from "./profile/profile.js";

/**
 * The mounts that are safe to make. A link that blocks a mount point is renamed if it is in the scratch folder. In a draft, a
 * blocked protective mount is dropped unless the command holds a key. Otherwise the command is refused.
 */
export function checkMountPoints({ mounts, scope, state }: SandboxProfile, notices: string[]): Mount[] {
  const writable = mounts.filter(({ access, kind }) => access === "rw" && kind === "folder");
  return mounts.filter((mount) => {
    const outer = writable.findLast(({ target }) => target !== mount.target && isInside(target, mount.target));
    if (outer === undefined) return true;
    const below = mount.target.slice(outer.target.length);
    const root = outer.overlay?.upper ?? outer.source;
    const obstacle = obstacleOn(root, root + below, mount.kind);
    const isDraft = outer.overlay !== undefined || outer.role === "private";
    const isDraftGuard = isDraft && mount.access !== "rw" && mount.source === outer.source + below;
    const isGone = obstacle !== undefined || (mount.access === "ro" && statIfReachable(mount.source) === undefined);
    // The draft no longer has the path that this mount would protect, and whatever replaced it is withheld at apply. But a
    // command with a key was judged by the planned mounts, so it gets exactly those or doesn't run.
    if (isDraftGuard && isGone && !state?.holdsKey) return false;
    if (obstacle === undefined) return true;
    if (scope === undefined || root !== fs.realpathSync.native(scope.scratch)) throw inTheWay(outer, obstacle.slice(root.length));
    const aside = `${obstacle}.${newId("refused")}`;
    fs.renameSync(obstacle, aside);
    notices.push(`${obstacle} stood where the sandbox shows ${mount.target}. It was renamed to ${aside}.`);
    return true;
  });
}

/** The first entry on the way to a mount point that is a link, or of the wrong kind. */
function obstacleOn(root: string, point: string, kind: Mount["kind"]): string | undefined {
  return [...foldersBetween(root, point), point].find((step) => {
    const stats = statIfReachable(step);
    if (stats === undefined) return false;
    return stats.isSymbolicLink() || stats.isDirectory() !== (step !== point || kind === "folder");
  });
}

function inTheWay(outer: Mount, below: string): Error {
  return refusal(
    "mount_point_blocked",
    `${path.posix.join(outer.target, below)} was removed or replaced, and the sandbox must show a folder there.`,
    "Put a real folder in its place. In a draft, apply or discard the draft.",
  );
}
