import fs from "node:fs";
import path from "node:path";
import { failure } from "../../core/base/errors.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { requireBackend } from "./backends/backends.js";
import { checkMountPoints } from "./mount-points.js";
import { holdPlaceholders } from "./placeholders.js";
import type { BackendMachine, BackendResult, SandboxedCommand, SandboxProfile, StagedPath } from "./profile/profile.js";
import { markStart, touchScope } from "./profile/scopes.js";
import type { StateCheckout } from "./state/checkout.js";
import { watchProtectedPaths } from "./watch.js";

/** After a run this long, the scope's idle time counts from its end. */
const LONG_RUN_MS = 60_000;

export interface SandboxResult extends BackendResult {
  notices: string[];
}

/** Runs a command as its profile says. Throws `sandbox_unavailable`, with the fix, where the back end cannot start. */
export async function runProfile(
  profile: SandboxProfile,
  command: SandboxedCommand,
  machine: BackendMachine,
): Promise<SandboxResult> {
  const { scope, placeholders } = profile;
  const backend = requireBackend(profile.backend);
  if (scope) {
    touchScope(scope, profile.backend);
    markStart(scope);
  }
  const outlivesRun = scope !== undefined && backend.engine !== undefined;
  const release = placeholders.length > 0 ? await holdPlaceholders(placeholders, machine.sandboxesDir, outlivesRun) : undefined;
  const notices: string[] = [];
  const startedAt = Date.now();
  let checkout: StateCheckout | undefined;
  let endWatch: (() => string[]) | undefined;
  try {
    endWatch = watchProtectedPaths(profile, machine.sandboxesDir);
    openStaging(profile.staged);
    let ready = { ...profile, mounts: checkMountPoints(profile, notices) };
    if (profile.gitFolders?.length)
      ready = await (await import("./git-identity.js")).withGitIdentity(ready, backend.canMount, machine);
    if (profile.state) checkout = (await import("./state/checkout.js")).checkOutState(ready, profile.state, backend);
    const env = { ...ready.env, ...command.env };
    const result = await backend.run(checkout?.profile ?? ready, { ...command, env }, machine);
    notices.push(...(result.notices ?? []));
    return { ...result, notices };
  } finally {
    notices.push(...(checkout?.checkIn() ?? []));
    notices.push(...(endWatch?.() ?? []));
    release?.();
    closeStaging(profile.staged);
    if (scope && Date.now() - startedAt > LONG_RUN_MS) touchScope(scope, profile.backend);
  }
}

function stagedCopyOf(staged: StagedPath): string {
  return path.join(staged.standIn, path.relative(staged.ancestor, staged.path));
}

function openStaging(paths: readonly StagedPath[]): void {
  for (const staged of paths) fs.mkdirSync(path.dirname(stagedCopyOf(staged)), { recursive: true, mode: 0o700 });
}

/** Moves what the skill created at its new path inputs into place. Anything else that it wrote in the stand-in is dropped. */
function closeStaging(paths: readonly StagedPath[]): void {
  for (const staged of paths) {
    const copy = stagedCopyOf(staged);
    const stats = statOf(copy, "link");
    // Through a link, the move could take a file from anywhere on the machine.
    if (stats === undefined || realPathOf(copy) !== copy) continue;
    if (statOf(staged.path, "link")) {
      throw failure("target_exists", `${staged.path} appeared while the skill ran.`, `The skill's version is kept at ${copy}.`);
    }
    fs.mkdirSync(path.dirname(staged.path), { recursive: true });
    // Neither call can overwrite data: a folder can't be renamed over anything with content, and the copy is exclusive.
    if (stats.isDirectory()) fs.renameSync(copy, staged.path);
    else if (stats.isFile()) fs.copyFileSync(copy, staged.path, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
  }
  for (const { standIn } of paths) fs.rmSync(standIn, { recursive: true, force: true });
}
