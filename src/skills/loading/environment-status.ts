// Tells whether each skill's environment is built. Declared packages are cached, to keep listings fast.

import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { errnoOf } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import type { Declared } from "../format/declared-packages.js";
import { type PackageSpecs, packageFlags, specsKey } from "../format/package-specs.js";
import { type InstallSpec, isSameStamp, type Skill, type Stamp } from "../format/skill.js";
import { listEnvironments } from "./environments.js";
import { buildStamp } from "./folder-cache.js";
import { stampOf } from "./folder-stamp.js";
import { platformId } from "./status.js";

export type EnvironmentStatus = "none" | "missing" | "ready";

type CachedDeclaration = [stamp: Stamp, sources: string[], key: string];

const CACHE_FILE = "declared-packages.json";

/** The install specs that name a Python or Node package for this system. If several provide the same program, one is kept. */
export function packageInstallSpecs({ machine }: Context, skill: Skill): InstallSpec[] {
  const offered = (skill.install ?? []).filter(({ os }) => os.length === 0 || os.map(platformId).includes(machine.platform));
  const ofKind = (kind: InstallSpec["kind"]): InstallSpec[] => offered.filter((spec) => spec.kind === kind);
  const programsOf = ({ bins }: InstallSpec): readonly string[] => (bins.length > 0 ? bins : skill.gates.bins);
  const fromPython = ofKind("uv").flatMap(programsOf);
  const isCovered = (spec: InstallSpec): boolean =>
    programsOf(spec).length > 0 && programsOf(spec).every((name) => fromPython.includes(name));
  return [...ofKind("uv"), ...ofKind("node").filter((spec) => !isCovered(spec))];
}

export async function declaredBy(context: Context, skill: Skill): Promise<Declared> {
  const { readDeclaredPackages } = await import("../format/declared-packages.js");
  return readDeclaredPackages(skill.baseDir, packageInstallSpecs(context, skill));
}

/** Gives a function that tells, for any of these skills, whether its environment for `target` matches what it declares. */
export async function environmentJudge(
  context: Context,
  skills: readonly Skill[],
  target: string,
): Promise<(skill: Skill) => EnvironmentStatus> {
  const candidates = skills.filter((skill) => (skill.mayHoldCode || skill.install?.length) && skill.remoteText === undefined);
  const declared = await declarationKeys(context, candidates);
  const environments = listEnvironments(context).filter((each) => each.target === target);
  const built = new Map(environments.map((each) => [each.baseDir, each.declared]));
  return ({ baseDir }) => {
    const key = declared.get(baseDir) ?? "";
    if (built.get(baseDir) === key) return "ready";
    return key === "" ? "none" : "missing";
  };
}

async function declarationKeys(context: Context, skills: readonly Skill[]): Promise<Map<string, string>> {
  const keys = new Map<string, string>();
  if (skills.length === 0) return keys;
  const file = path.join(context.locations.cacheDir, CACHE_FILE);
  const cache = readCache(file);
  let hasNews = false;
  for (const skill of skills) {
    const { baseDir } = skill;
    const cached = cache[baseDir];
    if (cached !== undefined && isSameStamp(cached[0], stampWith(skill, cached[1]))) {
      keys.set(baseDir, cached[2]);
      continue;
    }
    const readAt = Date.now();
    const declared = await declaredBy(context, skill);
    const key = specsKey(declared);
    keys.set(baseDir, key);
    const stamp = stampWith(skill, declared.sources, readAt);
    if (stamp === undefined) continue;
    cache[baseDir] = [stamp, declared.sources, key];
    hasNews = true;
  }
  if (hasNews) writeCache(file, cache);
  return keys;
}

/** A stamp of `sources`, joined with the skill's own stamp, which covers its folder and its install specs. */
function stampWith(skill: Skill, sources: readonly string[], readAt?: number): Stamp | undefined {
  const stamp = sources.length === 0 ? [] : stampOf(skill.baseDir, sources, readAt);
  return stamp === undefined || skill.stamp === undefined ? undefined : [...stamp, ...skill.stamp];
}

/** Cache errors are ignored, since they only cost time. */
function readCache(file: string): Record<string, CachedDeclaration> {
  try {
    const saved = JSON.parse(fs.readFileSync(file, "utf8")) as { build: number; folders: Record<string, CachedDeclaration> };
    return saved.build === buildStamp() ? saved.folders : {};
  } catch {
    return {};
  }
}

function writeCache(file: string, cache: Record<string, CachedDeclaration>): void {
  const folders = Object.fromEntries(Object.entries(cache).filter(([baseDir]) => fs.existsSync(baseDir)));
  try {
    writeAtomically(file, JSON.stringify({ build: buildStamp(), folders }), { durable: false });
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
}

/** The call that sets up packages, for use in a hint: a `skill_setup` call for an agent, or a command for the operator. */
export function setupCall({ principal }: Context, name: string, { pip = [], npm = [] }: Partial<PackageSpecs> = {}): string {
  if (principal.kind !== "operator") {
    const lists = Object.entries({ pip, npm }).filter(([, specs]) => specs.length > 0);
    return `skill_setup ${JSON.stringify({ name, ...Object.fromEntries(lists) })}`;
  }
  const flags = packageFlags({ pip, npm });
  return `\`skillmoat skills deps ${[name, ...flags].map(shellQuote).join(" ")}\``;
}

/**
 * The call that builds a skill's declared packages. Without `--environment`, `skills deps` would run its installers unsandboxed.
 */
export function missingEnvironmentCall(context: Context, { name, install }: Skill): string {
  const needsFlag = context.principal.kind === "operator" && Boolean(install?.length);
  return needsFlag ? `\`skillmoat skills deps ${shellQuote(name)} --environment\`` : setupCall(context, name);
}
