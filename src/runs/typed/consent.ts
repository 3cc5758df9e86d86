// The requests that typed runs need: to let an agent show a skill a new path, and to apply anything.

import { digestOf } from "../../core/base/digest.js";
import { refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { RequestContent } from "../../guard/approvals/requests.js";
import { appendEvent } from "../../guard/audit/events.js";
import { notePermissionUse, permissionId } from "../../guard/audit/permission-use.js";
import { ruleAgainst } from "../../guard/sandbox/profile/path-rules.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { claimKeyOwnership } from "../../guard/secrets/key-owners.js";
import { redactorFor, secretInputs } from "../../guard/secrets/known-values.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { skillEntry } from "../../skills/loading/status.js";
import type { Step } from "../changes/step.js";
import type { Pending } from "../records/pending.js";
import { askPerson } from "../records/pending.js";
import type { Run } from "../records/records.js";
import type { RunInputs } from "./inputs.js";
import { PATH_KIND, PATH_REQUEST, type PathDetails, PLAN_KIND, PLAN_REQUEST, type PlanDetails, planRequest } from "./requests.js";

/** Whether the settings under this skill's name belong to its folder. Another folder with the same name doesn't inherit them. */
async function isTrusted(context: Context, skill: TypedSkill): Promise<boolean> {
  const otherOwner = await claimKeyOwnership(context, skill);
  if (otherOwner)
    context.interaction.notice(`The paths and autoApply of ${skill.key} belong to ${otherOwner}, so ${skill.path} asks instead.`);
  return otherOwner === undefined;
}

/** Approval of a run's folders lasts until its plan is decided, so that repeating the call doesn't ask for them twice. */
function hasOpenPlan({ store, agentId, sessionKey }: Context, { baseDir }: TypedSkill, roots: readonly string[]): boolean {
  const sql = `SELECT details FROM approval_requests
    WHERE kind = 'plan' AND agent = ? AND session = ? AND closed IS NULL AND expires_at > ?`;
  const plans = store.all<{ details: string }>(sql, agentId, sessionKey, Date.now());
  return plans.some(({ details }) => {
    const plan = JSON.parse(details) as PlanDetails;
    return plan.baseDir === baseDir && digestOf(plan.roots) === digestOf(roots);
  });
}

/** Refuses state and credential folders to everyone, and asks before an agent shows a skill a path outside its usual folders. */
export async function consentToPaths(context: Context, skill: TypedSkill, inputs: RunInputs): Promise<Pending | undefined> {
  const rules = protectedPaths(context);
  for (const root of inputs.roots) {
    const what = ruleAgainst(rules, root, "read")?.what;
    if (what === undefined) continue;
    appendEvent(context, {
      action: "skill.run",
      outcome: "denied",
      subject: skill.name,
      skill: skill.name,
      details: { path: root },
    });
    throw refusal("protected_path", msg`${root} belongs to ${what}, which no skill may see.`, "Name a folder of your own files.");
  }
  if (context.principal.kind === "operator") return undefined;
  const outside = (paths: string[], locations: string[]): string[] =>
    paths.filter((path) => !locations.some((location) => isInside(location, path)));
  const beyond = outside(inputs.roots, [realPathOf(context.workspaceDir), skill.baseDir]);
  const granted = [...(skillEntry(context, skill).paths ?? []).map(realPathOf), ...inputs.configuredRoots];
  const paths = beyond.length > 0 && granted.length > 0 && (await isTrusted(context, skill)) ? outside(beyond, granted) : beyond;
  const spared = beyond.filter((path) => !paths.includes(path));
  for (const location of skillEntry(context, skill).paths ?? []) {
    const isUsed = spared.some((path) => isInside(realPathOf(location), path));
    if (isUsed) notePermissionUse(context, permissionId("skill path", skill.key, location));
  }
  if (paths.length === 0 || hasOpenPlan(context, skill, inputs.roots)) return undefined;
  const details: PathDetails = { skill: skill.name, key: skill.key, baseDir: skill.baseDir, paths };
  const content: RequestContent<PathDetails> = {
    kind: PATH_KIND,
    digest: digestOf(details),
    summary: `let ${skill.name} read ${paths.join(", ")}`,
    details,
  };
  return askPerson(context, PATH_REQUEST, content, "With allow-always it is remembered. Then repeat this call.");
}

/** Lets an apply go ahead, or says what it waits for. `preview_only: false` from an agent is no consent. */
export async function consentToApply(
  context: Context,
  skill: TypedSkill,
  run: Run,
  steps: readonly Step[] | undefined,
  allowDestructive: boolean,
): Promise<Pending | undefined> {
  if (context.principal.kind === "operator") {
    if (!run.destructive || allowDestructive) return undefined;
    appendEvent(context, {
      action: "run.apply",
      outcome: "denied",
      subject: run.id,
      skill: run.skill,
      details: { reason: "destructive" },
    });
    const why = skill.manifest.destructive ? msg`${skill.name} is marked destructive` : msg`The plan moves files to the trash`;
    throw refusal(
      "destructive",
      msg`${why}, so nothing was changed.`,
      msg`To go ahead: \`skillmoat apply ${run.id} --allow-destructive\``,
    );
  }
  if (steps?.length === 0) return undefined;
  if (!run.destructive && skillEntry(context, skill).autoApply === true && (await isTrusted(context, skill))) {
    notePermissionUse(context, permissionId("autoApply", skill.key));
    return undefined;
  }
  const { digest, ...shown } = planRequest(run, steps);
  const content = { kind: PLAN_KIND, digest, ...redactorFor(context, secretInputs(run.inputs)).value(shown) } as const;
  return askPerson(context, PLAN_REQUEST, content, `Then apply run ${run.id} (run_apply).`);
}
