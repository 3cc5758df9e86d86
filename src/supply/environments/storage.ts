// An environment's folder: its record, its builds and the plans that wait for approval.

import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { digestOf } from "../../core/base/digest.js";
import { isInside, statOf } from "../../core/base/paths.js";
import { removeTree } from "../../core/base/remove-tree.js";
import { ownFormat, readVersioned } from "../../core/base/versioned-json.js";
import type { Context } from "../../core/context/context.js";
import { LIFETIME_MS } from "../../guard/approvals/requests.js";
import {
  type EnvironmentRecord,
  environmentsDir,
  MAX_RECORD_BYTES,
  RECORD_FILE,
  readRecord,
  readRecordFile,
} from "../../skills/loading/environments.js";
import { LOCKFILE_NAME, type LockedEnvironment, readLockedEnvironments, writeLockedEnvironment } from "../install/lockfile.js";
import { PLAN_FORMAT, type Plan } from "./plan.js";

const PLAN_FILE = "plan.json";
const MAX_WAITING_PLANS = 5;
/** One approval lifetime for the request to be answered, and another for the answer to be used. */
const PLAN_LIFETIME_MS = 2 * LIFETIME_MS;

const prefixOf = (baseDir: string): string => `${digestOf(baseDir).slice(0, 12)}-`;

export function environmentFolder(context: Context, baseDir: string, target: string): string {
  const folder = path.join(environmentsDir(context), prefixOf(baseDir) + digestOf(target).slice(0, 6));
  const reading = readRecordFile(folder);
  if (reading && "newer" in reading) throw reading.newer;
  return folder;
}

/** Switches the skill to a finished build. The record is replaced atomically. */
export function saveRecord(folder: string, record: EnvironmentRecord): void {
  writeAtomically(path.join(folder, RECORD_FILE), JSON.stringify(record));
}

/** Written last, so a plan folder without this file was interrupted. */
export function savePlan(planDir: string, plan: Plan): void {
  writeAtomically(path.join(planDir, PLAN_FILE), JSON.stringify(plan));
}

export function readPlan(planDir: string): Plan | undefined {
  const format = { version: PLAN_FORMAT, schema: ownFormat<Plan>(PLAN_FORMAT) };
  const reading = readVersioned(path.join(planDir, PLAN_FILE), MAX_RECORD_BYTES, format);
  return reading && "value" in reading ? reading.value : undefined;
}

/** A build's lockfile entry. The npm tree comes from the copy of the plan that is saved in the build's folder. */
export function lockOf(folder: string, { named, packages, build }: EnvironmentRecord): LockedEnvironment {
  return { named, packages, npmTree: readPlan(path.join(folder, build))?.node?.tree };
}

/** Newest first. */
export function waitingPlans(folder: string): string[] {
  const plans = fs
    .readdirSync(folder)
    .filter((name) => name.startsWith("plan-"))
    .map((name) => ({
      planDir: path.join(folder, name),
      savedAt: statOf(path.join(folder, name, PLAN_FILE))?.mtimeMs ?? 0,
    }));
  const fresh = plans.filter(({ savedAt }) => Date.now() - savedAt < PLAN_LIFETIME_MS).sort((a, b) => b.savedAt - a.savedAt);
  return fresh.slice(0, MAX_WAITING_PLANS).map(({ planDir }) => planDir);
}

/**
 * Removes failed and replaced builds and expired plans, but keeps the previous build, which may still be in use. The caller must
 * hold the folder's lock.
 */
export function removeStaleBuilds(folder: string): void {
  const record = readRecord(folder);
  const kept = [
    RECORD_FILE,
    record?.build,
    record?.previousBuild,
    ...waitingPlans(folder).map((planDir) => path.basename(planDir)),
  ];
  for (const name of fs.readdirSync(folder)) if (!kept.includes(name)) removeTree(path.join(folder, name));
  if (fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
}

/** Removes the skill's environments for every back end. */
export function removeEnvironments(context: Context, baseDir: string): void {
  const root = environmentsDir(context);
  const names = statOf(root) ? fs.readdirSync(root).filter((name) => name.startsWith(prefixOf(baseDir))) : [];
  for (const name of names) {
    fs.rmSync(path.join(root, name, RECORD_FILE), { force: true });
    removeTree(path.join(root, name));
  }
}

/**
 * A workspace's skills use its lockfile, and all others use the state folder's. `skillPath` is the skill's folder before links
 * are resolved.
 */
export function lockLocationOf(
  { workspaceDir, agentWorkspaceDir, locations }: Context,
  skillPath: string,
): { file: string; key: string } {
  const workspace = [workspaceDir, agentWorkspaceDir].find((folder) => folder !== undefined && isInside(folder, skillPath));
  const workDir = workspace !== undefined && !isInside(locations.managedSkillsDir, skillPath) ? workspace : locations.stateDir;
  const key = isInside(workDir, skillPath) ? path.relative(workDir, skillPath).split(path.sep).join("/") : skillPath;
  return { file: path.join(workDir, LOCKFILE_NAME), key };
}

export function readLock(context: Context, skillPath: string): LockedEnvironment | undefined {
  const { file, key } = lockLocationOf(context, skillPath);
  return readLockedEnvironments(file)[key];
}

export function writeLock(context: Context, skillPath: string, locked: LockedEnvironment | null): void {
  const { file, key } = lockLocationOf(context, skillPath);
  if (locked === null && readLock(context, skillPath) === undefined) return;
  // The transaction keeps two set-ups from writing over each other's entry.
  context.store.transaction(() => writeLockedEnvironment(file, key, locked));
}
