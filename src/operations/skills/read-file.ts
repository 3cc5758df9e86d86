import fs from "node:fs";
import path from "node:path";
import { errnoOf, invalid, isMissing, refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { containedPath, readText } from "../../core/base/read-file.js";
import { closestName } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import { isPrivateFile, type Skill } from "../../skills/format/skill.js";

const MAX_READ_BYTES = 4 * 1024 * 1024;
const MAX_LISTED = 2000;

function isReadable(context: Context, relativePath: string): boolean {
  return context.principal.kind === "operator" || !isPrivateFile(relativePath);
}

/** Paths relative to the skill's folder, shallowest first. Folders end in `/`. No link is followed. */
function pathsBelow(context: Context, { baseDir }: Skill, start: string): string[] {
  const paths: string[] = [];
  const folders = [start];
  for (const folder of folders) {
    if (paths.length > MAX_LISTED) break;
    for (const entry of entriesOf(path.join(baseDir, folder))) {
      const relative = path.posix.join(folder, entry.name) + (entry.isDirectory() ? "/" : "");
      if (!isReadable(context, relative)) continue;
      paths.push(relative);
      if (entry.isDirectory() && entry.name !== "node_modules" && entry.name !== ".git") folders.push(relative);
    }
  }
  return paths;
}

/** A subfolder that can't be read is still listed itself. */
function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (errnoOf(error) === "EACCES") return [];
    throw error;
  }
}

function listing(paths: string[]): string {
  const more = paths.length > MAX_LISTED ? [`(Only the first ${MAX_LISTED} are listed. Name a subfolder.)`] : [];
  return `${[...paths.slice(0, MAX_LISTED).sort(), ...more].join("\n")}\n`;
}

/** Prefers the same name in another letter case or folder to a merely similar name. */
function closestPath(typed: string, paths: string[]): string | undefined {
  const nameOf = (file: string): string => path.posix.basename(file).toLowerCase();
  return (
    paths.find((file) => file.toLowerCase() === typed.toLowerCase()) ??
    paths.find((file) => nameOf(file) === nameOf(typed)) ??
    paths.find((file) => path.posix.parse(nameOf(file)).name === nameOf(typed)) ??
    closestName(typed, paths)
  );
}

/** The text of one of a skill's files, or the list of what one of its folders holds. */
export function readSkillFile(context: Context, skill: Skill, file: string): string {
  if (skill.remoteText !== undefined) {
    if (file === skill.instructionsFile) return skill.remoteText;
    const message = msg`${skill.name} lies on a remote node, which sends only its SKILL.md.`;
    throw invalid("file_not_found", message, "Read the file with exec on that node.");
  }
  try {
    const real = containedPath(skill.baseDir, file);
    const isFolder = fs.statSync(real).isDirectory();
    const relative = path.relative(skill.baseDir, real).split(path.sep).join("/");
    if (!isReadable(context, isFolder ? `${relative}/` : relative)) {
      const message = msg`${file} may hold secrets, so an agent can't read it.`;
      throw refusal("private_file", message, "Read the skill's instructions instead.");
    }
    if (isFolder) return listing(pathsBelow(context, skill, relative));
    return readText(real, Math.max(MAX_READ_BYTES, context.config.skills?.limits?.maxSkillFileBytes ?? 0));
  } catch (error) {
    if (!isMissing(error)) throw error;
    const meant = closestPath(file.replaceAll("\\", "/"), pathsBelow(context, skill, ""));
    const hint = msg`${meant ? msg`Did you mean "${meant}"? ` : ""}Give a path relative to the skill's folder; "." lists them all.`;
    throw invalid("file_not_found", msg`${skill.name} has no file ${file}.`, hint);
  }
}

/** The paths of a skill's files, shallowest first, up to `MAX_LISTED`. */
export function filesOfSkill(context: Context, skill: Skill): string[] {
  if (skill.remoteText !== undefined) return [skill.instructionsFile ?? "SKILL.md"];
  const files = pathsBelow(context, skill, "").filter((file) => !file.endsWith("/"));
  return files.slice(0, MAX_LISTED);
}
