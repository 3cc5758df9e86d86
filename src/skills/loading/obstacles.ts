import { shellQuote } from "../../core/base/inert-text.js";
import { asMessage, english, type Message, msg, type Text } from "../../core/base/message.js";
import { formatKeyPath } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import type { ExecTarget } from "./exec-target.js";
import { agentAllowlist, type SkillStatus } from "./status.js";

/** One thing that keeps a skill from being used, and what would clear it. */
export interface Obstacle {
  gate: string;
  reason: string;
  fix: string;
  texts: { reason: Message; fix: Message };
}

export function obstaclesOf(status: SkillStatus, context: Context, execTarget: ExecTarget): Obstacle[] {
  const { skill, missing } = status;
  const name = shellQuote(skill.name);
  const found: Obstacle[] = [];
  const add = (gate: string, reason: Text, fix: Text): void => {
    found.push({ gate, reason: english(reason), fix: english(fix), texts: { reason: asMessage(reason), fix: asMessage(fix) } });
  };
  const installs = (program: string): boolean =>
    // A skill's environment includes a `uv` launcher, so building the environment provides `uv`.
    (program === "uv" && skill.mayHoldCode === true) ||
    (skill.install?.some(({ bins }) => bins.length === 0 || bins.includes(program)) ?? false);
  const runDeps =
    context.principal.kind === "operator"
      ? msg`Run \`skillmoat skills deps ${name}\``
      : `For a Python or Node package, call skill_setup. Otherwise the operator can run \`skillmoat skills deps ${name}\``;
  const installFix = (programs: string[]): Message =>
    msg`${programs.some(installs) ? runDeps : msg`Install it`}. Searched: ${asMessage(execTarget.searched(skill))}.`;

  if (status.disabled) add("enabled", msg`it is disabled`, msg`Run \`skillmoat skills enable ${name}\`.`);
  if (status.blockedByAllowlist)
    add("allowBundled", msg`it is not in skills.allowBundled`, msg`Add "${skill.name}" to skills.allowBundled.`);
  if (skill.gates.unreadable) add("metadata", skill.gates.unreadable, msg`Correct the gates in ${skill.filePath}.`);
  if (missing.os.length > 0)
    add("os", msg`it runs only on ${missing.os.join(" or ")}`, msg`Use it there, or connect such a machine as a node.`);
  for (const program of missing.bins) add("bins", msg`the program ${program} is missing`, installFix([program]));
  if (missing.anyBins.length > 0) add("anyBins", msg`it needs one of ${missing.anyBins.join(", ")}`, installFix(missing.anyBins));
  for (const variable of missing.env) {
    const field = variable === skill.primaryEnv ? ["apiKey"] : ["env", variable];
    const key = formatKeyPath(["skills", "entries", skill.key, ...field]);
    add("env", msg`${variable} is not set`, msg`Set it in the environment or a .env file, or set ${key} in the config.`);
  }
  for (const key of missing.config)
    add("config", msg`the setting ${key} is off`, msg`Run \`skillmoat config set ${shellQuote(key)} true\`.`);
  if (status.blockedByAgentFilter) {
    const key = context.agent.skills ? msg`the skills list of agent ${context.agentId}` : "agents.defaults.skills";
    const allowed = agentAllowlist(context)?.join(", ") || "nothing";
    add("agent", msg`agent ${context.agentId} may not use it`, msg`Add "${skill.name}" to ${key}, which now allows: ${allowed}.`);
  }
  return found;
}
