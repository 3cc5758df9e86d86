import fs from "node:fs";
import path from "node:path";
import { errnoOf, invalid, SkillmoatError, toSkillmoatError } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, statOf } from "../../core/base/paths.js";
import { readBytes, readTextIfPresent } from "../../core/base/read-file.js";
import { mayHoldCode } from "../format/code-files.js";
import { readOrigin } from "../format/origin.js";
import { parseSkill, type SkillFile, type SkillReading } from "../format/parse-skill.js";
import { CODEX_FILE, DEFAULT_MAX_FILE_BYTES, errorOf, isInstructionsFile, isManifestFile, ORIGIN_FILE } from "../format/skill.js";

export interface FolderOptions {
  maxFileBytes?: number;
  /** Accept hard-linked skill files, which package managers create when they install a package. */
  allowHardLinks?: boolean;
  /** The folder's entries, where the caller has already listed it. */
  names?: string[];
  /** The name to use if the skill declares none. Default: the folder's name. */
  folderName?: string;
}

/** Reads the skill in one folder. It never throws: whatever is wrong is a diagnostic. */
export function readSkillFolder(folder: string, options: FolderOptions = {}): SkillReading {
  try {
    const names = options.names ?? fs.readdirSync(folder);
    const instructions = names.includes("SKILL.md") ? "SKILL.md" : names.toSorted().find(isInstructionsFile);
    const [manifest, secondManifest] = names.filter(isManifestFile);
    if (secondManifest !== undefined)
      throw invalid("two_manifests", msg`It has both ${manifest} and ${secondManifest}.`, "Keep one.");
    if (!instructions && !manifest)
      throw invalid("not_a_skill", msg`${folder} has no SKILL.md or manifest.yml.`, "Name a skill's own folder.");
    const files = {
      folderName: options.folderName ?? path.basename(folder),
      instructions: instructions === undefined ? undefined : readOwnFile(folder, instructions, options),
      manifest: manifest === undefined ? undefined : readOwnFile(folder, manifest, options),
      codexSettings: names.includes(path.dirname(CODEX_FILE)) ? readCodexSettings(folder) : undefined,
    };
    const mayHaveOrigin = names.includes(path.dirname(ORIGIN_FILE));
    const origin = mayHaveOrigin ? readOrigin(readTextIfPresent(path.join(folder, ORIGIN_FILE), DEFAULT_MAX_FILE_BYTES)) : {};
    const reading = parseSkill({ ...files, ...origin });
    if (reading.definition && mayHoldCode(names)) reading.definition.mayHoldCode = true;
    return reading;
  } catch (thrown) {
    const { code, message, hint } = toSkillmoatError(thrown);
    return { diagnostics: [errorOf(code, message, hint)] };
  }
}

function readOwnFile(folder: string, name: string, options: FolderOptions): SkillFile {
  const { maxFileBytes = DEFAULT_MAX_FILE_BYTES, allowHardLinks = false } = options;
  let file = path.join(folder, name);
  let stats = fs.lstatSync(file);
  if (stats.isSymbolicLink()) {
    file = linkTargetWithin(folder, name);
    stats = fs.statSync(file);
  }
  if (stats.isFile() && stats.nlink > 1 && !allowHardLinks) {
    throw invalid(
      "hard_link",
      msg`${name} is a hard link, so it can be changed from outside its folder.`,
      "Replace it with a copy.",
    );
  }
  if (stats.size > maxFileBytes) {
    const hint = "Move details into other files of the skill, or raise skills.limits.maxSkillFileBytes.";
    throw invalid("file_too_large", msg`${name} has ${stats.size} bytes; the limit is ${maxFileBytes}.`, hint);
  }
  return { name, bytes: readBytes(file, maxFileBytes) };
}

function linkTargetWithin(folder: string, name: string): string {
  try {
    const target = fs.realpathSync.native(path.join(folder, name));
    if (isInside(fs.realpathSync.native(folder), target)) return target;
    const hint = "Link the whole folder instead: `skillmoat skills link DIR`, or a link into skills.load.allowSymlinkTargets.";
    throw invalid("file_link_escapes", msg`${name} is a link to ${target}, outside the skill's folder.`, hint);
  } catch (error) {
    if (error instanceof SkillmoatError) throw error;
    throw invalid("broken_link", msg`${name} is a link that leads nowhere (${errnoOf(error)}).`, "Repair or replace the link.");
  }
}

function readCodexSettings(folder: string): SkillFile | undefined {
  const file = path.join(folder, CODEX_FILE);
  return statOf(file, "link")?.isFile() ? { name: CODEX_FILE, bytes: readBytes(file, DEFAULT_MAX_FILE_BYTES) } : undefined;
}
