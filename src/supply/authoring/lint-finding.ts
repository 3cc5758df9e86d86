import type { SkillDefinition } from "../../skills/format/skill.js";
import type { Bundle } from "../../skills/scan/bundle.js";

export interface LintFinding {
  rule: string;
  /** `error` only for a skill that can't work, or that breaks the specification under `--strict`. */
  severity: "error" | "warning";
  file: string;
  line: number;
  message: string;
  fix: string;
}

export interface TextFile {
  path: string;
  lines: string[];
}

/** The input of the lint rules, for a skill that loaded. */
export interface LintSubject {
  definition: SkillDefinition;
  folderName: string;
  bundle: Bundle;
  texts: TextFile[];
  /** SKILL.md, or else the manifest. */
  main: TextFile;
}

export function warning(rule: string, at: { file: string; line: number }, message: string, fix: string): LintFinding {
  return { rule, severity: "warning", ...at, message, fix };
}

/** The line on which a key first appears in a file, or line 1 if it is absent. */
export function locationOfKey({ path, lines }: TextFile, key: string): { file: string; line: number } {
  const wanted = key.toLowerCase();
  const isKeyLine = (line: string): boolean =>
    line
      .toLowerCase()
      .split(/[:：]/)
      .slice(0, -1)
      .some((part) => part.split(/[\s{,"']+/).findLast(Boolean) === wanted);
  return { file: path, line: Math.max(1, lines.findIndex(isKeyLine) + 1) };
}
