import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { joined, msg } from "../../core/base/message.js";
import { suggestion } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../format/skill.js";
import { withoutPlugin } from "../format/skill.js";
import { type ExecTarget, machineExecTarget } from "./exec-target.js";
import { loadSkills } from "./load.js";
import { obstaclesOf } from "./obstacles.js";
import { type SkillStatus, skillJudge } from "./status.js";
import { noticeUntrustedSkills } from "./untrusted.js";
import { watchedSkill } from "./watched.js";

export async function skillStatuses(
  context: Context,
  execTarget: ExecTarget = machineExecTarget(context),
): Promise<SkillStatus[]> {
  return judgeSkills(context, execTarget, (await loadSkills(context)).skills);
}

/** The statuses of the loaded skills, and of any that exist only on `execTarget`, such as a node's. */
export async function judgeSkills(context: Context, execTarget: ExecTarget, skills: Skill[]): Promise<SkillStatus[]> {
  await execTarget.prepare?.(skills);
  return (execTarget.withOwnSkills?.(skills) ?? skills).map(skillJudge(context, execTarget));
}

/** Finds a skill by name. If none has that name, it also tries `plugin:name` and the name in each skill's own files. */
export function skillNamed(skills: readonly Skill[], name: string): Skill | undefined {
  const bare = withoutPlugin(name);
  return (
    skills.find((skill) => skill.name === name) ??
    skills.find((skill) => skill.name === bare) ??
    skills.find((skill) => skill.ownName === bare)
  );
}

/** Finds a skill by name, even an unusable one. An agent is refused a skill that is not on its allowlist. */
export async function requireSkill(
  context: Context,
  name: string,
  execTarget: ExecTarget = machineExecTarget(context),
): Promise<SkillStatus> {
  const watched = await watchedSkill(context, name);
  const { skills, problems } = watched ? { skills: [watched], problems: [] } : await loadSkills(context);
  const judge = skillJudge(context, execTarget);
  const isAgent = context.principal.kind !== "operator";
  const skill = skillNamed(execTarget.withOwnSkills?.(skills) ?? skills, name);
  if (skill !== undefined) {
    await execTarget.prepare?.([skill]);
    const status = judge(skill);
    if (!(isAgent && status.blockedByAgentFilter)) return status;
    throw refusal(
      "skill_not_allowed",
      msg`Agent ${context.agentId} may not use ${name}.`,
      "Ask the operator to add it to your skills list.",
    );
  }
  const broken = problems.find((problem) => problem.severity === "error" && path.basename(problem.path) === name);
  if (broken && !isAgent) throw invalid("skill_unreadable", msg`${broken.path} did not load. ${broken.message}`, broken.hint);
  noticeUntrustedSkills(context);
  const names = (isAgent ? skills.filter((candidate) => judge(candidate).modelVisible) : skills).map(
    (candidate) => candidate.name,
  );
  const listing = isAgent ? "Search for one with skills_search." : msg`\`skillmoat skills list\` shows them all.`;
  throw invalid("skill_not_found", msg`No skill is named "${name}".`, msg`${suggestion(name, names)}${listing}`);
}

/** The skill of that name, refused unless it passes its gates and the agent's allowlist at this moment. */
export async function requireUsableSkill(
  context: Context,
  name: string,
  execTarget: ExecTarget = machineExecTarget(context),
): Promise<Skill> {
  const status = await requireSkill(context, name, execTarget);
  if (status.usable) return status.skill;
  const obstacles = obstaclesOf(status, context, execTarget);
  const message = msg`${name} can't be used: ${joined(
    obstacles.map(({ texts }) => texts.reason),
    "; ",
  )}.`;
  throw refusal(
    status.eligible ? "skill_not_allowed" : "skill_not_ready",
    message,
    joined(
      obstacles.map(({ texts }) => texts.fix),
      " ",
    ),
  );
}
