import { decodeText } from "../../core/base/decode-text.js";
import { invalid, type SkillmoatError } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { splitFrontmatter } from "../../skills/format/frontmatter.js";
import { readOrigin } from "../../skills/format/origin.js";
import { DEFAULT_MAX_FILE_BYTES, isInstructionsFile, isManifestFile, ORIGIN_FILE } from "../../skills/format/skill.js";
import { type Bundle, isInstallerRecord } from "../../skills/scan/bundle.js";
import { safeRelativePath } from "../bundle/read-archive.js";
import { requireDefinition } from "../install/describe-skill.js";
import type { ProposedFile } from "./proposals.js";

/** What a proposer hands in. */
export interface Submission {
  /** A whole SKILL.md, or only its body. */
  proposal?: string | undefined;
  files?: { path: string; content: string }[] | undefined;
}

/** Sizes are in characters, not bytes, so that Chinese gets as much room as English. */
const LIMITS = { files: 64, fileCharacters: 256_000, totalCharacters: 2_000_000, pathParts: 8 };

export function characterCount(text: string): number {
  return text.length - (text.match(/[\uD800-\uDBFF]/g)?.length ?? 0);
}

function badSubmission(message: string, hint: string): SkillmoatError {
  return invalid("invalid_proposal", message, hint);
}

/** The skill's folder as it would be with the files written over it. */
export function overlay(base: Bundle | undefined, files: readonly ProposedFile[]): Bundle {
  const written = files.map(({ path, content, executable }) => ({ path, bytes: Buffer.from(content), executable }));
  return { ...base, files: [...(base?.files ?? []).filter(({ path }) => !files.some((file) => file.path === path)), ...written] };
}

export function instructionsIn(bundle: Bundle | undefined): { path: string; text: string } | undefined {
  const file =
    bundle?.files.find(({ path }) => path === "SKILL.md") ?? bundle?.files.find(({ path }) => isInstructionsFile(path));
  return file && { path: file.path, text: decodeText(file.bytes, file.path).text };
}

export function newHeader(name: string, description: string | undefined): string {
  return `name: ${JSON.stringify(name)}\n${description === undefined ? "" : `description: ${JSON.stringify(description)}\n`}`;
}

/**
 * Builds SKILL.md from a proposal. A bare body gets the current header. A whole file keeps its own header, and takes a missing
 * name or description from the current one.
 */
function composeInstructions(written: string, currentHeader: string): string {
  const { text } = decodeText(Buffer.from(written), "The proposal");
  const parts = splitFrontmatter(text);
  if (parts.kind === "unterminated")
    throw badSubmission("The proposal's header has no closing --- line.", "Close it, or send only the body.");
  if (parts.body.trim() === "") throw badSubmission("The proposal has no instructions.", "Write them below the header.");
  if (parts.kind !== "present") return `---\n${currentHeader}---\n\n${text.replace(/^\n+/, "")}`;
  // OpenClaw's proposals carry these three keys until they are applied.
  const own = /^status: *proposal *$/m.test(parts.header)
    ? parts.header.replace(/^(status|version|date):.*\n/gm, "")
    : parts.header;
  const lacking = ["name", "description"].filter((key) => !new RegExp(`^["']?${key}["']? *[:：]`, "im").test(own));
  const inherited = lacking.map((key) => new RegExp(`^${key}:.*\\n(?:[ \\t].*\\n)*`, "m").exec(currentHeader)?.[0] ?? "");
  return `---\n${inherited.join("")}${own}---\n${parts.body}`;
}

function checkedPath(written: string, others: readonly string[], current: Bundle | undefined): string {
  const path = safeRelativePath(written);
  const parts = path?.split("/") ?? [];
  const shown = written.slice(0, 200);
  if (
    !path ||
    parts.length > LIMITS.pathParts ||
    parts.some((part) => part.startsWith(".") || part.includes(":")) ||
    isInstallerRecord(path)
  ) {
    throw badSubmission(
      `"${shown}" can't be a file of a proposal.`,
      `Use a relative path of up to ${LIMITS.pathParts} parts, none of them hidden.`,
    );
  }
  const overlaps = (other: string): boolean => {
    const a = `${path.toLowerCase()}/`;
    const b = `${other.toLowerCase()}/`;
    return a.startsWith(b) || b.startsWith(a);
  };
  const existing = (current?.files ?? []).map((file) => file.path).filter((other) => other !== path);
  // Writing at or below a link would change a file outside the skill.
  const clash = [...others, ...existing, ...(current?.links ?? []).map((link) => link.path)].find(overlaps);
  if (clash === undefined) return path;
  throw badSubmission(
    `"${shown}" collides with ${clash}.`,
    "Name each file once, spelt as it is in the skill, and not through a link.",
  );
}

/**
 * A submission's files as they will be written. `current` is the skill that they are written over, if any. `header` is the header
 * for a bare body if `current` has no SKILL.md.
 */
export function submittedFiles(
  { proposal, files = [] }: Submission,
  current: Bundle | undefined,
  header: string,
): ProposedFile[] {
  const named = proposal === undefined ? files : [{ path: "SKILL.md", content: proposal }, ...files];
  if (named.length === 0)
    throw badSubmission(
      "The proposal is empty.",
      "Give the instructions (--proposal FILE) or several files (--proposal-dir DIR).",
    );
  const instructions = instructionsIn(current);
  const parts = instructions && splitFrontmatter(instructions.text);
  const manifest = current?.files.find(({ path }) => isManifestFile(path))?.path;
  const submitted: ProposedFile[] = [];
  for (const file of named) {
    const plain = safeRelativePath(file.path) ?? file.path;
    const isInstructions = isInstructionsFile(plain);
    let spelt = file.path;
    if (isInstructions) spelt = instructions?.path ?? "SKILL.md";
    else if (isManifestFile(plain)) spelt = manifest ?? plain;
    const path = checkedPath(
      spelt,
      submitted.map((each) => each.path),
      current,
    );
    if (file.content.includes("\0")) throw badSubmission(`${path} is not text.`, "A proposal holds only text files.");
    const content = isInstructions
      ? composeInstructions(file.content, parts?.kind === "present" ? parts.header : header)
      : file.content;
    submitted.push({
      path,
      content,
      executable: current?.files.find((each) => each.path === path)?.executable ?? content.startsWith("#!"),
    });
  }
  return submitted;
}

/** `maxInstructions` is the operator's limit on SKILL.md. */
export function checkSizes(files: readonly ProposedFile[], maxInstructions: number): void {
  const tooLarge = (message: string, hint: string): SkillmoatError => invalid("proposal_too_large", message, hint);
  if (files.length > LIMITS.files) throw tooLarge(`A proposal holds at most ${LIMITS.files} files.`, "Propose fewer at a time.");
  let total = 0;
  for (const { path, content } of files) {
    const count = characterCount(content);
    const limit = isInstructionsFile(path) ? maxInstructions : LIMITS.fileCharacters;
    total += count;
    if (count > limit)
      throw tooLarge(`${path} has ${count} characters; the limit is ${limit}.`, "Move details into other files.");
  }
  if (total > LIMITS.totalCharacters)
    throw tooLarge(`A proposal holds at most ${LIMITS.totalCharacters} characters.`, "Propose less at a time.");
}

/** Refuses a result that would not load, or would load under another name than the one that is reviewed. */
export function validateResult(context: Context, name: string, folderName: string, result: Bundle): void {
  const definition = requireDefinition(
    result,
    folderName,
    context.config.skills?.limits?.maxSkillFileBytes ?? DEFAULT_MAX_FILE_BYTES,
  );
  const { installedName } = readOrigin(result.files.find(({ path }) => path === ORIGIN_FILE)?.bytes.toString());
  if ((installedName ?? definition.name) !== name) {
    throw invalid(
      "invalid_proposal",
      msg`The proposal is for ${name}, but its files name it ${definition.name}.`,
      msg`Write name: ${name}.`,
    );
  }
  if (definition.gates.unreadable) {
    throw invalid(
      "invalid_proposal",
      msg`In the proposal, ${definition.gates.unreadable}.`,
      "Write it like requires: { bins: [git] }.",
    );
  }
}
