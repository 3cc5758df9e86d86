import { realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";

/*
 * Any folder can call itself "github". What the operator set up for a name therefore belongs to the folder that first used it,
 * and a copy from elsewhere gets it only once the operator confirms.
 */

function ownerFolders({ store }: Context, { key }: Skill): string[] {
  return store.all<{ folder: string }>("SELECT folder FROM skill_ties WHERE skill_key = ?", key).map(({ folder }) => folder);
}

/** The other folder that this skill's key and auto-allow may be meant for, or undefined where they are its own. */
export async function otherKeyOwner(context: Context, skill: Skill): Promise<string | undefined> {
  const owners = ownerFolders(context, skill);
  if (owners.length > 0) return owners.includes(skill.baseDir) ? undefined : owners[0];
  const shadowed = skill.shadows.find((folder) => realPathOf(folder) !== skill.baseDir);
  if (shadowed !== undefined || skill.key === skill.name) return shadowed;
  // A skill may also name another's key as its `skillKey`.
  const { skills } = await loadSkills(context);
  return skills.find((other) => other.baseDir !== skill.baseDir && [other.key, other.name].includes(skill.key))?.path;
}

/** Like `otherKeyOwner`, and counts as the first use where there is no rival. */
export async function claimKeyOwnership(context: Context, skill: Skill): Promise<string | undefined> {
  const otherOwner = await otherKeyOwner(context, skill);
  if (otherOwner !== undefined) return otherOwner;
  const firstUse = "INSERT INTO skill_ties SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM skill_ties WHERE skill_key = ?1)";
  context.store.run(firstUse, skill.key, skill.baseDir);
  return otherKeyOwner(context, skill);
}

/** The operator's word that this folder is the skill that the key is meant for. */
export function confirmKeyOwner({ store }: Context, skill: Skill): void {
  store.run("INSERT OR IGNORE INTO skill_ties VALUES (?, ?)", skill.key, skill.baseDir);
}

/** Takes back a confirmation. The last folder stays tied, or the next one to come along would claim the key. */
export function releaseKeyOwner(context: Context, skill: Skill): void {
  if (ownerFolders(context, skill).length < 2) return;
  context.store.run("DELETE FROM skill_ties WHERE skill_key = ? AND folder = ?", skill.key, skill.baseDir);
}
