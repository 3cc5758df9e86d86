import path from "node:path";
import { execTargetFor } from "../../agents/sessions/exec-target.js";
import { messageOf, SkillmoatError } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import { splitFrontmatter } from "../../skills/format/frontmatter.js";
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
  const execTarget = await execTargetFor(context);
  const skill = await requireUsableSkill(context, asked, execTarget);
  const { name, baseDir } = skill;
  const folder = execTarget.folderOf(skill);
  if (file !== undefined) {
    // Accept a path that starts with the skill's folder, since a model often copies it from the prompt or the instructions.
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

// The variables that agent hosts fill in before a model reads a skill's instructions.
const SKILL_FOLDER = /\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b|\$\{CLAUDE_PLUGIN_ROOT\}\/skills\/([\w-]+)/g;
const ARGUMENT = /\$ARGUMENTS(?:\[(\d+)\]|\b)|\$(\d+)\b/g;

/** Puts the skill's folder in place of `{baseDir}` and of Claude Code's names for it. */
function fillFolder(text: string, folder: string, skillName: string): string {
  const isOwn = (name: string | undefined): boolean => name === undefined || name === skillName || name === path.basename(folder);
  return text.replace(SKILL_FOLDER, (written, name: string | undefined) => (isOwn(name) ? folder : written));
}

/** Quotes group words, as in a shell. Nothing is expanded. */
function splitArguments(typed: string): string[] {
  return [...typed.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, double, single]) => double ?? single ?? word);
}

/**
 * Fills in `$ARGUMENTS`, `$ARGUMENTS[N]` and `$N`, counted from 0. Undefined if the body has none of them. `$1` could also be a
 * price or a shell variable, so it is replaced only in a skill that was clearly written for arguments.
 */
export function fillArguments(body: string, header: string, typed: string): string | undefined {
  if (!body.includes("$ARGUMENTS") && !/^(argument-hint|arguments)\s*:/im.test(header)) return undefined;
  const words = splitArguments(typed);
  const filled = body.replace(ARGUMENT, (written, index: string | undefined, shortIndex: string | undefined) => {
    if (shortIndex !== undefined) return words[Number(shortIndex)] ?? written;
    return index === undefined ? typed : (words[Number(index)] ?? "");
  });
  return filled === body ? undefined : filled;
}
