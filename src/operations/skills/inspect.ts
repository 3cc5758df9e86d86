import { execTargetFor } from "../../agents/sessions/exec-target.js";
import type { Context } from "../../core/context/context.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { environmentJudge, missingEnvironmentCall } from "../../skills/loading/environment-status.js";
import { requireSkill } from "../../skills/loading/find.js";
import { loadSkills } from "../../skills/loading/load.js";
import { noticeMisspeltSkillSettings } from "../../skills/loading/near-names.js";
import { obstaclesOf } from "../../skills/loading/obstacles.js";
import { agentAllowlist, skillJudge } from "../../skills/loading/status.js";
import { noticeUntrustedSkills } from "../../skills/loading/untrusted.js";
import type { InputOf, ResultOf } from "../operation.js";
import { suggestAccess } from "../secrets/suggestions.js";
import { rowOf } from "./list.js";
import type { skillsCheck, skillsInfo } from "./operations.js";

export async function describeSkill(
  context: Context,
  { name }: InputOf<typeof skillsInfo>,
): Promise<ResultOf<typeof skillsInfo>> {
  const execTarget = await execTargetFor(context);
  const status = await requireSkill(context, name, execTarget);
  const { filePath, baseDir, shadows, key, version, manifest } = status.skill;
  const environmentOf = await environmentJudge(context, [status.skill], environmentTarget(context, "sandbox"));
  return {
    ...rowOf(status, environmentOf(status.skill)),
    filePath,
    baseDir,
    shadows,
    inputs: manifest?.inputs ?? {},
    outputs: manifest?.outputs ?? {},
    skillKey: key,
    version,
    effects: manifest?.effects,
    destructive: manifest?.destructive,
    obstacles: obstaclesOf(status, context, execTarget),
  };
}

export async function checkSkills(context: Context): Promise<ResultOf<typeof skillsCheck>> {
  noticeUntrustedSkills(context);
  const execTarget = await execTargetFor(context);
  const { skills, problems } = await loadSkills(context);
  noticeMisspeltSkillSettings(context, skills);
  const statuses = skills.map(skillJudge(context, execTarget));
  const environmentOf = await environmentJudge(context, skills, environmentTarget(context, "sandbox"));
  const missingEnvironments = statuses
    .filter(
      ({ skill, disabled, blockedByAgentFilter }) => !disabled && !blockedByAgentFilter && environmentOf(skill) === "missing",
    )
    .map(({ skill }) => ({
      name: skill.name,
      path: skill.path,
      reason: "its environment is missing: the packages that it declares are not installed",
      fix: `Run ${missingEnvironmentCall(context, skill)}.`,
    }));
  const notReady = statuses
    .filter(({ usable }) => !usable)
    .map((status) => {
      const obstacles = obstaclesOf(status, context, execTarget);
      const reason = obstacles.map((each) => each.reason).join("; ");
      const fix = obstacles.map((each) => each.fix).join(" ");
      return { name: status.skill.name, path: status.skill.path, reason, fix, obstacles };
    });
  const allowlist = agentAllowlist(context);
  for (const name of allowlist?.filter((listed) => !skills.some((skill) => skill.name === listed)) ?? []) {
    context.interaction.notice(`The allowlist of agent ${context.agentId} names "${name}", but no skill has exactly that name.`);
  }
  const unreadable = problems.filter(({ severity, code }) => severity === "error" || code === "unreadable_gates");
  const counts = {
    total: skills.length,
    ready: skills.length - notReady.length,
    notReady: notReady.length,
    unreadable: new Set(unreadable.map(({ path }) => path)).size,
    warnings: problems.length - unreadable.length,
  };
  const wanted = statuses.flatMap(({ skill, disabled, blockedByAgentFilter }) =>
    disabled || blockedByAgentFilter ? [] : [skill],
  );
  const suggestions = suggestAccess(context, wanted);
  return { agent: context.agentId, allowlist: allowlist ?? null, counts, notReady, missingEnvironments, suggestions, problems };
}
