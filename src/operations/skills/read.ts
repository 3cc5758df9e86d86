import path from "node:path";
import { placeFor } from "../../agents/sessions/place.js";
import { messageOf, SkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import { splitFrontmatter } from "../../skills/format/frontmatter.js";
import { fillArguments, fillFolder } from "../../skills/format/placeholders.js";
import { requireUsableSkill } from "../../skills/loading/find.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsRead } from "./operations.js";
import { readSkillFile } from "./read-file.js";

type Input = InputOf<typeof skillsRead>;
type Result = ResultOf<typeof skillsRead>;

export async function readSkill(context: Context, input: Input): Promise<Result> {
  try {
    const result = await read(context, input);
    logRead(context, result.name, input.file);
    return result;
  } catch (error) {
    if (error instanceof SkillmoatError && error.outcome === "refused") logRead(context, input.name, input.file, error.code);
    throw error;
  }
}

/** A read changes nothing, so it goes ahead even if the log can't be written, such as on a full disk. */
export function logRead(context: Context, skill: string, file: string | undefined, refusalCode?: string): void {
  const isAllowed = refusalCode === undefined;
  try {
    appendEvent(context, {
      action: "skills.read",
      outcome: isAllowed ? "done" : "denied",
      subject: file === undefined ? skill : `${skill}: ${redactorFor(context).text(file)}`,
      skill,
      countsAsUse: isAllowed,
      details: isAllowed ? undefined : { reason: refusalCode },
    });
  } catch (error) {
    context.interaction.notice(`warning: This read is not in the audit log: ${messageOf(error)}`);
  }
}

async function read(context: Context, { name: asked, file, arguments: typed }: Input): Promise<Result> {
  const place = await placeFor(context);
  const skill = await requireUsableSkill(context, asked, place);
  const { name, baseDir } = skill;
  const folder = place.folderOf(skill);
  if (file !== undefined) {
    // A model often repeats the location that the prompt or the instructions gave it.
    const named = fillFolder(file, folder, name);
    const text = readSkillFile(context, skill, named.startsWith(`${folder}/`) ? named.slice(folder.length + 1) : named);
    return { name, content: /\.md$/i.test(file) ? fillFolder(text, folder, name) : text, baseDir };
  }
  const text = readSkillFile(context, skill, path.basename(skill.filePath));
  const parts = skill.instructionsFile ? splitFrontmatter(text) : undefined;
  const body = fillFolder(parts?.body.replace(/^\n+/, "") ?? text, folder, name);
  const filled = typed !== undefined && parts?.kind === "present" ? fillArguments(body, parts.header, typed) : undefined;
  const needsNote = context.principal.kind !== "operator" && skill.remoteText === undefined;
  const note = needsNote ? await (await import("./reading-note.js")).readingNote(context, skill) : "";
  const result: ResultOf<typeof skillsRead> = { name, content: filled ?? body, baseDir };
  if (note) result.note = note;
  if (filled !== undefined) result.argumentsUsed = true;
  return result;
}
