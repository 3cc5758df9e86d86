import { closestName } from "../base/suggest.js";
import type { Context } from "./context.js";

/** Warnings that a front door shows once: the config's, and one for an agent id that looks like a typo. */
export function contextWarnings({ settings, config, agentId }: Context): string[] {
  const warnings = settings.warnings.map(({ file, message }) => `warning: ${file}: ${message}`);
  const known = ["main", ...Object.keys(config.agents?.entries ?? {})];
  const meant = known.includes(agentId) ? undefined : closestName(agentId, known);
  if (meant !== undefined)
    warnings.push(`warning: No agent "${agentId}" is configured, so it gets the defaults. Did you mean "${meant}"?`);
  return warnings;
}
