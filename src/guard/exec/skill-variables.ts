import type { Context } from "../../core/context/context.js";
import { isSecretVariable } from "../secrets/known-values.js";
import { resolveSecret } from "../secrets/resolve.js";
import type { SkillAccess, SkillVariables } from "../secrets/skill-access.js";
import { providerRunner } from "./helper.js";

/** The one place where a skill's keys become variables. Call it once the command is allowed, since it may start a provider. */
export async function skillVariables(context: Context, { sources }: SkillAccess): Promise<SkillVariables> {
  const variables: SkillVariables = { env: {}, secrets: [] };
  for (const [name, source] of Object.entries(sources)) {
    const value = "text" in source ? source.text : await resolveSecret(context, source.secret, providerRunner(context));
    variables.env[name] = value;
    if ("secret" in source || isSecretVariable(name, value)) variables.secrets.push(value);
  }
  return variables;
}
