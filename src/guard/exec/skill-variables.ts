import { parseHosts } from "../../core/base/host-patterns.js";
import type { Context } from "../../core/context/context.js";
import { isSecretVariable } from "../secrets/known-values.js";
import { resolveSecret } from "../secrets/resolve.js";
import type { SkillAccess, SkillVariables } from "../secrets/skill-access.js";
import { placeholderFor } from "../secrets/skill-access.js";
import { providerRunner } from "./helper.js";

/**
 * The only place where a skill's keys become variables. It may run a secret provider, so call it only once the command is
 * allowed.
 */
export async function skillVariables(context: Context, { sources, guardedKeys }: SkillAccess): Promise<SkillVariables> {
  const variables: SkillVariables = { env: {}, secrets: [], keys: [] };
  for (const [name, source] of Object.entries(sources)) {
    const value = "text" in source ? source.text : await resolveSecret(context, source.secret, providerRunner(context));
    variables.env[name] = value;
    if ("secret" in source || isSecretVariable(name, value)) variables.secrets.push(value);
  }
  for (const [name, { secret, hosts, header, parameter }] of Object.entries(guardedKeys)) {
    const value = await resolveSecret(context, secret, providerRunner(context));
    variables.env[name] = placeholderFor(name);
    variables.keys.push({ placeholder: placeholderFor(name), value, hosts: parseHosts(hosts), header, parameter });
    variables.secrets.push(value);
  }
  return variables;
}
