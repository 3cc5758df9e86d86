import { invalid, refusal } from "../../core/base/errors.js";
import { didYouMean } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import { recoverChanges } from "../../supply/install/change-skill.js";
import { installedIn, skillFolder, workDirOf } from "../../supply/install/installed.js";
import { failedLanding, type Landing, landSkill } from "../../supply/install/land-skill.js";
import { originText } from "../../supply/install/lockfile.js";
import { keyFor, stageSkill } from "../../supply/install/review.js";
import { type Fetched, fetchSkills, parseSource } from "../../supply/install/sources.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsInstall, skillsStage } from "./operations.js";

type Input = InputOf<typeof skillsInstall>;
export type Landings = ResultOf<typeof skillsInstall>;

/** Lands each skill in turn. Where there are several, one's fault is its own result and the others go on. */
export async function landEach<T>(
  items: T[],
  subjectOf: (item: T) => { name: string; path: string },
  land: (item: T) => Promise<Landing>,
  isSingle: boolean,
): Promise<Landings> {
  const skills: Landing[] = [];
  for (const item of items)
    skills.push(await (isSingle ? land(item) : land(item).catch((error) => failedLanding(subjectOf(item), error))));
  return { ...(skills.find(({ error }) => error !== undefined) ?? skills[0]), skills };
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
    return landSkill(
      context,
      staged,
      installedIn(workDir).find((each) => each.key === name),
      input,
      "install",
    );
  };
  const chosen = [...skills].filter(([key]) => keys.includes(key));
  return landEach(chosen, ([name]) => ({ name, path: skillFolder(workDir, name) }), land, keys.length === 1);
}

export function stage(context: Context, input: InputOf<typeof skillsStage>): Promise<Landings> {
  return install(context, { ...input, dryRun: true });
}
