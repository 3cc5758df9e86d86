import path from "node:path";
import { toSkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { loadSkills } from "../../skills/loading/load.js";
import { setUpEnvironment } from "../../supply/environments/set-up.js";
import { LOCKFILE_NAME, type LockedEnvironment, readLockedEnvironments } from "../../supply/install/lockfile.js";
import type { InputOf, ResultOf } from "../operation.js";
import { refuseCriticalSkill } from "./environment.js";
import type { skillsSync } from "./operations.js";

type Input = InputOf<typeof skillsSync>;
type Restored = NonNullable<ResultOf<typeof skillsSync>["environments"]>[number];

/** Restores each locked environment. A failure becomes that skill's result, and the others continue. */
export async function syncEnvironments(context: Context, workDir: string, input: Input): Promise<Restored[]> {
  const restored: Restored[] = [];
  for (const [key, locked] of Object.entries(readLockedEnvironments(path.join(workDir, LOCKFILE_NAME)))) {
    const folder = path.resolve(workDir, key);
    try {
      restored.push(await restore(context, folder, locked, input));
    } catch (thrown) {
      const error = toSkillmoatError(thrown);
      const status = error.outcome === "refused" ? "denied" : "failed";
      restored.push({ name: path.basename(folder), status, packages: locked.packages, approvalId: null, error: error.toJSON() });
    }
  }
  return restored;
}

async function restore(context: Context, folder: string, locked: LockedEnvironment, input: Input): Promise<Restored> {
  const skill = (await loadSkills(context)).skills.find((each) => each.path === folder);
  const asLocked = { name: path.basename(folder), packages: locked.packages, approvalId: null };
  if (skill === undefined) return { ...asLocked, status: input.dryRun ? "planned" : "skipped" };
  if (!input.allowCritical) refuseCriticalSkill(context, skill);
  const { status, packages, approvalId, hasChanged } = await setUpEnvironment(context, skill, {
    locked,
    yes: input.yes,
    dryRun: input.dryRun,
  });
  const isInPlace = status === "ready" || status === "none";
  if (!isInPlace) return { name: skill.name, status, packages, approvalId };
  return { name: skill.name, status: hasChanged ? "ready" : "unchanged", packages, approvalId };
}
