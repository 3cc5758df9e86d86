import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { DEFAULT_MAX_FILE_BYTES } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";
import { readSkillFolder } from "../../skills/loading/read-folder.js";
import { lintSkill } from "../../supply/authoring/lint.js";
import { namedFolder } from "../../supply/authoring/named-folder.js";
import { overlapFinder } from "../../supply/authoring/overlap.js";
import { findSkillFolders } from "../../supply/bundle/find-skill-folders.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsLint } from "./operations.js";

export async function lintSkills(
  context: Context,
  { path: named, strict = false }: InputOf<typeof skillsLint>,
): Promise<ResultOf<typeof skillsLint>> {
  const { skills } = await loadSkills(context);
  const root = namedFolder(context, named, skills);
  const folders = findSkillFolders(root).skills;
  if (folders.length === 0)
    throw invalid("not_a_skill", `There is no SKILL.md or manifest.yml in or below ${root}.`, "Name a skill's folder.");
  const maxFileBytes = context.config.skills?.limits?.maxSkillFileBytes ?? DEFAULT_MAX_FILE_BYTES;
  const similarSkillOf = overlapFinder([...folders.flatMap((folder) => readSkillFolder(folder).definition ?? []), ...skills]);
  const findings = folders.flatMap((folder) =>
    lintSkill(readFolder(folder), path.basename(folder), { strict, maxFileBytes, similarSkillOf }).map((finding) => ({
      ...finding,
      file: path.join(path.relative(root, folder), finding.file),
    })),
  );
  return { skills: folders.length, findings };
}
