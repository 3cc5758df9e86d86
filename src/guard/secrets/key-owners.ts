import { realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";

/*
 * Any folder can call itself "github". So the keys and permissions set up for a name belong to the first folder that used them,
 * and another folder gets them only once the operator confirms it.
 */

function ownerFolders({ store }: Context, { key }: Skill): string[] {
  return store.all<{ folder: string }>("SELECT folder FROM skill_ties WHERE skill_key = ?", key).map(({ folder }) => folder);
}

/** The folder of another skill that this skill's key and auto-allow may be meant for. Undefined if they belong to this skill. */
export async function otherKeyOwner(context: Context, skill: Skill): Promise<string | undefined> {
  const owners = ownerFolders(context, skill);
  if (owners.length > 0) return owners.includes(skill.baseDir) ? undefined : owners[0];
  const shadowed = skill.shadows.find((folder) => realPathOf(folder) !== skill.baseDir);
  if (shadowed !== undefined || skill.key === skill.name) return shadowed;
  // A skill may also name another's key as its `skillKey`.
  const { skills } = await loadSkills(context);
  return skills.find((other) => other.baseDir !== skill.baseDir && [other.key, other.name].includes(skill.key))?.path;
}

/** Like `otherKeyOwner`, but if there is no other owner, it records this skill as the owner. */
export async function claimKeyOwnership(context: Context, skill: Skill): Promise<string | undefined> {
  const otherOwner = await otherKeyOwner(context, skill);
  if (otherOwner !== undefined) return otherOwner;
  const firstUse = "INSERT INTO skill_ties SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM skill_ties WHERE skill_key = ?1)";
  context.store.run(firstUse, skill.key, skill.baseDir);
  return otherKeyOwner(context, skill);
}

/** Records the operator's confirmation that the key is meant for this folder. */
export function confirmKeyOwner({ store }: Context, skill: Skill): void {
  store.run("INSERT OR IGNORE INTO skill_ties VALUES (?, ?)", skill.key, skill.baseDir);
}

/** Undoes a confirmation. The last owner is kept, because otherwise any folder could claim the key next. */
export function releaseKeyOwner(context: Context, skill: Skill): void {
  if (ownerFolders(context, skill).length < 2) return;
  context.store.run("DELETE FROM skill_ties WHERE skill_key = ? AND folder = ?", skill.key, skill.baseDir);
}
