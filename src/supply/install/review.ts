import path from "node:path";
import { invalid, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { DEFAULT_MAX_FILE_BYTES } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";
import { type Bundle, contentHash, isInstallerRecord, leavesBundle } from "../../skills/scan/bundle.js";
import { type Verdict, worstVerdict } from "../../skills/scan/rules.js";
import { readFolderIfPresent } from "../bundle/read-folder.js";
import { verdictFloor } from "../registry/registry-scan.js";
import { compareBundles } from "./compare.js";
import { newPermissions, permissionsOf, requireDefinition, requirementsOf } from "./describe-skill.js";
import { type ExtraScanOptions, raisedVerdict, runExtraScans } from "./extra-scans.js";
import type { Fetched } from "./file-tree.js";
import { askInstallPolicy, type PolicyAnswer } from "./install-policy.js";
import { skillFolder } from "./installed.js";
import { LOCK_KEY, type Origin } from "./lockfile.js";
import type { Scans } from "./report.js";
import { scanWithWaivers } from "./waivers.js";

/** Everything that a person sees before a skill is installed. */
export interface Review {
  /** Its folder's name, and its key in the lockfile. */
  name: string;
  /** The name that it loads under. */
  skillName: string;
  path: string;
  description: string;
  source: Origin;
  version: string | null;
  hash: string;
  /** The worst of all the scans. */
  verdict: Verdict;
  scans: Scans;
  requirements: string[];
  permissions: string[];
  warnings: string[];
  /** The parts of the skill that would not be installed, such as submodules. Each is also in `warnings`. */
  omitted: string[];
  policy?: PolicyAnswer | undefined;
  /** Set if the install would replace an existing folder. */
  changes?: ReturnType<typeof compareBundles> & { newPermissions: string[] };
}

export interface Staged {
  review: Review;
  workDir: string;
  /** The name that it is to load under, in place of its own. */
  rename: string | undefined;
  /** Exactly what would be written. */
  bundle: Bundle;
  /** What the folder held when the review was made. */
  current: Bundle | undefined;
}

/** Drops links that leave the skill, and origin files: a forged one would claim another skill's key or source. */
export function installableFiles(bundle: Bundle): Bundle {
  const isKept = ({ path: file }: { path: string }): boolean => file === "_meta.json" || !isInstallerRecord(file.toLowerCase());
  return {
    files: bundle.files.filter(isKept),
    links: bundle.links?.filter((link) => isKept(link) && !leavesBundle(link, bundle)),
  };
}

async function namesakes(context: Context, name: string, folder: string): Promise<string[]> {
  const other = (await loadSkills(context)).skills.find((skill) => skill.name === name && skill.path !== folder);
  return other
    ? [`The skill in ${other.path} is also named ${name}; only one of the two will load. --as NAME renames this one.`]
    : [];
}

export async function runAllScans(
  context: Context,
  bundle: Bundle,
  registry: Scans["registry"],
  options: ExtraScanOptions,
): Promise<{ scans: Scans; verdict: Verdict }> {
  const local = scanWithWaivers(context, bundle);
  const extraScans = await runExtraScans(context, bundle, local, options);
  const verdict = worstVerdict([raisedVerdict(local.verdict, extraScans), registry ? verdictFloor(registry) : "clean"]);
  return { scans: { local, registry, ...extraScans }, verdict };
}

/** Validates and scans a fetched skill, and compares it with what it would replace. Nothing is written to a skills folder. */
export async function stageSkill(
  context: Context,
  fetched: Fetched,
  workDir: string,
  key: string,
  options: ExtraScanOptions,
  rename?: string,
): Promise<Staged> {
  if (!LOCK_KEY.test(key))
    throw invalid(
      "invalid_name",
      msg`"${key}" can't be a skill's folder.`,
      "Use letters, digits, - and _, starting with a letter or digit.",
    );
  const definition = requireDefinition(
    fetched.bundle,
    key,
    context.config.skills?.limits?.maxSkillFileBytes ?? DEFAULT_MAX_FILE_BYTES,
  );
  const { source, registryScan } = fetched;
  const bundle = installableFiles(fetched.bundle);
  const folder = skillFolder(workDir, key);
  if (statOf(folder, "link") && !statOf(folder)?.isDirectory()) {
    throw invalid(
      "not_a_folder",
      msg`${folder} is in the way, and is not a folder.`,
      "Move it aside, or choose another name with --as.",
    );
  }
  const current = readFolderIfPresent(folder);
  const version = fetched.version ?? definition.version ?? null;
  const hasNoVerdict = registryScan !== undefined && !/^(clean|suspicious|malicious)$/.test(registryScan.status);
  const leftOut = (fetched.bundle.links ?? []).filter((link) => leavesBundle(link, fetched.bundle));
  const omitted = [
    ...(fetched.omitted ?? []),
    ...leftOut.map((link) => `${link.path} is a link out of the skill, to ${link.target}, and is left out.`),
  ];
  const name = rename ?? definition.name;
  const warnings = [...omitted, ...(fetched.warnings ?? [])];
  if (hasNoVerdict) warnings.push("The registry has given no verdict on this version, which is not the same as clean.");
  if (name !== path.basename(key)) warnings.push(`Its own name is ${definition.name}; that is the name that agents see.`);
  const review: Review = {
    name: key,
    skillName: name,
    path: folder,
    description: definition.description,
    source,
    version,
    hash: contentHash(bundle),
    ...(await runAllScans(context, fetched.bundle, registryScan, options)),
    requirements: requirementsOf(definition),
    permissions: permissionsOf(definition, bundle),
    omitted,
    warnings: [...warnings, ...(await namesakes(context, name, folder))],
    policy: await askInstallPolicy(context, { key, bundle, source, version, mode: current ? "update" : "install" }),
    changes: current && { ...compareBundles(current, bundle), newPermissions: newPermissions(current, bundle, key) },
  };
  return { review, workDir, rename: name === definition.name ? undefined : name, bundle, current };
}

/** Refuses content other than what a person reviewed. */
export function assertReviewedHash({ name, hash }: Review, expectHash: string | undefined): void {
  if (expectHash === undefined || expectHash === hash) return;
  throw refusal(
    "hash_mismatch",
    msg`${name} now has the hash ${hash}, not ${expectHash}.`,
    "Nothing was installed. Review it again.",
  );
}
