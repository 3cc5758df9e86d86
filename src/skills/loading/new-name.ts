import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { loadSkills } from "./load.js";

const RESERVED = /^(node_modules|con|prn|aux|nul|com\d|lpt\d)$/i;

/** The folder in the workspace for a new skill. The name is one plain word, so it can't be a path. */
export function newSkillFolder(context: Context, name: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,63}$/u.test(name) && !RESERVED.test(name))
    return path.join(context.workspaceDir, "skills", name);
  throw invalid(
    "invalid_name",
    msg`"${name.slice(0, 80)}" can't be a skill's name.`,
    "Use up to 64 letters, digits, - and _, in any language.",
  );
}

/** Refuses a name that any root has, in any letter case, even for a skill that does not load. */
export async function requireFreeName(context: Context, name: string): Promise<void> {
  const folder = newSkillFolder(context, name);
  const fold = (text: string): string => text.normalize("NFKC").toLowerCase();
  const { skills, problems } = await loadSkills(context);
  const taken =
    skills.find((skill) => fold(skill.name) === fold(name))?.path ??
    problems.find((problem) => problem.severity === "error" && fold(path.basename(problem.path)) === fold(name))?.path ??
    (statOf(folder, "link") && folder);
  if (taken)
    throw refusal(
      "skill_exists",
      msg`A skill named ${name} already exists, in ${taken}.`,
      "Choose another name, or update that skill.",
    );
}
