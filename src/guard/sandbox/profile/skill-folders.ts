import fs from "node:fs";
import path from "node:path";
import { sha256 } from "../../../core/base/digest.js";
import { isInside } from "../../../core/base/paths.js";
import { isSameStamp, type Stamp } from "../../../skills/format/skill.js";
import { stampOf } from "../../../skills/loading/folder-stamp.js";
import { layOut, mountAt, type Share } from "./layout.js";
import { type PathRule, statIfReachable } from "./path-rules.js";
import type { Mount } from "./profile.js";

export const SKILLS_TARGET = "/skills";
export const READ_ONLY_WORKSPACE = "/agent";

/** A skill's second path in a session's sandbox, below /skills. Skills that share a parent folder still share one there. */
export function folderInSandbox(realFolder: string): string {
  return `${groupTarget(path.dirname(realFolder))}/${path.basename(realFolder)}`;
}

function groupTarget(parent: string): string {
  return `${SKILLS_TARGET}/${sha256(parent).slice(0, 8)}`;
}

/** The sandbox's own folders, which no skill's folder may cover. */
export function ownFolders(homeDir: string, workdir: string): string[] {
  return [homeDir, workdir, SKILLS_TARGET, READ_ONLY_WORKSPACE, "/tmp", "/var/tmp", "/usr", "/etc"];
}

/** Whether a mount at the folder's real path would hide none of `others`. */
export function fitsAtRealPath(folder: string, others: readonly string[]): boolean {
  return !others.some((other) => isInside(folder, other));
}

export interface SkillSurroundings {
  /** The sandbox's other mounts. */
  mounts: readonly Mount[];
  rules: readonly PathRule[];
  own: readonly string[];
}

/** Cached, since a running session passes the same folders with each command, and may have thousands. */
const groupings = new WeakMap<readonly string[], Map<string, Set<string>>>();
const listings = new WeakMap<ReadonlySet<string>, { stamp: Stamp | undefined; others: fs.Dirent[] }>();

/** The names of these folders, grouped by parent folder. */
function groupsOf(folders: readonly string[]): Map<string, Set<string>> {
  const known = groupings.get(folders);
  if (known !== undefined) return known;
  const groups = new Map<string, Set<string>>();
  for (const folder of folders) {
    const parent = path.dirname(folder);
    groups.set(parent, (groups.get(parent) ?? new Set<string>()).add(path.basename(folder)));
  }
  groupings.set(folders, groups);
  return groups;
}

/** Shows these skill folders read-only, at their real paths and below /skills, and nothing that lies beside them. */
export function skillMounts(realFolders: readonly string[], around: SkillSurroundings): Mount[] {
  // If the draft is of a real /skills folder, the skills get no second path there.
  const hasSecondPath = mountAt(around.mounts, SKILLS_TARGET) === undefined;
  return [...groupsOf(realFolders)].flatMap(([parent, names]) =>
    partsOf(parent, names, around).flatMap(({ folder, covers }) => {
      const share: Share = { source: folder, target: folder, access: "ro", role: "tools" };
      const real = layOut([share], around.rules, covers).mounts;
      const second = groupTarget(parent) + folder.slice(parent.length);
      const needsMount = needsRealMount(folder, around);
      const aliases = real.map((mount) => {
        const alias: Mount = { ...mount, target: second + mount.target.slice(folder.length) };
        if (needsMount) alias.aliasOf = mount.target;
        return alias;
      });
      const atRealPath = needsMount ? real : [];
      return hasSecondPath ? [...atRealPath, ...aliases] : atRealPath;
    }),
  );
}

/** Each mount slows the start. So if it takes fewer mounts, the skills' parent folder is mounted and its other entries hidden. */
function partsOf(parent: string, names: ReadonlySet<string>, around: SkillSurroundings): { folder: string; covers: Mount[] }[] {
  const taken = [...around.own, ...around.mounts.map(({ target }) => target).filter((target) => target !== parent)];
  const others = names.size > 1 && fitsAtRealPath(parent, taken) ? entriesToCover(parent, names) : undefined;
  if (others === undefined || others.length + 1 >= names.size) {
    return [...names].map((name) => ({ folder: path.join(parent, name), covers: [] }));
  }
  const covers = others.map((entry): Mount => {
    const source = path.join(parent, entry.name);
    return { source, target: source, access: "hidden", kind: entry.isDirectory() ? "folder" : "file" };
  });
  return [{ folder: parent, covers }];
}

/** A link needs no cover: inside, it leads only to what the sandbox shows anyway. */
function entriesToCover(parent: string, shown: ReadonlySet<string>): fs.Dirent[] {
  const stamp = stampOf(parent, [], Date.now());
  const known = listings.get(shown);
  if (known !== undefined && isSameStamp(known.stamp, stamp)) return known.others;
  const others = fs
    .readdirSync(parent, { withFileTypes: true })
    .filter((entry) => !shown.has(entry.name) && !entry.isSymbolicLink());
  listings.set(shown, { stamp, others });
  return others;
}

/** False if another mount already shows the folder at its real path, or no mount point can be made there. */
function needsRealMount(folder: string, { mounts, own }: SkillSurroundings): boolean {
  if (!fitsAtRealPath(folder, own)) return false;
  const outer = mountAt(mounts, folder);
  if (outer === undefined) return true;
  if (outer.target === folder) return false;
  // A mount point may be created only in a hidden or a scratch folder.
  if (outer.access === "hidden" || (outer.role === "private" && outer.access === "rw")) return true;
  const behind = outer.source + folder.slice(outer.target.length);
  return behind !== folder && statIfReachable(behind)?.isDirectory() === true;
}
