// When each standing permission was last used. The time is kept as a file's mtime, so that recording a use takes no database
// lock.
import fs from "node:fs";
import path from "node:path";
import { digestOf } from "../../core/base/digest.js";
import { statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";

/** A stable id for a permission. `identity` is whatever distinguishes it from others of its kind. */
export function permissionId(kind: string, ...identity: unknown[]): string {
  return `prm_${digestOf([kind, ...identity]).slice(0, 12)}`;
}

function stampFile({ locations }: Context, id: string): string {
  return path.join(locations.stateDir, "last-used", `v1-${id}`);
}

/** Call it whenever the permission allows something that would otherwise have needed an approval. */
export function notePermissionUse(context: Context, id: string): void {
  const file = stampFile(context, id);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, "");
}

export function lastUseOf(context: Context, id: string): string | null {
  const stats = statOf(stampFile(context, id));
  return stats === undefined ? null : stats.mtime.toISOString();
}

export function forgetPermissionUse(context: Context, id: string): void {
  fs.rmSync(stampFile(context, id), { force: true });
}
