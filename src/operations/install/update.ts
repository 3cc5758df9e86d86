import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { contentHash } from "../../skills/scan/bundle.js";
import { readFolderIfPresent } from "../../supply/bundle/read-folder.js";
import { pastChanges, recoverChanges, withRealParent } from "../../supply/install/change-skill.js";
import { type InstallResult, installSkill, localEditsError } from "../../supply/install/install-skill.js";
import {
  findInstalled,
  type Installed,
  installedIn,
  integrityOf,
  notInstalled,
  skillFolder,
  workDirOf,
  workDirsOf,
} from "../../supply/install/installed.js";
import { LOCKFILE_NAME, type LockEntry, readLockfile } from "../../supply/install/lockfile.js";
import { assertReviewedHash, installableFiles, stageSkill } from "../../supply/install/review.js";
import { fetchSkill } from "../../supply/install/sources.js";
import type { InputOf, ResultOf } from "../operation.js";
import { type InstallResults, installEach, withEnvironmentStatus } from "./install.js";
import type { skillsSync, skillsUpdate } from "./operations.js";
import { syncEnvironments } from "./sync-environments.js";

async function updateOne(context: Context, known: Installed, input: InputOf<typeof skillsUpdate>): Promise<InstallResult> {
  const { key, workDir, folder, source, version } = known;
  if (known.pinned) {
    const warnings = ["It is pinned; `clawhub unpin` lets it update."];
    return { name: key, path: folder, status: "unchanged", version, warnings };
  }
  const integrity = integrityOf(known, readFolderIfPresent(folder));
  if (integrity.status === "modified" && !input.force && !input.dryRun) throw localEditsError(folder, integrity);
  const latest = source.kind === "git" ? { ...source, commit: undefined } : source;
  const fetched = await fetchSkill(context, latest, { workDir, registryFlag: input.registry });
  const staged = await stageSkill(context, fetched, workDir, key, input, known.entry?.name);
  assertReviewedHash(staged.review, input.expectHash);
  return installSkill(context, staged, known, input, "update");
}

export async function update(context: Context, input: InputOf<typeof skillsUpdate>): Promise<InstallResults> {
  const { name, all, global } = input;
  if ((name === undefined) === !all)
    throw invalid("invalid_input", "Name one skill, or give --all.", "For example: skillmoat skills update --all");
  await recoverChanges(context);
  const found = name === undefined ? undefined : await findInstalled(context, name, global);
  if (name !== undefined && found?.installed === undefined) throw notInstalled(context, name, found?.folder);
  const skills = found?.installed ? [found.installed] : workDirsOf(context, global).flatMap(installedIn);
  return installEach(
    context,
    skills,
    ({ key, folder }) => ({ name: key, path: folder }),
    (known) => updateOne(context, known, input),
    !all,
  );
}

async function syncOne(
  context: Context,
  workDir: string,
  [key, entry]: [string, LockEntry],
  input: InputOf<typeof skillsSync>,
): Promise<InstallResult> {
  const folder = skillFolder(workDir, key);
  const { source, version, hash } = entry;
  const current = readFolderIfPresent(folder);
  const integrity = integrityOf({ entry }, current);
  if (integrity.status === "intact") return { name: key, path: folder, status: "unchanged", version, hash };
  // A pulled lockfile may name a newer version than the one installed here. Compare the files with the installed version, or the
  // difference would look like a local edit.
  const installedHere = pastChanges(context, "folder", withRealParent(folder))[0]?.lockAfter?.entry ?? entry;
  const byPeer = installedIn(workDir).find((each) => each.key === key && each.entry === undefined);
  const known = byPeer ?? { key, workDir, folder, source, version, entry: installedHere, pinned: false };
  if (integrityOf(known, current).status === "modified" && !input.force && !input.dryRun)
    throw localEditsError(folder, integrity);
  const fetched = await fetchSkill(context, source, { workDir, version: version ?? undefined, registryFlag: input.registry });
  // A lockfile may pin the skill without the files that its links point to.
  const { asPacked = fetched.bundle } = fetched;
  const bundle = contentHash(installableFiles(asPacked)) === hash ? asPacked : fetched.bundle;
  const staged = await stageSkill(context, { ...fetched, bundle, source }, workDir, key, input, entry.name);
  if (staged.review.hash !== hash) {
    const message = msg`${key} now has the hash ${staged.review.hash} at its source; the lockfile pins ${hash}.`;
    throw refusal(
      "hash_mismatch",
      message,
      msg`Nothing was installed. \`skillmoat skills update ${key}\` reviews what is there now.`,
    );
  }
  return installSkill(context, staged, known, input, "sync");
}

export async function sync(context: Context, input: InputOf<typeof skillsSync>): Promise<ResultOf<typeof skillsSync>> {
  await recoverChanges(context);
  const workDir = workDirOf(context, input.global);
  const entries = Object.entries(readLockfile(path.join(workDir, LOCKFILE_NAME)));
  const installResults = await installEach(
    context,
    entries,
    ([name]) => ({ name, path: skillFolder(workDir, name) }),
    (entry) => syncOne(context, workDir, entry, input),
    false,
  );
  const environments = await syncEnvironments(context, workDir, input);
  return { ...(await withEnvironmentStatus(context, installResults.skills)), environments };
}
