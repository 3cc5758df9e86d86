import { toSkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { contentHash } from "../../skills/scan/bundle.js";
import { readDefinition } from "../../supply/install/describe-skill.js";
import type { Fetched } from "../../supply/install/file-tree.js";
import { type Installed, installedIn, workDirsOf } from "../../supply/install/installed.js";
import type { Origin } from "../../supply/install/lockfile.js";
import { type PackedOrigin, withOffer } from "../../supply/install/offer.js";
import { installableFiles } from "../../supply/install/review.js";
import { fetchFromOffer, fetchSkill } from "../../supply/install/sources.js";
import { parseSkillsShRef, skillDetail } from "../../supply/registry/clawhub.js";
import { openRegistry } from "../../supply/registry/connection.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsOutdated } from "./operations.js";

type Result = ResultOf<typeof skillsOutdated>;
type Versions = Pick<Result["skills"][number], "installed" | "latest">;

/** What identifies a skill that has no useful version number: its commit, or else its content hash. */
function revisionOf(source: Origin, hash: string): string {
  const commit = source.kind === "git" ? source.commit : undefined;
  return (commit ?? hash.replace("sha256:", "")).slice(0, 7);
}

/** Content is compared, since a repository's new commit may not touch this skill. */
function compareContent({ key, entry, version, source }: Installed, fetched: Fetched): Versions | undefined {
  const hash = contentHash(installableFiles(fetched.bundle));
  if (entry === undefined || entry.hash === hash) return undefined;
  const latest = readDefinition(fetched.bundle, key).definition?.version;
  if (version && latest && version !== latest) return { installed: version, latest };
  return { installed: revisionOf(source, entry.hash), latest: revisionOf(fetched.source, hash) };
}

async function compareWithRegistry(
  context: Context,
  { workDir, version }: Installed,
  source: Extract<Origin, { kind: "registry" }>,
  flag: string | undefined,
): Promise<Versions | undefined> {
  const registry = openRegistry(context, { flag, recorded: source.registry });
  const listed = parseSkillsShRef(source.slug) ? undefined : (await skillDetail(registry, source)).latestVersion?.version;
  // If the registry only links to a skill's repository, fetch the skill and use its commit as the version.
  const latest = listed ?? (await fetchSkill(context, source, { workDir, registryFlag: flag })).version;
  return latest === undefined || latest === version ? undefined : { installed: version ?? "", latest };
}

/** Groups skills by repository, folder or archive, so that each source is opened once. */
function bySource(skills: Installed[]): { source: PackedOrigin; workDir: string; members: Installed[] }[] {
  const groups = new Map<string, ReturnType<typeof bySource>[number]>();
  for (const known of skills) {
    if (known.source.kind === "registry") continue;
    const source = { ...known.source, subfolder: "", commit: undefined };
    const key = JSON.stringify([source, known.workDir]);
    const group = groups.get(key) ?? { source, workDir: known.workDir, members: [] };
    group.members.push(known);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** A source that can't be reached is reported, and the others are still asked. */
export async function listOutdated(context: Context, { global, registry }: InputOf<typeof skillsOutdated>): Promise<Result> {
  const all = workDirsOf(context, global).flatMap(installedIn);
  const result: Result = { skills: [], checked: all.length, errors: [] };
  const fail = ({ key }: Installed, error: unknown): void => {
    result.errors.push({ name: key, error: toSkillmoatError(error).withTexts() });
  };
  async function check(known: Installed, compare: () => Promise<Versions | undefined>): Promise<void> {
    try {
      const versions = await compare();
      if (versions) result.skills.push({ name: known.key, ...versions, path: known.folder, pinned: known.pinned });
    } catch (error) {
      fail(known, error);
    }
  }

  for (const known of all) {
    const { source } = known;
    if (source.kind === "registry") await check(known, () => compareWithRegistry(context, known, source, registry));
  }
  for (const { source, workDir, members } of bySource(all)) {
    try {
      await withOffer(context, source, workDir, async (offer) => {
        for (const known of members)
          await check(known, async () => compareContent(known, await fetchFromOffer(known.source as PackedOrigin, offer)));
      });
    } catch (error) {
      for (const known of members) fail(known, error);
    }
  }
  return result;
}
