import path from "node:path";
import { escapeMarkup } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import type { Skill } from "../format/skill.js";
import { descriptionForModel } from "../format/skill.js";
import type { ExecTarget } from "./exec-target.js";

export interface PromptBudget {
  maxSkills: number;
  maxChars: number;
  /** A limit for consumers that count UTF-8 bytes. A Chinese character takes three. */
  maxBytes?: number | undefined;
  omitsLocations?: boolean;
}

export interface SkillsPrompt {
  /** The `<available_skills>` block, or nothing where there is no skill to offer. */
  prompt: string;
  skills: string[];
  /** Skills that did not fit. They stay usable, and search finds them. */
  omitted: string[];
  /** Whether the budget cut any description short. */
  shortened: boolean;
}

const MAX_DESCRIPTION = 1024;
/** A description cut shorter than this says nothing, and is left out. */
const MIN_DESCRIPTION = 8;

export function promptBudget({ config, agent }: Context): PromptBudget {
  const limits = config.skills?.limits;
  return {
    maxSkills: limits?.maxSkillsInPrompt ?? 150,
    maxChars: agent.skillsLimits?.maxSkillsPromptChars ?? limits?.maxSkillsPromptChars ?? 18_000,
  };
}

function cut(text: string, length: number): string {
  const characters = text.length > length ? [...text.slice(0, length * 2 + 2)] : [];
  return characters.length > length ? `${characters.slice(0, length - 3).join("")}...` : text;
}

function element(tag: string, text: string | undefined): string {
  // XML can't represent a lone surrogate or a noncharacter.
  return text ? `    <${tag}>${escapeMarkup(text).replace(/[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD")}</${tag}>\n` : "";
}

function renderSkill(skill: Skill, execTarget: ExecTarget, descriptionLength: number, omitsLocation = false): string {
  const location =
    skill.remoteText === undefined ? path.join(execTarget.folderOf(skill), path.basename(skill.filePath)) : skill.filePath;
  const fields = [
    element("name", skill.name),
    element("description", descriptionLength < MIN_DESCRIPTION ? undefined : cut(descriptionForModel(skill), descriptionLength)),
    element("location", omitsLocation ? undefined : location),
    element("location_note", execTarget.noteOn?.(skill)),
    element("kind", skill.manifest && "typed"),
  ];
  return `  <skill>\n${fields.join("")}  </skill>\n`;
}

function renderBlock(entries: string[], omitted: number, shortened: boolean): string {
  const facts: string[] = [];
  if (omitted > 0) facts.push(`${omitted} omitted`);
  if (shortened) facts.push("descriptions shortened");
  const advice = "Find any skill with skills_search (or: skillmoat skills match QUERY).";
  const notice = facts.length === 0 ? "" : `  <notice>Skills over budget: ${facts.join(", ")}. ${advice}</notice>\n`;
  return `<available_skills>\n${notice}${entries.join("")}</available_skills>`;
}

/** The largest number from 0 to `most` that `fits`, given that every smaller one does too. */
export function largestFitting(most: number, fits: (value: number) => boolean): number {
  let low = 0;
  let high = most;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** If over budget, it shortens descriptions first, and then drops skills, starting with the lowest-precedence root. */
export function buildPrompt(visible: readonly Skill[], execTarget: ExecTarget, budget: PromptBudget): SkillsPrompt {
  if (visible.length === 0) return { prompt: "", skills: [], omitted: [], shortened: false };
  const collator = new Intl.Collator("en");
  const byName = (a: Skill, b: Skill): number => collator.compare(a.name, b.name) || (a.name < b.name ? -1 : 1);
  const ranked = visible.toSorted((a, b) => a.rank - b.rank || byName(a, b));
  const render = (count: number, descriptionLength: number): SkillsPrompt => {
    const kept = ranked.slice(0, count).sort(byName);
    const shortened = kept.some((skill) => descriptionLength < Math.min(descriptionForModel(skill).length, MAX_DESCRIPTION));
    const entries = kept.map((skill) => renderSkill(skill, execTarget, descriptionLength, budget.omitsLocations));
    return {
      prompt: renderBlock(entries, ranked.length - count, shortened),
      skills: kept.map(({ name }) => name),
      omitted: [],
      shortened,
    };
  };
  const fits = (count: number, descriptionLength: number): boolean => {
    const { prompt } = render(count, descriptionLength);
    return prompt.length <= budget.maxChars && Buffer.byteLength(prompt) <= (budget.maxBytes ?? Infinity);
  };
  const most = Math.min(ranked.length, budget.maxSkills);
  const isWhole = fits(most, MAX_DESCRIPTION);
  const count = isWhole ? most : largestFitting(most, (candidate) => fits(candidate, 0));
  const descriptionLength = isWhole ? MAX_DESCRIPTION : largestFitting(MAX_DESCRIPTION, (length) => fits(count, length));
  return { ...render(count, descriptionLength), omitted: ranked.slice(count).map(({ name }) => name) };
}
