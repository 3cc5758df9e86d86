// Gives a skill its environment: resolve, ask, build, record.

import path from "node:path";
import { digestOf } from "../../core/base/digest.js";
import { failure, invalid, toSkillmoatError } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { obtainApproval } from "../../guard/approvals/answers.js";
import { decideRequest, findOpenRequest, findOrCreateRequest } from "../../guard/approvals/requests.js";
import { appendEvent } from "../../guard/audit/events.js";
import { environmentTarget } from "../../guard/exec/runtime.js";
import type { Declared } from "../../skills/format/declared-packages.js";
import { MANAGERS, type Manager, type PackageSpecs, packageNameOf, specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { declaredBy } from "../../skills/loading/environment-status.js";
import {
  ENVIRONMENT_FORMAT,
  type EnvironmentRecord,
  findEnvironment,
  HOST_TARGET,
  type Package,
  RECORD_FILE,
  readRecord,
} from "../../skills/loading/environments.js";
import type { LockedEnvironment } from "../install/lockfile.js";
import { buildEnvironment } from "./build.js";
import { findNode, resolveNode } from "./node.js";
import { PACKAGES_REQUEST, packagesRequest, packageText } from "./packages-request.js";
import { isSamePackage, type Pins, PLAN_FORMAT, type Plan, packagesOf } from "./plan.js";
import { findPython, resolvePython } from "./python.js";
import {
  environmentFolder,
  npmTreeOf,
  readLock,
  readPlan,
  savePlan,
  saveRecord,
  tidy,
  waitingPlans,
  writeLock,
} from "./storage.js";
import { makeFolder, type Workbench } from "./workbench.js";

const MAX_SPECS = 300;
const MAX_PACKAGES = 3000;

export interface SetupRequest extends Partial<PackageSpecs> {
  /** Forgets what was named before, and every locked version. */
  reset?: boolean | undefined;
  /** Restores exactly what a lockfile pins. */
  locked?: LockedEnvironment | undefined;
  /** The operator's yes, given in advance. */
  yes?: boolean | undefined;
  waitSeconds?: number | undefined;
  /** Resolves, and asks for nothing. */
  dryRun?: boolean | undefined;
}

export interface Setup {
  /** `none`: it needs no packages. */
  status: "none" | "ready" | "planned" | "needs_approval" | "denied";
  /** Those that it has when it is ready, and otherwise those that it would have. */
  packages: Package[];
  approvalId: string | null;
  hasChanged: boolean;
}

interface Job extends Workbench {
  owner: Skill;
  target: string;
  folder: string;
  declared: Declared;
  request: SetupRequest;
  /** The last good build, even where its Python is gone. */
  record: EnvironmentRecord | undefined;
}

export function checkSpecs(request: Partial<PackageSpecs>): void {
  for (const manager of MANAGERS) {
    const bad = request[manager]?.find((spec) => spec.includes(";") || packageNameOf(manager, spec) === undefined);
    if (bad === undefined) continue;
    const example = manager === "pip" ? "pypdf or pypdf==5.1.0" : "docx or docx@9.5.1";
    const shown = bad.replace(/(?<=:\/\/)[^/\s]*@/g, "").slice(0, 200);
    throw invalid(
      "invalid_package",
      `"${shown}" is not a package's name and version.`,
      `Write it like ${example}. An address, a path or an option is never accepted.`,
    );
  }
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
      return await setUp({
        context,
        skill: skill.name,
        scratch,
        owner: skill,
        target,
        folder,
        declared,
        request,
        record: readRecord(folder),
      });
    } finally {
      tidy(folder);
    }
  });
}

async function setUp(job: Job): Promise<Setup> {
  const { context, owner, folder, declared, request, record } = job;
  // Another machine, or another back end, may have locked versions for this skill.
  const start = request.reset
    ? undefined
    : (request.locked ?? (record && { ...record, npmTree: npmTreeOf(folder, record) }) ?? readLock(context, owner.path));
  const asked = specsKey({ pip: request.pip ?? [], npm: request.npm ?? [] });
  const resumed = asked === "" && !request.reset && !request.locked ? answeredPlan(job) : undefined;
  const named = resumed?.plan.named ?? withAdded(start?.named ?? { pip: [], npm: [] }, request);
  if (specsKey(declared) === "" && specsKey(named) === "") {
    if (record !== undefined && !request.dryRun) removeTree(path.join(folder, RECORD_FILE));
    if (!request.dryRun) writeLock(context, owner.path, null);
    return { status: "none", packages: [], approvalId: null, hasChanged: record !== undefined };
  }
  if (record !== undefined && (await isSatisfied(job, record, named))) {
    // A package that came with another is now wanted for itself.
    if (!request.dryRun) commit(job, { ...record, named });
    return { status: "ready", packages: record.packages, approvalId: null, hasChanged: false };
  }

  const planDir =
    resumed?.planDir ??
    path.join(folder, `plan-${digestOf([specsKey(declared), specsKey(named), request.reset, request.locked]).slice(0, 12)}`);
  const pins = { packages: start?.packages ?? [], npmTree: start?.npmTree, areBinding: request.locked !== undefined };
  const plan = openPlan(job, planDir) ?? (await resolve(job, named, pins, planDir));
  const outcome = request.dryRun ? { status: "planned" as const, approvalId: null } : await seekYes(job, plan);
  if (outcome.status !== "ready") {
    if (outcome.status === "denied") removeTree(planDir);
    return {
      ...outcome,
      packages: packagesOf(plan).map(({ manager, name, version }) => ({ manager, name, version })),
      hasChanged: false,
    };
  }
  return { ...outcome, packages: await install(job, plan, planDir), hasChanged: true };
}

/** A new spec for a package takes the place of an older one, unless it only repeats the name. */
function withAdded(named: PackageSpecs, request: SetupRequest): PackageSpecs {
  const merge = (manager: Manager): string[] => {
    const byName = new Map(named[manager].map((spec) => [packageNameOf(manager, spec), spec]));
    for (const spec of request[manager] ?? []) {
      const name = packageNameOf(manager, spec);
      if (!(byName.has(name) && isBareName(spec))) byName.set(name, spec);
    }
    return [...byName.values()];
  };
  return { pip: merge("pip"), npm: merge("npm") };
}

function isBareName(spec: string): boolean {
  return /^@?[\w./-]+$/.test(spec);
}

async function isSatisfied(job: Job, record: EnvironmentRecord, named: PackageSpecs): Promise<boolean> {
  const { context, owner, target, declared, request } = job;
  if (request.reset || record.declared !== specsKey(declared) || !findEnvironment(context, owner.baseDir, target)) return false;
  const isAsLocked = (request.locked?.packages ?? []).every((locked) =>
    record.packages.some((each) => isSamePackage(each, locked)),
  );
  // Node finds only the packages at the top of the tree, so there a dependency does not count.
  const hasWheel = (spec: string): boolean =>
    isBareName(spec) && record.packages.some(({ manager, name }) => manager === "pip" && name === packageNameOf("pip", spec));
  const hasNamed =
    named.pip.every((spec) => record.named.pip.includes(spec) || hasWheel(spec)) &&
    named.npm.every((spec) => record.named.npm.includes(spec));
  if (!isAsLocked || !hasNamed) return false;
  if (target === HOST_TARGET) return true;
  // An image can be rebuilt under its old name, with other interpreters.
  const python = record.python && (await findPython(job, declared.pythonMinor));
  const node = record.node && (await findNode(job));
  return (
    python?.executable === record.python?.executable &&
    python?.version === record.python?.version &&
    node?.version === record.node?.version
  );
}

function requestFor({ owner, target, record }: Job, plan: Plan): ReturnType<typeof packagesRequest> {
  return packagesRequest(owner, target, plan, record?.packages ?? []);
}

/** The plan in that folder, if its request is still open. The index may have moved on, but the person saw this one. */
function openPlan(job: Job, planDir: string): Plan | undefined {
  const plan = readPlan(planDir);
  const isCurrent = plan?.declared === specsKey(job.declared);
  return isCurrent && findOpenRequest(job.context, "packages", requestFor(job, plan).digest) ? plan : undefined;
}

/** A call that names nothing goes on with the request that is open, so that a yes is not lost to a model's shorter repeat. */
function answeredPlan(job: Job): { plan: Plan; planDir: string } | undefined {
  for (const planDir of waitingPlans(job.folder)) {
    const plan = openPlan(job, planDir);
    if (plan !== undefined) return { plan, planDir };
  }
  return undefined;
}

async function resolve(job: Job, named: PackageSpecs, pins: Pins, planDir: string): Promise<Plan> {
  const { context, declared, skill } = job;
  const pip = [...declared.pip, ...named.pip];
  const npm = [...declared.npm, ...named.npm];
  if (pip.length + npm.length > MAX_SPECS) throw tooMany(skill, MAX_SPECS);
  removeTree(planDir);
  makeFolder(planDir);
  context.interaction.progress?.("Resolving packages", 0, 3);
  const plan: Plan = { version: PLAN_FORMAT, declared: specsKey(declared), named };
  if (pip.length > 0) plan.python = await resolvePython(job, await findPython(job, declared.pythonMinor), pip, pins, planDir);
  if (npm.length > 0) plan.node = await resolveNode(job, await findNode(job), npm, pins);
  context.interaction.progress?.("Resolving packages", 3, 3);
  if (packagesOf(plan).length > MAX_PACKAGES) throw tooMany(skill, MAX_PACKAGES);
  savePlan(planDir, plan);
  return plan;
}

function tooMany(skill: string, limit: number): Error {
  return failure(
    "too_many_packages",
    `${skill} would need more than ${limit} packages.`,
    "Ask for fewer; `skills deps --reset` forgets those named before.",
  );
}

async function seekYes(job: Job, plan: Plan): Promise<Pick<Setup, "status" | "approvalId">> {
  const { context, skill, request } = job;
  const content = requestFor(job, plan);
  const logStart = (): void =>
    void appendEvent(context, { action: "environment", outcome: "started", subject: content.summary, skill });
  if (!content.details.packages.some(({ isNew }) => isNew)) {
    logStart();
    return { status: "ready", approvalId: null };
  }
  const filed = request.yes && context.principal.kind === "operator" ? findOrCreateRequest(context, content) : undefined;
  if (filed?.status === "pending") decideRequest(context, filed.id, "allow-once");
  const { request: answered, spend } = await obtainApproval(
    context,
    PACKAGES_REQUEST,
    content,
    (request.waitSeconds ?? 0) * 1000,
  );
  if (answered.status === "pending") return { status: "needs_approval", approvalId: answered.id };
  return { status: spend(logStart) ? "ready" : "denied", approvalId: answered.id };
}

async function install(job: Job, plan: Plan, planDir: string): Promise<Package[]> {
  const { context, owner, skill, target, folder, declared, record } = job;
  const event = { action: "environment", skill, subject: owner.baseDir };
  try {
    const { baseDir } = owner;
    const built = await buildEnvironment(job, { folder, baseDir, declared, plan, planDir });
    commit(job, {
      version: ENVIRONMENT_FORMAT,
      baseDir,
      target,
      declared: plan.declared,
      named: plan.named,
      ...built,
      previousBuild: record?.build,
    });
    appendEvent(context, { ...event, outcome: "done", details: { packages: built.packages.map(packageText) } });
    return built.packages;
  } catch (error) {
    appendEvent(context, { ...event, outcome: "failed", details: { code: toSkillmoatError(error).code } });
    throw error;
  } finally {
    removeTree(planDir);
  }
}

function commit({ context, owner, folder }: Job, record: EnvironmentRecord): void {
  saveRecord(folder, record);
  writeLock(context, owner.path, { named: record.named, packages: record.packages, npmTree: npmTreeOf(folder, record) });
}
