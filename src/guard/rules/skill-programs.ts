import type { Context } from "../../core/context/context.js";
import type { Skill } from "../../skills/format/skill.js";
import { skillStatuses } from "../../skills/loading/find.js";
import { claimKeyOwnership, otherKeyOwner } from "../secrets/key-owners.js";

export function declaredPrograms({ gates, install = [] }: Skill): string[] {
  return [...gates.bins, ...gates.anyBins, ...install.flatMap((spec) => spec.bins)];
}

/**
 * The programs among `names` that the agent's usable skills declare. A skill doesn't count if another skill owns its name. With
 * `isUse`, each declaring skill also claims its name, which a check alone must not do.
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
