// Which folder a sandboxed command starts in.

import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import { isInside, realPathOf, resolveUserPath, statOf } from "../../core/base/paths.js";
import type { Share } from "./profile/layout.js";
import { fileBehind, mountAt } from "./profile/layout.js";
import type { DraftView, Mount } from "./profile/profile.js";

function isFolderInside(mounts: readonly Mount[], inside: string): boolean {
  const mount = mountAt(mounts, inside);
  if (mount === undefined) return inside === "/tmp";
  return mount.access !== "hidden" && statOf(fileBehind(mount, inside).file)?.isDirectory() === true;
}

function notInSandbox(cwd: string, start: string): Error {
  const hint = `Use a folder below ${start}. To work on one of the person's folders, name it in \`folders\` (\`--folder\`).`;
  return invalid("cwd_not_in_sandbox", `${cwd} is not a folder in the sandbox.`, hint);
}

/** Maps `cwd` to its path in the sandbox. The workspace maps to the starting folder, even if that is the scratch folder. */
export function insideCwd(cwd: string | undefined, workspaceDir: string, start: Share, mounts: readonly Mount[]): string {
  if (cwd === undefined) return start.target;
  const named = path.resolve(workspaceDir, cwd);
  const real = realPathOf(named);
  const shown = [{ ...start, source: realPathOf(workspaceDir) }, ...mounts].find(({ source }) => isInside(source, real));
  const inside =
    mountAt(mounts, named) || shown === undefined ? named : path.posix.join(shown.target, real.slice(shown.source.length));
  if (inside === start.target || isFolderInside(mounts, inside)) return inside;
  throw notInSandbox(cwd, start.target);
}

export function draftCwd(
  cwd: string | undefined,
  { start, layers }: DraftView,
  homeDir: string,
  mounts: readonly Mount[],
): string {
  if (cwd === undefined) {
    // An earlier command may have removed the starting folder from the draft.
    return isFolderInside(mounts, start) ? start : (layers.findLast(({ folder }) => isInside(folder, start))?.folder ?? start);
  }
  const named = resolveUserPath(cwd, homeDir, start);
  const inside = [named, realPathOf(named)].find((folder) => isFolderInside(mounts, folder));
  if (inside !== undefined) return inside;
  throw notInSandbox(cwd, start);
}
