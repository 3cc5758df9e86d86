import { errnoOf, invalid, refusal } from "../../core/base/errors.js";
import { msg, quantity } from "../../core/base/message.js";
import { realPathOf } from "../../core/base/paths.js";
import { type Context, notify } from "../../core/context/context.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { backendMachine } from "../../guard/sandbox/profile/settings.js";
import { removeStores } from "../../guard/sandbox/state/store.js";
import { specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { environmentJudge, missingEnvironmentCall, setupCall } from "../../skills/loading/environment-status.js";
import { loadSkills } from "../../skills/loading/load.js";
import { contentHash } from "../../skills/scan/bundle.js";
import { removeEnvironments, writeLock } from "../../supply/environments/storage.js";
import { suggestPackages } from "../../supply/environments/suggestions.js";
import { recoverChanges } from "../../supply/install/change-skill.js";
import { chooseSkills } from "../../supply/install/choose.js";
import type { Fetched } from "../../supply/install/file-tree.js";
import {
  type Consent,
  confirmed,
  failedInstall,
  type InstallResult,
  installSkill,
  isSameSource,
  isUnchanged,
  warnOfVerdict,
} from "../../supply/install/install-skill.js";
import { type Installed, installedIn, skillFolder, workDirOf } from "../../supply/install/installed.js";
import { type OfferedSkill, type PackedOrigin, withOffer } from "../../supply/install/offer.js";
import type { Review, Staged } from "../../supply/install/review.js";
import { assertReviewedHash, stageSkill } from "../../supply/install/review.js";
import { reviewMessage } from "../../supply/install/review-text.js";
import { fetchOffered, fetchSkill, parseSource } from "../../supply/install/sources.js";
import { parseSkillsShRef } from "../../supply/registry/clawhub.js";
import type { InputOf, ResultOf } from "../operation.js";
import { suggestAccess } from "../secrets/suggestions.js";
import type { skillsInstall, skillsStage } from "./operations.js";

type Input = InputOf<typeof skillsInstall>;
export type InstallResults = ResultOf<typeof skillsInstall>;

/** Installs each skill in turn. With several skills, a failure becomes that skill's result and the others continue. */
export async function installEach<T>(
  context: Context,
  items: T[],
  subjectOf: (item: T) => { name: string; path: string },
  installOne: (item: T) => Promise<InstallResult>,
  isSingle: boolean,
): Promise<InstallResults> {
  const skills: InstallResult[] = [];
  for (const item of items)
    skills.push(await (isSingle ? installOne(item) : installOne(item).catch((error) => failedInstall(subjectOf(item), error))));
  return withEnvironmentStatus(context, skills);
}

/** Adds to each installed skill's result whether it lacks packages, and how to get them. */
export async function withEnvironmentStatus(context: Context, installResults: InstallResults["skills"]): Promise<InstallResults> {
  const loaded = (await loadSkills(context)).skills;
  const skills: InstallResults["skills"] = [];
  for (const { setup: _outdated, ...installResult } of installResults) {
    const skill = loaded.find(({ path }) => path === installResult.path);
    const isInPlace = skill !== undefined && installResult.error === undefined && installResult.status !== "staged";
    const [suggestion] = suggestAccess(context, isInPlace ? [skill] : []);
    skills.push(isInPlace ? { ...installResult, ...(await environmentAdvice(context, skill)), suggestion } : installResult);
  }
  return { ...(skills.find(({ error }) => error !== undefined) ?? skills[0]), skills };
}

async function environmentAdvice(context: Context, skill: Skill): Promise<Pick<InstallResults, "environment" | "setup">> {
  const environment = (await environmentJudge(context, [skill], environmentTarget(context, "sandbox")))(skill);
  if (environment === "missing") return { environment, setup: missingEnvironmentCall(context, skill) };
  const suggested = await suggestPackages(context, skill);
  return specsKey(suggested) === "" ? { environment } : { environment, setup: setupCall(context, skill.name, suggested) };
}

interface Prepared {
  staged: Staged;
  known: Installed | undefined;
}

async function prepare(context: Context, fetched: Fetched, key: string, input: Input): Promise<Prepared> {
  const workDir = workDirOf(context, input.global);
  const known = installedIn(workDir).find((each) => each.key === (input.as ?? key));
  const staged = await stageSkill(context, fetched, workDir, input.as ?? key, input, input.as ?? known?.entry?.name);
  assertReviewedHash(staged.review, input.expectHash);
  return { staged, known };
}

async function installOne(context: Context, { staged, known }: Prepared, consent: Consent): Promise<InstallResult> {
  const { hash } = staged.review;
  const installResult = await installSkill(context, staged, known, consent, "install");
  const wasWritten = installResult.status === "installed" || installResult.status === "updated";
  const isAdopted = staged.current !== undefined && contentHash(staged.current) === hash;
  // Approved packages and private files belong to the old skill. A different skill in the same folder must not inherit them.
  if (wasWritten && !isAdopted && !(known && isSameSource(known.source, staged.review.source))) {
    const baseDir = realPathOf(installResult.path);
    removeEnvironments(context, baseDir);
    removeStores(backendMachine(context).sandboxesDir, (state) => state.skillFolder === baseDir);
    writeLock(context, installResult.path, null);
  }
  return installResult;
}

/** Shows every review and then asks once. A skill that could not be staged reports its error later, when it is installed. */
async function askForAll(context: Context, chosen: (() => Promise<Prepared>)[], input: Input): Promise<Promise<Prepared>[]> {
  const all: Promise<Prepared>[] = [];
  const installable: Review[] = [];
  for (const prepareOne of chosen) {
    const preparing = prepareOne();
    all.push(preparing);
    const [settled] = await Promise.allSettled([preparing]);
    if (settled.status === "rejected" || isUnchanged(settled.value.staged, settled.value.known, input)) continue;
    const { review } = settled.value.staged;
    notify(context, reviewMessage(review));
    if (review.verdict !== "critical" || input.allowCritical) installable.push(review);
  }
  for (const review of installable) warnOfVerdict(context, review);
  const count = installable.length;
  if (count === 0 || (await confirmed(context, msg`Install ${quantity(count, "skill")}?`))) return all;
  throw refusal("declined", "Nothing was installed.", "Run the command again to be asked anew.");
}

function installFromOffer(context: Context, source: PackedOrigin, input: Input): Promise<InstallResults> {
  const workDir = workDirOf(context, input.global);
  return withOffer(context, source, workDir, async (offer) => {
    const takesAll = Boolean(input.all || input.yes || input.dryRun);
    const choice = { source: input.source, scope: source.subfolder, names: input.skill, as: input.as, takesAll };
    const chosen = await chooseSkills(context, offer, choice);
    if (chosen.length > 1 && (input.as ?? input.expectHash) !== undefined) {
      const message = msg`--as and --expect-hash are for one skill, not for ${chosen.map(({ key }) => key).join(", ")}.`;
      throw invalid("several_skills", message, "Pick one with --skill NAME.");
    }
    const prepareOne = async (skill: OfferedSkill): Promise<Prepared> =>
      prepare(context, await fetchOffered(source, offer, skill), skill.key, input);
    const asksOnce = chosen.length > 1 && context.interaction.ask !== undefined && !input.yes && !input.dryRun;
    const reviewed = asksOnce
      ? await askForAll(
          context,
          chosen.map((skill) => () => prepareOne(skill)),
          input,
        )
      : [];
    const consent = asksOnce ? { ...input, yes: true, isShown: true } : input;
    return installEach(
      context,
      chosen,
      ({ key }) => ({ name: key, path: skillFolder(workDir, key) }),
      async (skill) => installOne(context, await (reviewed[chosen.indexOf(skill)] ?? prepareOne(skill)), consent),
      chosen.length === 1,
    );
  });
}

export async function install(context: Context, input: Input): Promise<InstallResults> {
  await recoverChanges(context);
  const workDir = workDirOf(context, input.global);
  const { source, version } = await parseSource(context, input.source, workDir, input.registry);
  if (source.kind !== "registry") return installFromOffer(context, source, input);
  const listed = parseSkillsShRef(source.slug);
  let fetched: Fetched;
  try {
    fetched = await fetchSkill(context, source, { workDir, version, registryFlag: input.registry });
  } catch (error) {
    // A skills.sh reference names its repository, so fetch from there if the registry doesn't mirror the skill.
    if (listed === undefined || errnoOf(error) !== "skill_not_found") throw error;
    context.interaction.notice(`${source.registry} does not list ${source.slug}, so it is fetched from its repository.`);
    const repository = { kind: "git", url: `https://github.com/${listed.repository}`, subfolder: "" } as const;
    return installFromOffer(context, repository, { ...input, skill: [listed.name] });
  }
  const other = input.skill?.find((name) => name !== fetched.folderName);
  if (other !== undefined)
    throw invalid("skill_not_found", msg`${input.source} holds no skill named ${other}.`, msg`It holds: ${fetched.folderName}.`);
  return withEnvironmentStatus(context, [
    await installOne(context, await prepare(context, fetched, fetched.folderName, input), input),
  ]);
}

export function stage(context: Context, input: InputOf<typeof skillsStage>): Promise<InstallResults> {
  return install(context, { ...input, dryRun: true });
}
