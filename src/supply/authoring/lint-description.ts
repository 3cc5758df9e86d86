import { type LintFinding, type LintSubject, locationOfKey, warning } from "./lint-finding.js";
import type { Neighbour } from "./overlap.js";

const SAYS_WHEN =
  /\b(when(ever)?|triggers?|triggered|use (it |this |this skill )?(for|to|if|before|after|on)|(useful|ideal|best|used|invoke|activates?) (for|to|if|on)|if (the user|you|asked))\b|[时時](使用|调用|启用|触发|用)|当.{1,60}[时時]|适用|適用|用于|用於|触发|場合|とき/i;
/** About six English words, or twelve Chinese characters. */
const MIN_WORDS = 6;

function wordCount(text: string): number {
  const characters = text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu)?.length ?? 0;
  return (
    characters / 2 + (text.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " ").match(/[\p{L}\p{N}]+/gu)?.length ?? 0)
  );
}

export function lintDescription(
  { definition, main, texts }: LintSubject,
  similarSkillOf: (skill: Neighbour) => string | undefined,
): LintFinding[] {
  const { description } = definition;
  const manifest = texts.find(({ path }) => path === definition.manifestFile);
  const holder = locationOfKey(main, "description").line > 1 || manifest === undefined ? main : manifest;
  const at = locationOfKey(holder, "description");
  const findings: LintFinding[] = [];
  if (wordCount(description) < MIN_WORDS) {
    const fix = "Say what it does and to what, what it doesn't do, and when to use it, in the words that a user would ask with.";
    findings.push(
      warning("description-vague", at, `The description "${description}" is too vague for a model to choose the skill by.`, fix),
    );
  }
  if (!SAYS_WHEN.test(description) && definition.whenToUse === undefined && definition.modelInvocable) {
    findings.push(
      warning(
        "description-no-when",
        at,
        "The description does not say when to use the skill.",
        'Add "Use it when the user …", or "当用户……时使用".',
      ),
    );
  }
  const competitor = similarSkillOf(definition);
  if (competitor) {
    findings.push(
      warning(
        "description-overlap",
        at,
        `The description overlaps that of ${competitor}, so a model can't tell which to use.`,
        "Say what sets this one apart, or merge the two.",
      ),
    );
  }
  return findings;
}
