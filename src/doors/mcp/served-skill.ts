// Converts a skill to the form that MCP's skills extension requires, which is stricter than what skillmoat loads.

import { SKILL_LIMITS, SkillCatalogError, type Skill as SkillEntry, skillEntry } from "@modelcontextprotocol/server/ext/skills";
import { decodeText } from "../../core/base/decode-text.js";
import { sha256 } from "../../core/base/digest.js";
import { splitFrontmatter } from "../../skills/format/frontmatter.js";
import { descriptionForModel, isPrivateFile, type Skill } from "../../skills/format/skill.js";
import { readFolder } from "../../supply/bundle/read-folder.js";

const LEGAL_NAME = /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/;
const MAX_DESCRIPTION_LENGTH = 1024;

/** Maps the name in each skill's URI to the skill. A skill's own name is used if it is legal, and is made legal otherwise. */
export function byServedName(skills: readonly Skill[]): Map<string, Skill> {
  const plainName = ({ name }: Skill): string =>
    LEGAL_NAME.test(name)
      ? name
      : name
          .toLowerCase()
          .replace(/[^a-z0-9]+/g, "-")
          .slice(0, 55)
          .replace(/^-|-$/g, "");
  const uses = new Map<string, number>();
  for (const name of skills.map(plainName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  return new Map(
    skills.map((skill) => {
      const plain = plainName(skill);
      const isFree = plain === skill.name || (plain !== "" && uses.get(plain) === 1);
      return [isFree ? plain : `${plain || "skill"}-${sha256(skill.name).slice(0, 8)}`, skill];
    }),
  );
}

function rewritten(name: string, skill: Skill, original: Buffer | undefined): Buffer {
  const description = [...descriptionForModel(skill)].slice(0, MAX_DESCRIPTION_LENGTH).join("");
  const header = [`name: ${JSON.stringify(name)}`, `description: ${JSON.stringify(description)}`];
  if (!skill.modelInvocable) header.push("disable-model-invocation: true");
  if (!skill.userInvocable) header.push("user-invocable: false");
  const body = original
    ? splitFrontmatter(decodeText(original, skill.filePath).text).body
    : `This is a typed skill. Call skill_run with the name ${JSON.stringify(skill.name)} and the inputs that ${skill.manifestFile} lists.\n`;
  return Buffer.from(`---\n${header.join("\n")}\n---\n${body}`);
}

async function conforms(name: string, instructions: Buffer): Promise<boolean> {
  try {
    await skillEntry(name, { "SKILL.md": instructions });
    return true;
  } catch (error) {
    if (error instanceof SkillCatalogError) return false;
    throw error;
  }
}

/**
 * The files as they are, except private ones and links. A SKILL.md that is missing or does not conform is rewritten with a valid
 * header.
 */
export async function servedFiles(name: string, skill: Skill): Promise<Map<string, Buffer>> {
  const found =
    skill.remoteText === undefined
      ? readFolder(skill.baseDir).files
      : [{ path: "SKILL.md", bytes: Buffer.from(skill.remoteText) }];
  const servable = found.filter(({ path }) => !isPrivateFile(path) && !path.includes("\\"));
  const files = new Map<string, Buffer>(servable.map(({ path, bytes }) => [path, Buffer.from(bytes)]));
  const original = files.get(skill.instructionsFile ?? "");
  files.delete(skill.instructionsFile ?? "");
  return files.set("SKILL.md", original && (await conforms(name, original)) ? original : rewritten(name, skill, original));
}

/** A skill past the extension's limits is listed without digests; its files can still be read. */
export async function servedEntry(name: string, skill: Skill): Promise<SkillEntry> {
  const files = await servedFiles(name, skill);
  const bytes = [...files.values()].reduce((sum, { length }) => sum + length, 0);
  if (files.size <= SKILL_LIMITS.files && bytes <= SKILL_LIMITS.bytes) return skillEntry(name, Object.fromEntries(files));
  return { ...(await skillEntry(name, { "SKILL.md": files.get("SKILL.md") ?? "" })), resources: "dynamic" };
}
