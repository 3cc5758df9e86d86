import path from "node:path";
import { placeFor } from "../../agents/sessions/place.js";
import { invalid, isMissing, refusal } from "../../core/base/errors.js";
import { containedPath, readText } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { splitFrontmatter } from "../../skills/format/frontmatter.js";
import { isPrivateFile, type Skill } from "../../skills/format/skill.js";
import { requireUsableSkill } from "../../skills/loading/find.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsRead } from "./operations.js";

const MAX_READ_BYTES = 4 * 1024 * 1024;

export async function readSkill(
  context: Context,
  { name, file }: InputOf<typeof skillsRead>,
): Promise<ResultOf<typeof skillsRead>> {
  const place = await placeFor(context);
  const skill = await requireUsableSkill(context, name, place);
  const { baseDir } = skill;
  const folder = place.folderOf(skill);
  const withFolder = (text: string): string => text.replaceAll("{baseDir}", () => folder);
  if (file === undefined) {
    const text = readFileOf(context, skill, path.basename(skill.filePath));
    const content = withFolder(skill.instructionsFile ? splitFrontmatter(text).body.replace(/^\n+/, "") : text);
    const needsNote = context.principal.kind !== "operator" && skill.remoteText === undefined;
    const note = needsNote ? await (await import("./reading-note.js")).readingNote(context, skill) : "";
    return { name, content, baseDir, ...(note ? { note } : {}) };
  }
  // A model often repeats the location that the prompt gave it.
  const text = readFileOf(
    context,
    skill,
    file.startsWith(`${folder}/`) ? file.slice(folder.length + 1) : file.replace(/^\{baseDir\}\//, ""),
  );
  return { name, content: /\.md$/i.test(file) ? withFolder(text) : text, baseDir };
}

function readFileOf(context: Context, skill: Skill, file: string): string {
  if (skill.remoteText !== undefined) {
    if (file === skill.instructionsFile) return skill.remoteText;
    throw invalid(
      "file_not_found",
      `${skill.name} lies on a remote node, which sends only its SKILL.md.`,
      "Read the file with exec on that node.",
    );
  }
  try {
    const real = containedPath(skill.baseDir, file);
    if (context.principal.kind !== "operator" && isPrivateFile(path.relative(skill.baseDir, real))) {
      throw refusal(
        "private_file",
        `${file} may hold secrets, so an agent can't read it.`,
        "Read the skill's instructions instead.",
      );
    }
    return readText(real, Math.max(MAX_READ_BYTES, context.config.skills?.limits?.maxSkillFileBytes ?? 0));
  } catch (error) {
    if (!isMissing(error)) throw error;
    throw invalid("file_not_found", `${skill.name} has no file ${file}.`, "Give a path relative to the skill's folder.");
  }
}
