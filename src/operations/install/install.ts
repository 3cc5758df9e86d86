import { invalid, refusal } from "../../core/base/errors.js";
import { realPathOf } from "../../core/base/paths.js";
import { didYouMean } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import { missingEnvironmentCall, setupCall } from "../../guard/exec/setup-call.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { environmentJudge } from "../../skills/loading/environment-status.js";
import { loadSkills } from "../../skills/loading/load.js";
import { contentHash } from "../../skills/scan/bundle.js";
import { removeEnvironments, writeLock } from "../../supply/environments/storage.js";
import { suggestPackages } from "../../supply/environments/suggestions.js";
import { recoverChanges } from "../../supply/install/change-skill.js";
import { installedIn, skillFolder, workDirOf } from "../../supply/install/installed.js";
import { failedLanding, isSameSource, type Landing, landSkill } from "../../supply/install/land-skill.js";
import { originText } from "../../supply/install/lockfile.js";
import { keyFor, stageSkill } from "../../supply/install/review.js";
import { type Fetched, fetchSkills, parseSource } from "../../supply/install/sources.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsInstall, skillsStage } from "./operations.js";

type Input = InputOf<typeof skillsInstall>;
export type Landings = ResultOf<typeof skillsInstall>;

/** Lands each skill in turn. Where there are several, one's fault is its own result and the others go on. */
export async function landEach<T>(
  context: Context,
  items: T[],
  subjectOf: (item: T) => { name: string; path: string },
  land: (item: T) => Promise<Landing>,
  isSingle: boolean,
): Promise<Landings> {
  const skills: Landing[] = [];
  for (const item of items)
    skills.push(await (isSingle ? land(item) : land(item).catch((error) => failedLanding(subjectOf(item), error))));
  return withEnvironmentStatus(context, skills);
}

/** Says of each skill that is in place whether it lacks packages, and how to get them. */
export async function withEnvironmentStatus(context: Context, landings: Landings["skills"]): Promise<Landings> {
  const loaded = (await loadSkills(context)).skills;
  const skills: Landings["skills"] = [];
  for (const { setup: _outdated, ...landing } of landings) {
    const skill = loaded.find(({ path }) => path === landing.path);
    const isInPlace = skill !== undefined && landing.error === undefined && landing.status !== "staged";
    skills.push(isInPlace ? { ...landing, ...(await environmentAdvice(context, skill)) } : landing);
  }
  return { ...(skills.find(({ error }) => error !== undefined) ?? skills[0]), skills };
}

async function environmentAdvice(context: Context, skill: Skill): Promise<Pick<Landings, "environment" | "setup">> {
  const environment = (await environmentJudge(context, [skill], environmentTarget(context, "sandbox")))(skill);
  if (environment === "missing") return { environment, setup: missingEnvironmentCall(context, skill) };
  const suggested = await suggestPackages(context, skill);
  return specsKey(suggested) === "" ? { environment } : { environment, setup: setupCall(context, skill.name, suggested) };
}

/** Repositories often hold a copy of each skill for each agent. The one nearest the top counts. */
function byKey(context: Context, all: Fetched[]): Map<string, Fetched> {
  const depth = ({ source }: Fetched): number => ("subfolder" in source ? source.subfolder.split("/").length : 0);
  const skills = new Map<string, Fetched>();
  for (const fetched of all.toSorted((a, b) => depth(a) - depth(b))) {
    const key = keyFor(fetched);
    if (skills.has(key))
      context.interaction.notice(`warning: ${originText(fetched.source)} is a second ${key}, and is left out.`);
    else skills.set(key, fetched);
  }
  return skills;
}

async function choose(context: Context, skills: Map<string, Fetched>, input: Input): Promise<string[]> {
  const keys = [...skills.keys()];
  const named = input.skill ?? (input.as !== undefined && keys.length > 1 && skills.has(input.as) ? [input.as] : undefined);
  const unknown = named?.find((name) => !skills.has(name));
  if (unknown !== undefined) {
    throw invalid(
      "skill_not_found",
      `${input.source} holds no skill named ${unknown}.`,
      `${didYouMean(unknown, keys)}It holds: ${keys.join(", ")}.`,
    );
  }
  if (named !== undefined) return [...new Set(named)];
  if (keys.length === 1 || input.all || input.yes || input.dryRun) return keys;
  const answer = await context.interaction.ask?.({
    message: `${input.source} holds several skills. Which one?`,
    choices: [...keys, "(all)"],
  });
  if (answer !== undefined) return answer === "(all)" ? keys : [answer];
  throw invalid(
    "several_skills",
    `${input.source} holds several skills: ${keys.join(", ")}.`,
    "Pick with --skill NAME, or take them all with --all.",
  );
}

export async function install(context: Context, input: Input): Promise<Landings> {
  await recoverChanges(context);
  const workDir = workDirOf(context, input.global);
  const { source, version } = parseSource(context, input.source, workDir, input.registry);
  const skills = byKey(context, await fetchSkills(context, source, { workDir, version, registryFlag: input.registry }));
  const keys = await choose(context, skills, input);
  if (keys.length > 1 && (input.as ?? input.expectHash) !== undefined) {
    throw invalid(
      "several_skills",
      `--as and --expect-hash are for one skill, not for ${keys.join(", ")}.`,
      "Pick one with --skill NAME.",
    );
  }
  const land = async ([key, fetched]: [string, Fetched]): Promise<Landing> => {
    const staged = await stageSkill(context, fetched, workDir, input.as ?? key, input);
    const { name, hash } = staged.review;
    if (input.expectHash !== undefined && input.expectHash !== hash) {
      throw refusal(
        "hash_mismatch",
        `${name} now has the hash ${hash}, not ${input.expectHash}.`,
        "Nothing was installed. Review it again.",
      );
    }
    const known = installedIn(workDir).find((each) => each.key === name);
    const landing = await landSkill(context, staged, known, input, "install");
    const hasLanded = landing.status === "installed" || landing.status === "updated";
    const isAdopted = staged.current !== undefined && contentHash(staged.current) === hash;
    // Packages were approved for one skill, not for whatever takes its folder next.
    if (hasLanded && !isAdopted && !(known && isSameSource(known.source, staged.review.source))) {
      removeEnvironments(context, realPathOf(landing.path));
      writeLock(context, landing.path, null);
    }
    return landing;
  };
  const chosen = [...skills].filter(([key]) => keys.includes(key));
  return landEach(context, chosen, ([name]) => ({ name, path: skillFolder(workDir, name) }), land, keys.length === 1);
}

export function stage(context: Context, input: InputOf<typeof skillsStage>): Promise<Landings> {
  return install(context, { ...input, dryRun: true });
}
