import { type Diagnostic, warningOf } from "./skill.js";

/** An unquoted value with the indented lines that continue it. */
const PLAIN_VALUE = /^(description|when[_-]to[_-]use)[ \t]*[:：]\s*([^\s"'|>#].*(?:\n[ \t]+[^\s#].*)*)/gim;

/** Warns where YAML took the end of a description for a comment. `kept` is all the prose that was read from `yaml`. */
export function reportCutDescription(yaml: string, kept: string, diagnostics: Diagnostic[]): void {
  if (!yaml.includes("#")) return;
  for (const [, key, written = ""] of yaml.matchAll(PLAIN_VALUE)) {
    const comment = /[ \t](#.*)/.exec(written)?.[1]?.trim();
    if (comment === undefined || kept.includes(comment)) continue;
    const message = `" #" starts a YAML comment, so the ${key} ends before "${comment.slice(0, 40)}".`;
    diagnostics.push(warningOf("description_cut", message, `Put the ${key} in double quotes.`));
  }
}
