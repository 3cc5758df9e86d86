import path from "node:path";
import { execTargetFor } from "../../agents/sessions/exec-target.js";
import { statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { needsOf } from "../../guard/secrets/grants.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import type { Skill } from "../../skills/format/skill.js";
import { findEnvironment } from "../../skills/loading/environments.js";
import { requireSkill } from "../../skills/loading/find.js";
import { skillEntry } from "../../skills/loading/status.js";
import { findInstalled, skillFolder } from "../../supply/install/installed.js";
import { originText } from "../../supply/install/lockfile.js";
import { revertibleChange } from "../install/remove.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsDetails, skillsFile } from "./browse-operations.js";
import { filesOfSkill, readSkillFile } from "./read-file.js";

type Details = ResultOf<typeof skillsDetails>;

async function originOf(context: Context, skill: Skill): Promise<Pick<Details, "installedAs" | "origin">> {
  const key = path.basename(skill.path);
  if (skill.path === skillFolder(context.locations.stateDir, key) && statOf(skill.path, "link")?.isSymbolicLink())
    return { installedAs: key, origin: { kind: "link", text: skill.baseDir, version: null } };
  for (const name of [skill.name, key]) {
    const { installed } = await findInstalled(context, name);
    // Another skill's folder may have this one's name.
    if (installed?.folder !== skill.path) continue;
    const { source, version } = installed;
    return { installedAs: installed.key, origin: { kind: source.kind, text: originText(source), version } };
  }
  return { installedAs: null, origin: null };
}

export async function showDetails(context: Context, { name }: InputOf<typeof skillsDetails>): Promise<Details> {
  const { skill } = await requireSkill(context, name, await execTargetFor(context));
  const { installedAs, origin } = await originOf(context, skill);
  const last = await revertibleChange(context, installedAs ?? skill.name, false);
  const needs = needsOf(skill);
  return {
    installedAs,
    origin,
    lastChange: last
      ? { reason: last.reason, at: new Date(last.at).toISOString(), earlierVersion: last.lockBefore?.entry?.version ?? null }
      : null,
    mainFile: skill.instructionsFile ?? path.basename(skill.filePath),
    files: filesOfSkill(context, skill),
    variables: needs.variables,
    hosts: skill.hosts ?? [],
    asksForNetwork: needs.network,
    folders: skillEntry(context, skill).paths ?? [],
    packages: findEnvironment(context, skill.baseDir, environmentTarget(context, "sandbox"))?.packages ?? [],
  };
}

export async function showFile(
  context: Context,
  { name, file }: InputOf<typeof skillsFile>,
): Promise<ResultOf<typeof skillsFile>> {
  const { skill } = await requireSkill(context, name, await execTargetFor(context));
  return { content: redactorFor(context).text(readSkillFile(context, skill, file)) };
}
