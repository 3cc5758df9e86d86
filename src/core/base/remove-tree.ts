import fs from "node:fs";
import path from "node:path";
import { statOf } from "./paths.js";

/** Removes one of skillmoat's own folders, even if it has read-only subfolders, as Go and overlay mounts leave behind. */
export function removeTree(folder: string): void {
  const unlock = (entry: string): void => {
    const stats = statOf(entry, "link");
    if (!stats?.isDirectory()) return;
    if ((stats.mode & 0o700) !== 0o700) fs.chmodSync(entry, 0o700);
    for (const inner of fs.readdirSync(entry, { withFileTypes: true }))
      if (inner.isDirectory()) unlock(path.join(entry, inner.name));
  };
  unlock(folder);
  fs.rmSync(folder, { recursive: true, force: true });
}
