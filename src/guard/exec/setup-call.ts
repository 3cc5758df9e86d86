import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import type { PackageSpecs } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";

/** How the caller asks for packages: an agent has a tool, and the operator a command. */
export function setupCall({ principal }: Context, name: string, { pip = [], npm = [] }: Partial<PackageSpecs> = {}): string {
  if (principal.kind !== "operator") {
    const lists = Object.entries({ pip, npm }).filter(([, specs]) => specs.length > 0);
    return `skill_setup ${JSON.stringify({ name, ...Object.fromEntries(lists) })}`;
  }
  const flags = [...pip.flatMap((spec) => ["--pip", spec]), ...npm.flatMap((spec) => ["--npm", spec])];
  return `\`skillmoat skills deps ${[name, ...flags].map(shellQuote).join(" ")}\``;
}

/**
 * The call that builds a skill's declared packages. Without `--environment`, `skills deps` would run its installers unsandboxed.
 */
export function missingEnvironmentCall(context: Context, { name, install }: Skill): string {
  const needsFlag = context.principal.kind === "operator" && Boolean(install?.length);
  return needsFlag ? `\`skillmoat skills deps ${shellQuote(name)} --environment\`` : setupCall(context, name);
}
