// Gives a skill its environment: resolve, ask, build, record.

import fs from "node:fs";
import path from "node:path";
import { digestOf } from "../../core/base/digest.js";
import { failure, toSkillmoatError } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { appendEvent } from "../../guard/audit/events.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import type { PackageSpecs } from "../../skills/format/package-specs.js";
import { specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { declaredBy } from "../../skills/loading/environment-status.js";
import type { EnvironmentRecord, Package } from "../../skills/loading/environments.js";
import {
  ENVIRONMENT_FORMAT,
  findEnvironment,
  MACHINE_TARGET,
  RECORD_FILE,
  readRecord,
} from "../../skills/loading/environments.js";
import type { LockedEnvironment } from "../install/lockfile.js";
import { openPlan, seekApprovalOfPlan } from "./approval.js";
import { buildEnvironment } from "./build.js";
import { makeFolder, type SetupRequest, type SetupTask } from "./build-steps.js";
import { checkSpecs, hasNamed, withAdded } from "./named-packages.js";
import { findNode, resolveNode } from "./node.js";
import { packageText } from "./packages-request.js";
import type { PlannedPackage } from "./plan.js";
import { type Pins, PLAN_FORMAT, type Plan, packagesOf } from "./plan.js";
import { findPython, resolvePython } from "./python.js";
import {
  environmentFolder,
  lockOf,
  readLock,
  readPlan,
  removeStaleBuilds,
  savePlan,
  saveRecord,
  waitingPlans,
  writeLock,
} from "./storage.js";

const MAX_SPECS = 300;
const MAX_PACKAGES = 3000;

export interface Setup {
  /** `none`: it needs no packages. */
  status: "none" | "ready" | "planned" | "needs_approval" | "denied";
  /** The installed packages if the status is `ready`, and otherwise the planned ones. */
  packages: PlannedPackage[];
  approvalId: string | null;
  hasChanged: boolean;
}

/** The caller has checked the skill's scan. */
export async function setUpEnvironment(context: Context, skill: Skill, request: SetupRequest): Promise<Setup> {
  checkSpecs(request);
  const target = environmentTarget(context, "sandbox");
  const folder = environmentFolder(context, skill.baseDir, target);
  const declared = await declaredBy(context, skill);
  for (const remark of declared.leftOut) context.interaction.notice(remark);
  return withPathLocks(context.store, [folder], async () => {
    const scratch = makeFolder(path.join(folder, newId("scratch")));
    try {
      return await setUp({ context, skill, scratch, target, folder, declared, request, record: readRecord(folder) });
    } finally {
      removeStaleBuilds(folder);
    }
  });
}

async function setUp(task: SetupTask): Promise<Setup> {
  const { folder, declared, request, record } = task;
  const start = startingPoint(task);
  // A call that names no packages continues the open request, so that an approval isn't lost when a model retries with fewer
  // arguments.
  const namesNothing = !(request.pip?.length || request.npm?.length || request.reset || request.locked);
  const resumedDir = namesNothing ? waitingPlans(folder).find((planDir) => openPlan(task, planDir)) : undefined;
  const named = (resumedDir ? readPlan(resumedDir)?.named : undefined) ?? withAdded(start?.named, request);
  if (specsKey(declared) === "" && specsKey(named) === "") return dropEnvironment(task);
  if (record !== undefined && (await isSatisfied(task, record, named))) return keepEnvironment(task, record, named);

  const requestKey = digestOf([specsKey(declared), specsKey(named), request.reset, request.locked]);
  const planDir = resumedDir ?? path.join(folder, `plan-${requestKey.slice(0, 12)}`);
  const pins = { packages: start?.packages ?? [], npmTree: start?.npmTree, areBinding: request.locked !== undefined };
  const plan = openPlan(task, planDir) ?? (await resolve(task, named, pins, planDir));
  const unbuilt = { packages: packagesOf(plan), hasChanged: false };
  if (request.dryRun) return { ...unbuilt, status: "planned", approvalId: null };
  const { status, approvalId, spend } = await seekApprovalOfPlan(task, plan);
  if (status === "needs_approval") return { ...unbuilt, status, approvalId };
  try {
    if (status === "denied") return { ...unbuilt, status, approvalId };
    return { status: "ready", approvalId, packages: await install(task, plan, planDir), hasChanged: true };
  } finally {
    // Spend the approval only now, so that a killed or cancelled build can be retried without a new one. Until then, the folder's
    // lock keeps another set-up from using it.
    if (!task.context.signal?.aborted) {
      spend();
      removeTree(planDir);
    }
  }
}

/**
 * The packages that a request adds to. With no build yet, they come from the lockfile, which another machine or back end may have
 * written.
 */
function startingPoint({ context, skill, folder, request, record }: SetupTask): LockedEnvironment | undefined {
  if (request.reset) return undefined;
  return request.locked ?? (record ? lockOf(folder, record) : readLock(context, skill.path));
}

function dropEnvironment({ context, skill, folder, request, record }: SetupTask): Setup {
  if (!request.dryRun) {
    fs.rmSync(path.join(folder, RECORD_FILE), { force: true });
    writeLock(context, skill.path, null);
  }
  return { status: "none", packages: [], approvalId: null, hasChanged: record !== undefined };
}

function keepEnvironment(task: SetupTask, record: EnvironmentRecord, named: PackageSpecs): Setup {
  // Don't overwrite a lockfile entry just because it differs: it may have come from `git pull`, for `skills sync` to restore.
  const isLockOutdated = specsKey(named) !== specsKey(record.named) || readLock(task.context, task.skill.path) === undefined;
  if (isLockOutdated && !task.request.dryRun) commit(task, { ...record, named });
  return { status: "ready", packages: record.packages, approvalId: null, hasChanged: false };
}

async function isSatisfied(task: SetupTask, record: EnvironmentRecord, named: PackageSpecs): Promise<boolean> {
  const { context, skill, folder, target, declared, request } = task;
  if (request.reset || record.declared !== specsKey(declared) || !hasNamed(record, named)) return false;
  if (findEnvironment(context, skill.baseDir, target) === undefined) return false;
  if (request.locked && !isAsLocked(lockOf(folder, record), request.locked)) return false;
  if (target === MACHINE_TARGET) return true;
  // An image can be rebuilt under its old name, with other interpreters.
  const python = record.python && (await findPython(task, declared.pythonMinor));
  const node = record.node && (await findNode(task));
  const hasSamePython = python?.executable === record.python?.executable && python?.version === record.python?.version;
  return hasSamePython && node?.version === record.node?.version;
}

/**
 * Whether a build matches the lockfile. Dependencies vary between systems, so a missing or extra one is ignored, but a different
 * version is not.
 */
function isAsLocked(built: LockedEnvironment, locked: LockedEnvironment): boolean {
  const isMoved = (own: Package): boolean => {
    const namesakes = locked.packages.filter(({ manager, name }) => manager === own.manager && name === own.name);
    return namesakes.length > 0 && !namesakes.some(({ version }) => version === own.version);
  };
  return specsKey(built.named) === specsKey(locked.named) && !built.packages.some(isMoved);
}

async function resolve(task: SetupTask, named: PackageSpecs, pins: Pins, planDir: string): Promise<Plan> {
  const { context, declared, skill } = task;
  const pip = [...declared.pip, ...named.pip];
  const npm = [...declared.npm, ...named.npm];
  if (pip.length + npm.length > MAX_SPECS) throw tooMany(skill, MAX_SPECS);
  removeTree(planDir);
  makeFolder(planDir);
  context.interaction.progress?.("Resolving packages", 0, 2);
  const plan: Plan = { version: PLAN_FORMAT, declared: specsKey(declared), named };
  if (pip.length > 0) plan.python = await resolvePython(task, await findPython(task, declared.pythonMinor), pip, pins, planDir);
  context.interaction.progress?.("Resolving packages", 1, 2);
  if (npm.length > 0) plan.node = await resolveNode(task, await findNode(task), npm, pins);
  context.interaction.progress?.("Resolving packages", 2, 2);
  if (packagesOf(plan).length > MAX_PACKAGES) throw tooMany(skill, MAX_PACKAGES);
  savePlan(planDir, plan);
  return plan;
}

function tooMany({ name }: Skill, limit: number): Error {
  return failure(
    "too_many_packages",
    `${name} would need more than ${limit} packages.`,
    "Ask for fewer; `skills deps --reset` forgets those named before.",
  );
}

async function install(task: SetupTask, plan: Plan, planDir: string): Promise<Package[]> {
  const { context, skill, target, record } = task;
  const { baseDir } = skill;
  const event = { action: "environment", skill: skill.name, subject: baseDir };
  appendEvent(context, { ...event, outcome: "started", details: { packages: packagesOf(plan).map(packageText) } });
  try {
    const built = await buildEnvironment(task, plan, planDir);
    const { declared, named } = plan;
    commit(task, { version: ENVIRONMENT_FORMAT, baseDir, target, declared, named, ...built, previousBuild: record?.build });
    appendEvent(context, { ...event, outcome: "done" });
    return built.packages;
  } catch (error) {
    appendEvent(context, { ...event, outcome: "failed", details: { code: toSkillmoatError(error).code } });
    throw error;
  }
}

function commit({ context, skill, folder, request }: SetupTask, record: EnvironmentRecord): void {
  saveRecord(folder, record);
  if (request.locked !== undefined) return;
  try {
    writeLock(context, skill.path, lockOf(folder, record));
  } catch (thrown) {
    // Only a notice: the workspace may be read-only, and the environment works without the lockfile.
    const error = toSkillmoatError(thrown);
    if (error.code !== "permission_denied") throw error;
    context.interaction.notice(`warning: the versions of ${skill.name}'s packages are not locked. ${error.message}`);
  }
}
