import { closestName } from "../../core/base/suggest.js";
import { HEADER_KEYS, readHeaderMap } from "../../skills/format/instructions.js";
import { type Diagnostic, isInstructionsFile, isManifestFile, isSkillFile } from "../../skills/format/skill.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { textOf } from "../../skills/scan/scan.js";
import { readDefinition } from "../install/describe-skill.js";
import { lintDeclarations } from "./lint-declarations.js";
import { lintDescription } from "./lint-description.js";
import { type LintFinding, locationOfKey, type TextFile, warning } from "./lint-finding.js";
import { lintManifest } from "./lint-manifest.js";
import { lintPaths } from "./lint-paths.js";
import { lintSpecification } from "./lint-specification.js";
import type { Neighbour } from "./overlap.js";

export interface LintOptions {
  strict: boolean;
  maxFileBytes: number;
  /** Names another skill that this one could be mistaken for. */
  similarSkillOf(skill: Neighbour): string | undefined;
}

const MAX_TEXT_BYTES = 1_000_000;
const MAX_LINE_LENGTH = 4000;

/** Converts a loader diagnostic to a finding. If it has no line, the line is found from the key that its message starts with. */
function fromDiagnostic(
  { severity, code, message, hint, file, line }: Diagnostic,
  texts: TextFile[],
  main: TextFile,
): LintFinding {
  const text = texts.find(({ path }) => path === file) ?? main;
  const bare = file === undefined ? message : message.replace(/^.*?: /, "");
  const key = /description/.test(code) ? "description" : (bare.split(" ")[0]?.split(".").at(-1) ?? "");
  const at = line === undefined ? locationOfKey(text, key) : { file: text.path, line };
  return { ...warning(code.replaceAll("_", "-"), at, bare, hint), severity: code === "unreadable_gates" ? "error" : severity };
}

/** The loader warns only about typos in keys that restrict a skill. An author wants to hear about all of them. */
function misspeltKeys(main: TextFile, reported: LintFinding[]): LintFinding[] {
  const header = isInstructionsFile(main.path) ? (readHeaderMap(main.lines.join("\n"), []) ?? {}) : {};
  return Object.keys(header).flatMap((key) => {
    const meant = closestName(key, [...HEADER_KEYS, "license", "compatibility", "allowed-tools"]);
    const isSlip = meant !== undefined && meant.replaceAll("_", "-") !== key.toLowerCase().replaceAll("_", "-") && key.length > 4;
    if (!isSlip || reported.some(({ message }) => message.startsWith(`${key} `))) return [];
    return warning(
      "unknown-key",
      locationOfKey(main, key),
      `${key} is not a key, so it does nothing.`,
      `Did you mean "${meant}"?`,
    );
  });
}

/** Everything worth telling a skill's author, in order of file and line. It runs none of the skill's code. */
export function lintSkill(bundle: Bundle, folderName: string, options: LintOptions): LintFinding[] {
  const oversized = bundle.files.find(({ path, bytes }) => isSkillFile(path) && bytes.length > options.maxFileBytes);
  if (oversized) {
    const message = `It has more than ${options.maxFileBytes} bytes, so the skill does not load.`;
    return [
      {
        ...warning("file-too-large", { file: oversized.path, line: 1 }, message, "Move details into other files."),
        severity: "error",
      },
    ];
  }
  const texts = bundle.files.flatMap((file): TextFile[] => {
    const text = file.bytes.length > MAX_TEXT_BYTES || file.path.includes("node_modules/") ? undefined : textOf(file);
    return text === undefined
      ? []
      : [
          {
            path: file.path,
            lines: text.split(/\r?\n/).map((line) => (isSkillFile(file.path) ? line : line.slice(0, MAX_LINE_LENGTH))),
          },
        ];
  });
  const main = texts.find(({ path }) => isInstructionsFile(path)) ??
    texts.find(({ path }) => isManifestFile(path)) ?? { path: "SKILL.md", lines: [] };
  const { definition, diagnostics } = readDefinition(bundle, folderName);
  const findings = diagnostics.map((diagnostic) => fromDiagnostic(diagnostic, texts, main));
  findings.push(...misspeltKeys(main, findings));
  if (definition !== undefined) {
    const subject = { definition, folderName, bundle, texts, main };
    const rules = [lintPaths, lintDeclarations, lintManifest];
    if (options.strict) rules.push(lintSpecification);
    findings.push(...lintDescription(subject, options.similarSkillOf), ...rules.flatMap((rule) => rule(subject)));
  }
  return findings.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
}
