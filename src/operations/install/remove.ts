import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { backendMachine } from "../../guard/sandbox/profile/settings.js";
import { removeStores } from "../../guard/sandbox/state/store.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { removeEnvironments, writeLock } from "../../supply/environments/storage.js";
import {
  changeSkill,
  hashOfFolder,
  type PastChange,
  pastChanges,
  recoverChanges,
  withRealParent,
} from "../../supply/install/change-skill.js";
import { refuseCritical, revokeGrantsOf } from "../../supply/install/install-skill.js";
import { findInstalled, notInstalled, skillFolder, workDirsOf } from "../../supply/install/installed.js";
import { findingLines } from "../../supply/install/report.js";
import { scanWithWaivers } from "../../supply/install/waivers.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsRollback, skillsUninstall } from "./operations.js";

export async function uninstall(
  context: Context,
  { name, global }: InputOf<typeof skillsUninstall>,
): Promise<ResultOf<typeof skillsUninstall>> {
  await recoverChanges(context);
  const { installed, folder } = await findInstalled(context, name, global);
  // What `skills link` made is removed too: the link goes, and the folder that it points to stays.
  const isLinked = folder === skillFolder(context.locations.stateDir, name) && statOf(folder, "link")?.isSymbolicLink();
  if (folder === undefined || !(installed || isLinked)) throw notInstalled(context, name, folder);
  const lock = installed && { workDir: installed.workDir, key: installed.key, entry: null };
  const baseDir = realPathOf(folder);
  revokeGrantsOf(context, folder);
  await changeSkill(context, { name, folder, expectHash: hashOfFolder(folder), reason: "uninstall", lock });
  removeEnvironments(context, baseDir);
  removeStores(backendMachine(context).sandboxesDir, (state) => state.skillFolder === baseDir);
  writeLock(context, folder, null);
  appendEvent(context, { action: "skills.uninstall", outcome: "done", subject: folder, skill: name });
  return { name, path: folder };
}

/** The skill's last change, if it can be rolled back. A removed skill is looked for only in this workspace. */
export async function revertibleChange(
  context: Context,
  name: string,
  global: boolean | undefined,
): Promise<PastChange | undefined> {
  const { folder } = await findInstalled(context, name, global);
  const locations = folder === undefined ? [] : [withRealParent(folder), realPathOf(folder)];
  const roots = workDirsOf(context, global).map((workDir) => realPathOf(skillFolder(workDir, "")));
  const removed = pastChanges(context, "name", name).filter((change) => roots.some((root) => change.folder.startsWith(root)));
  const changes = [...locations.flatMap((location) => pastChanges(context, "folder", location)), ...removed];
  const last = changes.sort((a, b) => b.at - a.at)[0];
  const keptNothing = last?.keptFolder === undefined && /^(?:install|sync|update|uninstall)$/.test(last?.reason ?? "");
  return keptNothing ? undefined : last;
}

export async function rollback(
  context: Context,
  input: InputOf<typeof skillsRollback>,
): Promise<ResultOf<typeof skillsRollback>> {
  const { name } = input;
  await recoverChanges(context);
  const last = await revertibleChange(context, name, input.global);
  if (last === undefined) {
    throw invalid(
      "nothing_to_roll_back",
      msg`No earlier version of ${name} is kept.`,
      "`skillmoat skills uninstall` removes an installed skill.",
    );
  }
  const { folder, keptFolder, lockBefore, lockAfter } = last;
  // Scan the old version again: the rules may have improved since it was installed.
  const local =
    keptFolder !== undefined && statOf(keptFolder)?.isDirectory() ? scanWithWaivers(context, readFolder(keptFolder)) : undefined;
  if (local !== undefined && local.verdict !== "clean") context.interaction.notice(findingLines({ local }).join("\n"));
  refuseCritical(name, local?.verdict ?? "clean", input);
  if (lockBefore?.entry?.source.kind !== lockAfter?.entry?.source.kind || keptFolder === undefined)
    revokeGrantsOf(context, folder);
  await changeSkill(context, {
    name,
    folder,
    base: keptFolder,
    expectHash: hashOfFolder(folder),
    reason: "rollback",
    lock: lockBefore,
  });
  appendEvent(context, {
    action: "skills.rollback",
    outcome: "done",
    subject: folder,
    skill: name,
    details: { undone: last.reason },
  });
  return { name, path: folder, undone: last.reason, version: lockBefore?.entry?.version ?? null, hash: local?.hash ?? null };
}
