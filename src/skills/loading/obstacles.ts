import { shellQuote } from "../../core/base/inert-text.js";
import { formatKeyPath } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import type { Place } from "./place.js";
import { agentAllowlist, type SkillStatus } from "./status.js";

/** One thing that keeps a skill from being used, and what would clear it. */
export interface Obstacle {
  gate: string;
  reason: string;
  fix: string;
}

export function obstaclesOf(status: SkillStatus, context: Context, place: Place): Obstacle[] {
  const { skill, missing } = status;
  const name = shellQuote(skill.name);
  const found: Obstacle[] = [];
  const add = (gate: string, reason: string, fix: string): void => void found.push({ gate, reason, fix });
  const installs = (program: string): boolean =>
    // An environment brings a `uv` that runs the skill's scripts.
    (program === "uv" && skill.mayHoldCode === true) ||
    (skill.install?.some(({ bins }) => bins.length === 0 || bins.includes(program)) ?? false);
  const askFor =
    context.principal.kind === "operator"
      ? "Run"
      : "For a Python or Node package, call skill_setup. Otherwise the operator can run";
  const installFix = (programs: string[]): string =>
    `${programs.some(installs) ? `${askFor} \`skillmoat skills deps ${name}\`` : "Install it"}. Searched: ${place.searched(skill)}.`;

  if (status.disabled) add("enabled", "it is disabled", `Run \`skillmoat skills enable ${name}\`.`);
  if (status.blockedByAllowlist)
    add("allowBundled", "it is not in skills.allowBundled", `Add "${skill.name}" to skills.allowBundled.`);
  if (skill.gates.unreadable) add("metadata", skill.gates.unreadable, `Correct the gates in ${skill.filePath}.`);
  if (missing.os.length > 0)
    add("os", `it runs only on ${missing.os.join(" or ")}`, "Use it there, or connect such a machine as a node.");
  for (const program of missing.bins) add("bins", `the program ${program} is missing`, installFix([program]));
  if (missing.anyBins.length > 0) add("anyBins", `it needs one of ${missing.anyBins.join(", ")}`, installFix(missing.anyBins));
  for (const variable of missing.env) {
    const key = formatKeyPath([
      "skills",
      "entries",
      skill.key,
      ...(variable === skill.primaryEnv ? ["apiKey"] : ["env", variable]),
    ]);
    add("env", `${variable} is not set`, `Set it in the environment or a .env file, or set ${key} in the config.`);
  }
  for (const key of missing.config)
    add("config", `the setting ${key} is off`, `Run \`skillmoat config set ${shellQuote(key)} true\`.`);
  if (status.blockedByAgentFilter) {
    const key = context.agent.skills ? `the skills list of agent ${context.agentId}` : "agents.defaults.skills";
    const allowed = agentAllowlist(context)?.join(", ") || "nothing";
    add("agent", `agent ${context.agentId} may not use it`, `Add "${skill.name}" to ${key}, which now allows: ${allowed}.`);
  }
  return found;
}
