import fs from "node:fs";
import path from "node:path";
import { sha256 } from "../../../core/base/digest.js";
import type { Share } from "./layout.js";
import type { Mount } from "./profile.js";

export const SKILLS_TARGET = "/skills";

/** Where a skill's real folder appears in a session's sandbox. Neighbours stay neighbours, and the path tells nothing of the host. */
export function folderInSandbox(realFolder: string): string {
  return `${groupTarget(path.dirname(realFolder))}/${path.basename(realFolder)}`;
}

function groupTarget(parent: string): string {
  return `${SKILLS_TARGET}/${sha256(parent).slice(0, 8)}`;
}

/** Shows these skill folders read-only, and nothing that lies beside them. */
export function skillShares(realFolders: readonly string[]): { shares: Share[]; covers: Mount[] } {
  const groups = new Map<string, Set<string>>();
  for (const folder of realFolders) {
    const parent = path.dirname(folder);
    groups.set(parent, (groups.get(parent) ?? new Set<string>()).add(path.basename(folder)));
  }
  const shares: Share[] = [];
  const covers: Mount[] = [];
  for (const [parent, names] of groups) {
    const target = groupTarget(parent);
    // Each mount costs time, so where it takes fewer, the folder around the skills is mounted and the rest of it covered.
    const others = names.size > 1 ? entriesToCover(parent, names) : undefined;
    if (others === undefined || others.length + 1 >= names.size) {
      for (const name of names) shares.push({ source: path.join(parent, name), target: `${target}/${name}`, access: "ro" });
      continue;
    }
    shares.push({ source: parent, target, access: "ro" });
    for (const entry of others) {
      const kind = entry.isDirectory() ? "folder" : "file";
      covers.push({ source: path.join(parent, entry.name), target: `${target}/${entry.name}`, access: "hidden", kind });
    }
  }
  return { shares, covers };
}

/** A link needs no cover: inside, it leads only to what the sandbox shows anyway. */
function entriesToCover(parent: string, shown: ReadonlySet<string>): fs.Dirent[] {
  return fs.readdirSync(parent, { withFileTypes: true }).filter((entry) => !shown.has(entry.name) && !entry.isSymbolicLink());
}
