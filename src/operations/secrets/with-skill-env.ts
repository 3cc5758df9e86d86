import { refusal } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { skillVariables } from "../../guard/exec/skill-variables.js";
import { withProcessEnv } from "../../guard/secrets/process-env.js";
import { skillAccess } from "../../guard/secrets/skill-access.js";
import type { Skill } from "../../skills/format/skill.js";
import { requireUsableSkill, skillStatuses } from "../../skills/loading/find.js";

/**
 * Puts the variables of the named skills, or of every usable one, into `process.env` while `work` runs. It takes a function, so
 * it can't be an operation, and only the library offers it.
 */
export async function withSkillEnv<T>(
  context: Context,
  names: readonly string[] | undefined,
  work: () => T | Promise<T>,
): Promise<T> {
  if (context.principal.kind !== "operator") {
    throw refusal(
      "operator_only",
      "Only the operator may put skills' keys into the environment.",
      "Run the command with exec and its skill.",
    );
  }
  const variables: Record<string, string> = {};
  // Where two skills set one variable, the first wins.
  for (const skill of (await skillsNamed(context, names)).toReversed()) {
    const access = await skillAccess(context, skill, "machine");
    for (const notice of access.notices) context.interaction.notice(notice);
    Object.assign(variables, (await skillVariables(context, access)).env);
  }
  return withProcessEnv(variables, work);
}

async function skillsNamed(context: Context, names: readonly string[] | undefined): Promise<Skill[]> {
  if (names !== undefined) return Promise.all(names.map((name) => requireUsableSkill(context, name)));
  return (await skillStatuses(context)).flatMap(({ skill, usable }) => (usable ? [skill] : []));
}
