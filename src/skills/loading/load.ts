import fs from "node:fs";
import path from "node:path";
import { isMissing } from "../../core/base/errors.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import type { SkillReading } from "../format/parse-skill.js";
import type { SkillRoot } from "../format/skill.js";
import { DEFAULT_MAX_FILE_BYTES, errorOf, type Problem, type Skill, type SkillDefinition, warningOf } from "../format/skill.js";
import { type Candidate, discover, unreadableFolder } from "./discover.js";
import { type CachedFolder, openFolderCache } from "./folder-cache.js";
import { trustedLinkTargets, wideTargetProblems } from "./links.js";
import { skillRoots } from "./roots.js";

export interface LoadedSkills {
  /** One skill for each name, sorted by name. */
  skills: Skill[];
  problems: Problem[];
  /** The real paths of the folders that were searched, for a file watcher. Roots that don't exist yet are left out. */
  folders: string[];
  /** An install or a Workshop apply is under way, or was cut off, so a skill may be missing from this result. */
  hasOpenChange: boolean;
}

/** Every skill that the context's roots hold now. Unchanged folders come from the cache. */
export async function loadSkills(context: Context): Promise<LoadedSkills> {
  const loaded = await loadRoots(context);
  if (!loaded.hasOpenChange || context.hooks === undefined) return loaded;
  const unfinished = await context.hooks.finishSkillChanges(context);
  const reloaded = await loadRoots(context);
  for (const { folder, error } of unfinished) {
    const message = `A change to it was cut off, and can't be finished: ${error.message}`;
    const report = reloaded.folders.includes(folder) ? warningOf : errorOf;
    reloaded.problems.push({ path: folder, ...report("unfinished_change", message, error.hint) });
  }
  return reloaded;
}

async function loadRoots(context: Context): Promise<LoadedSkills> {
  const trusted = trustedLinkTargets(context);
  const loaded: LoadedSkills = {
    skills: [],
    problems: wideTargetProblems(trusted, context.machine.homeDir),
    folders: [],
    hasOpenChange: false,
  };
  const winners = new Map<string, Skill>();
  for (const [rank, root] of skillRoots(context).entries()) {
    for (const skill of await loadRoot(context, root, rank, trusted, loaded)) admit(skill, winners, loaded.problems);
  }
  // A skill in a dot folder may have been loaded after all, through a link or as an extra folder.
  if (loaded.problems.some(({ code }) => code === "hidden_folder")) {
    const folders = new Set(loaded.folders);
    loaded.problems = loaded.problems.filter(
      (problem) => problem.code !== "hidden_folder" || !folders.has(realPathOf(problem.path)),
    );
  }
  // Not sorted by locale: creating a collator costs more than the rest of a warm listing.
  loaded.skills = [...winners.keys()].sort().map((name) => winners.get(name) as Skill);
  return loaded;
}

/** If two skills share a name, the root with higher precedence wins. Within one root the later folder wins, as in OpenClaw. */
function admit(skill: Skill, winners: Map<string, Skill>, problems: Problem[]): void {
  const earlier = winners.get(skill.name);
  if (earlier === undefined) return void winners.set(skill.name, skill);
  const isSibling = earlier.rank === skill.rank;
  const overrides = isSibling && skill.path.localeCompare(earlier.path, "en") > 0;
  const winner = overrides ? skill : earlier;
  const loser = overrides ? earlier : skill;
  winner.shadows.push(loser.path, ...loser.shadows);
  winners.set(skill.name, winner);
  if (isSibling && winner.baseDir !== loser.baseDir) {
    const message = `${winner.path} is also named "${skill.name}", and is the one that loads.`;
    problems.push({ path: loser.path, ...warningOf("duplicate_name", message, "Rename or remove one of them.") });
  }
}

function realRootOf({ dir }: SkillRoot, problems: Problem[]): string | undefined {
  try {
    return statOf(dir, "link") && fs.realpathSync.native(dir);
  } catch (error) {
    if (!isMissing(error) || statOf(dir, "link")) problems.push({ path: dir, ...unreadableFolder(error) });
    return undefined;
  }
}

async function loadRoot(
  context: Context,
  root: SkillRoot,
  rank: number,
  trusted: string[],
  loaded: LoadedSkills,
): Promise<Skill[]> {
  const realRoot = realRootOf(root, loaded.problems);
  if (realRoot === undefined) return [];
  const limits = context.config.skills?.limits ?? {};
  const maxFileBytes = limits.maxSkillFileBytes ?? DEFAULT_MAX_FILE_BYTES;
  const bundled = root.source === "skillmoat-bundled" || root.source === "openclaw-bundled";
  const cache = context.shared(`skills:${maxFileBytes}:${root.dir}`, () =>
    openFolderCache(context.locations.cacheDir, root.dir, maxFileBytes),
  );
  const { candidates, problems, plainFolders, hasOpenChange } = discover(root, realRoot, trusted, cache.folders);
  loaded.hasOpenChange ||= hasOpenChange;
  for (const problem of problems) loaded.problems.push(problem);
  for (const folder of plainFolders) loaded.folders.push(folder);

  // Import the parsers only if some folder is not in the cache.
  const reader = candidates.some(({ unread }) => unread) ? await import("./read-folder.js") : undefined;
  const keep: CachedFolder[] = [];
  function read({ at, path: found, realPath, cached, unread }: Candidate): SkillReading {
    if (cached) keep.push(cached);
    if (!reader || !unread) return cached ?? { diagnostics: [] };
    const options = { names: unread.names, folderName: path.basename(found), maxFileBytes, allowHardLinks: bundled };
    const reading = reader.readSkillFolder(realPath, options);
    const mayPass = reading.diagnostics.some(({ code }) => code === "permission_denied" || code === "internal_error");
    if (unread.stamp !== undefined && !mayPass) keep.push({ at, files: unread.files, stamp: unread.stamp, ...reading });
    return reading;
  }

  const maxSkills = Math.min(limits.maxCandidatesPerRoot ?? Infinity, limits.maxSkillsLoadedPerSource ?? Infinity);
  const skills: Skill[] = [];
  for (const candidate of candidates) {
    loaded.folders.push(candidate.realPath);
    const { definition, diagnostics } = skills.length < maxSkills ? read(candidate) : pastLimit(maxSkills);
    for (const diagnostic of diagnostics) loaded.problems.push({ path: candidate.path, ...diagnostic });
    if (definition === undefined) continue;
    const { path: found, realPath: baseDir, cached, unread } = candidate;
    skills.push(
      locatedSkill(definition, { source: root.source, rank, bundled, path: found, baseDir, stamp: (cached ?? unread)?.stamp }),
    );
  }
  cache.replace(keep);
  return skills;
}

function pastLimit(limit: number): SkillReading {
  const hint = "Raise or remove skills.limits.maxSkillsLoadedPerSource and skills.limits.maxCandidatesPerRoot.";
  return { diagnostics: [errorOf("too_many_skills", `Its root has more skills than the configured limit of ${limit}.`, hint)] };
}

/**
 * Combines a definition with its location. The fields are listed one by one, since spreading objects of many shapes is several
 * times slower.
 */
export function locatedSkill(
  definition: SkillDefinition,
  at: Pick<Skill, "source" | "rank" | "bundled" | "path" | "baseDir" | "stamp">,
): Skill {
  return {
    name: definition.name,
    description: definition.description,
    whenToUse: definition.whenToUse,
    ownName: definition.ownName,
    key: definition.key,
    gates: definition.gates,
    userInvocable: definition.userInvocable,
    modelInvocable: definition.modelInvocable,
    version: definition.version,
    emoji: definition.emoji,
    homepage: definition.homepage,
    primaryEnv: definition.primaryEnv,
    hosts: definition.hosts,
    install: definition.install,
    mayHoldCode: definition.mayHoldCode,
    commandTool: definition.commandTool,
    manifest: definition.manifest,
    instructionsFile: definition.instructionsFile,
    manifestFile: definition.manifestFile,
    source: at.source,
    rank: at.rank,
    bundled: at.bundled,
    path: at.path,
    baseDir: at.baseDir,
    filePath: at.baseDir + path.sep + (definition.instructionsFile ?? definition.manifestFile),
    shadows: [],
    stamp: at.stamp,
  };
}
