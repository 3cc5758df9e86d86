import path from "node:path";
import { invalid, toSkillmoatError } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { isSkillFile } from "../../skills/format/skill.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { RULES_VERSION } from "../../skills/scan/rules.js";
import { findSkillFolders } from "../../supply/bundle/find-skill-folders.js";
import { bundleBelow, MAX_ARCHIVE_BYTES, readArchive, skillFoldersIn } from "../../supply/bundle/read-archive.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { readDefinition } from "../../supply/install/describe-skill.js";
import { raisedVerdict, runExtraScans } from "../../supply/install/extra-scans.js";
import { scanWithWaivers } from "../../supply/install/waivers.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { scan } from "./operations.js";

export interface Target {
  path: string;
  read(): Bundle;
}

const unreadable = (file: string, reason: string): Target => ({
  path: file,
  read: () => ({ files: [], unread: [{ path: ".", reason }] }),
});

async function targetsInFile(file: string): Promise<Target[]> {
  const bytes = readBytes(file, MAX_ARCHIVE_BYTES);
  const alone: Target = { path: file, read: () => ({ files: [{ path: path.basename(file), bytes, executable: false }] }) };
  if (!/^(?:504b0304|1f8b|425a68)/.test(bytes.toString("hex", 0, 4)) && bytes.toString("latin1", 257, 262) !== "ustar")
    return [alone];
  try {
    const whole = await readArchive(bytes, file);
    const folders = skillFoldersIn(whole);
    return (folders.length > 0 ? folders : [""]).map((folder) => ({
      path: path.join(file, folder),
      read: () => bundleBelow(whole, folder),
    }));
  } catch (error) {
    return [
      {
        path: file,
        read: () => ({ ...alone.read(), unread: [{ path: path.basename(file), reason: toSkillmoatError(error).message }] }),
      },
    ];
  }
}

/** The skills at a path. A folder that holds none is scanned whole, so that no path passes unread. */
export async function targetsAt(context: Context, written: string): Promise<Target[]> {
  const named = callerPath(context, written);
  const stats = statOf(named);
  if (stats === undefined)
    throw invalid("path_not_found", msg`${named} does not exist.`, "Name a skill's folder, a folder of skills or an archive.");
  if (!stats.isDirectory() && !isSkillFile(path.basename(named))) return targetsInFile(named);
  const root = stats.isDirectory() ? named : path.dirname(named);
  const { skills, unsearched } = findSkillFolders(root);
  const isBare = skills.length + unsearched.length === 0;
  if (isBare) context.interaction.notice(`${root} holds no SKILL.md or manifest.yml, so it is scanned as one skill.`);
  const folders = isBare ? [root] : skills.sort();
  return [
    ...folders.map((folder) => ({ path: folder, read: () => readFolder(folder) })),
    ...unsearched.map((folder) => unreadable(folder.path, folder.reason)),
  ];
}

export function nameOf(bundle: Bundle, folder: string): string {
  return readDefinition(bundle, path.basename(folder)).definition?.name ?? path.basename(folder);
}

export async function scanPaths(context: Context, input: InputOf<typeof scan>): Promise<ResultOf<typeof scan>> {
  const targets = new Map<string, Target>();
  for (const written of input.paths) for (const target of await targetsAt(context, written)) targets.set(target.path, target);
  const skills: ResultOf<typeof scan>["skills"] = [];
  for (const target of targets.values()) {
    const bundle = target.read();
    const local = scanWithWaivers(context, bundle);
    const extraScans = await runExtraScans(context, bundle, local, input);
    const { hash, findings } = local;
    skills.push({
      path: target.path,
      name: nameOf(bundle, target.path),
      verdict: raisedVerdict(local.verdict, extraScans),
      hash,
      findings,
      ...extraScans,
    });
    context.interaction.progress?.("Scanning", skills.length, targets.size);
  }
  return { rulesVersion: RULES_VERSION, skills };
}
