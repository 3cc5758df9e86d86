// A skill's layer is a private folder at the skill's path. Each shipped entry is a read-only mount in it, so it can't be
// written, removed or renamed.

import fs from "node:fs";
import path from "node:path";
import { isInside } from "../../../core/base/paths.js";
import { inMountOrder, mountAt } from "../profile/layout.js";
import type { Mount } from "../profile/profile.js";

/** Each mount slows the start. A folder whose entries would exceed this budget is mounted whole, and so stays read-only. */
const MOUNT_BUDGET = 48;
const MAX_TOP_ENTRIES = 128;
const FOR_STATE = /^\.?(data|state|logs?|cache|out(puts?)?|te?mp|config|memory|results?|reports?|scripts?)$/i;

export interface SkillLayerPlan {
  /** The subfolders in which a command can create files, outer ones first. */
  opened: string[];
  shipped: Map<string, Mount["kind"]>;
}

/** Undefined if even the skill's top folder must stay read-only. */
export function planSkillLayer(skillFolder: string): SkillLayerPlan | undefined {
  const top = entriesOf(skillFolder, "");
  if (top === undefined || top.size > MAX_TOP_ENTRIES) return undefined;
  const plan: SkillLayerPlan = { opened: [], shipped: new Map(top) };
  const waiting = foldersAmong(top);
  // The list grows while it is walked, which makes the walk breadth first.
  for (const folder of waiting) {
    const entries = entriesOf(skillFolder, folder);
    if (entries === undefined || plan.opened.length + plan.shipped.size + entries.size > MOUNT_BUDGET) continue;
    plan.opened.push(folder);
    plan.shipped.delete(folder);
    for (const [name, kind] of entries) plan.shipped.set(name, kind);
    waiting.push(...foldersAmong(entries));
  }
  return plan;
}

/** Undefined if the folder must stay read-only: it holds a link, which a mount can't protect, or a name that is not UTF-8. */
function entriesOf(skillFolder: string, folder: string): Map<string, Mount["kind"]> | undefined {
  const entries = fs.readdirSync(path.join(skillFolder, folder), { withFileTypes: true });
  if (entries.some((entry) => entry.isSymbolicLink() || entry.name.includes("\ufffd"))) return undefined;
  const shown = entries.filter((entry) => entry.isFile() || entry.isDirectory());
  return new Map(shown.map((entry) => [path.posix.join(folder, entry.name), entry.isFile() ? "file" : "folder"]));
}

/** The folders among the entries. Those that a skill is likely to write to come first. */
function foldersAmong(entries: ReadonlyMap<string, Mount["kind"]>): string[] {
  const folders = [...entries].filter(([, kind]) => kind === "folder").map(([name]) => name);
  const rank = (name: string): number => Number(!FOR_STATE.test(path.posix.basename(name)));
  return folders.filter((name) => !/(^|\/)(node_modules|\.git|\.?venv)$/.test(name)).sort((a, b) => rank(a) - rank(b));
}

/** Puts the layer in `slot` at each path where the sandbox shows the skill. Returns those paths too. */
export function withSkillLayer(
  mounts: readonly Mount[],
  skillFolder: string,
  slot: string,
  plan: SkillLayerPlan,
): { mounts: Mount[]; targets: string[] } {
  const targets = targetsOf(mounts, skillFolder);
  const kept = mounts.filter(({ target }) => !targets.includes(target));
  const taken = new Set(kept.map(({ target }) => target));
  const parts: (Omit<Mount, "target"> & { name: string })[] = [
    ...["", ...plan.opened].map(
      (name) => ({ name, source: path.join(slot, name), access: "rw", kind: "folder", role: "private" }) as const,
    ),
    ...[...plan.shipped].map(
      ([name, kind]) => ({ name, source: path.join(skillFolder, name), access: "ro", kind, role: "tools" }) as const,
    ),
  ];
  const closed = (target: string): boolean =>
    kept.some((mount) => isBelowAny(targets, mount.target) && isInside(mount.target, target));
  const added = targets.flatMap((root) => {
    const isAlias = root !== skillFolder && mountAt(mounts, root)?.aliasOf !== undefined;
    return parts.flatMap(({ name, ...part }): Mount[] => {
      const target = path.posix.join(root, name);
      if (taken.has(target) || closed(target)) return [];
      const mount: Mount = { ...part, target };
      if (isAlias) mount.aliasOf = path.posix.join(skillFolder, name);
      return [mount];
    });
  });
  return { mounts: inMountOrder([...kept, ...added]), targets };
}

function isBelowAny(folders: readonly string[], file: string): boolean {
  return folders.some((folder) => isInside(folder, file));
}

/** The paths at which the sandbox shows the skill read-only. A draft's copy of the skill counts too, matched by its path. */
function targetsOf(mounts: readonly Mount[], skillFolder: string): string[] {
  const shownAt = mounts.flatMap((mount) => {
    if (!isInside(mount.source, skillFolder) || mount.access !== "ro") return [];
    const target = mount.target + skillFolder.slice(mount.source.length);
    return mountAt(mounts, target) === mount ? [target] : [];
  });
  const atRealPath = mountAt(mounts, skillFolder);
  if (atRealPath?.access === "ro" && atRealPath.role) shownAt.push(skillFolder);
  return [...new Set(shownAt)];
}
