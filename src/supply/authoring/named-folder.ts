import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { didYouMean } from "../../core/base/suggest.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";

/** Resolves an argument to a real folder. It may be a folder, a file in that folder, or the name of a loaded skill. */
export function namedFolder(context: Context, named: string, skills: readonly Skill[]): string {
  const skill = skills.find(({ name }) => name === named);
  if (skill !== undefined && context.callerDir === undefined) return skill.baseDir;
  const file = callerPath(context, named);
  const stats = statOf(file);
  if (stats !== undefined) return realPathOf(stats.isDirectory() ? file : path.dirname(file));
  if (skill !== undefined) return skill.baseDir;
  const hint = `${didYouMean(
    named,
    skills.map(({ name }) => name),
  )}For a skill that does not load, give its folder.`;
  throw invalid("skill_not_found", `"${named}" is neither a folder nor a skill's name.`, hint);
}
