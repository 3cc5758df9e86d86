import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { skillStatuses } from "../../skills/loading/find.js";
import { claimKeyOwnership, otherKeyOwner } from "../secrets/key-owners.js";

export function declaredPrograms({ gates, install = [] }: Skill): string[] {
  return [...gates.bins, ...gates.anyBins, ...install.flatMap((spec) => spec.bins)];
}

/**
 * Those of `names` that the agent's usable skills declare. A copy that took another skill's name doesn't count. With `isUse`,
 * each such skill becomes the owner of its name, which a mere check must not do.
 */
export async function autoAllowedPrograms(context: Context, names: readonly string[], isUse: boolean): Promise<string[]> {
  const allowed: string[] = [];
  for (const { usable, skill } of await skillStatuses(context)) {
    const declared = usable ? declaredPrograms(skill).filter((name) => names.includes(name)) : [];
    if (declared.length === 0) continue;
    const otherOwner = isUse ? await claimKeyOwnership(context, skill) : await otherKeyOwner(context, skill);
    if (otherOwner === undefined) allowed.push(...declared);
  }
  return allowed;
}
