import path from "node:path";
import { invalid } from "../base/errors.js";
import { realPathOf, resolveUserPath, statOf } from "../base/paths.js";
import { didYouMean } from "../base/suggest.js";
import type { Context } from "../context/context.js";
import type { Skill } from "../skills/skill.js";

/** The real folder that an author means: a path, one of a skill's own files, or else a loaded skill's name. */
export function namedFolder({ host }: Context, named: string, skills: readonly Skill[]): string {
  const file = resolveUserPath(named, host.homeDir, host.cwd);
  const stats = statOf(file);
  if (stats !== undefined) return realPathOf(stats.isDirectory() ? file : path.dirname(file));
  const skill = skills.find(({ name }) => name === named);
  if (skill !== undefined) return skill.baseDir;
  const hint = `${didYouMean(
    named,
    skills.map(({ name }) => name),
  )}For a skill that does not load, give its folder.`;
  throw invalid("skill_not_found", `"${named}" is neither a folder nor a skill's name.`, hint);
}
