// The Agent Skills specification, for skills that other tools must accept too.
import { isRecord } from "../../core/base/records.js";
import { readHeaderMap } from "../../skills/format/instructions.js";
import { type LintFinding, type LintSubject, locationOfKey } from "./lint-finding.js";

const KEYS = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const ADVISED_LINES = 500;

const hasLength = (value: unknown, most: number): boolean =>
  typeof value === "string" && value.trim() !== "" && [...value].length <= most;

export function lintSpecification({ definition, folderName, main }: LintSubject): LintFinding[] {
  const findings: LintFinding[] = [];
  const add = (rule: string, key: string, message: string, fix: string, severity: LintFinding["severity"] = "error"): void =>
    void findings.push({ rule: `spec-${rule}`, severity, ...locationOfKey(main, key), message, fix });
  if (main.path !== "SKILL.md")
    add("file", "", "The specification requires a file named exactly SKILL.md.", "Add it, or rename it.");
  if (definition.instructionsFile === undefined) return findings;
  const header = readHeaderMap(main.lines.join("\n"), []) ?? {};
  const name = typeof header.name === "string" ? header.name.normalize("NFKC") : "";
  if (!hasLength(name, 64) || name !== name.toLowerCase() || !/^[\p{L}\p{N}]+(-[\p{L}\p{N}]+)*$/u.test(name)) {
    add(
      "name",
      "name",
      "The name must be 1 to 64 lower-case letters and digits, with single hyphens between them.",
      "Write it like pdf-tools.",
    );
  }
  if (name !== "" && name !== folderName.normalize("NFKC"))
    add("name", "name", `The name must equal the folder's, ${folderName}.`, "Rename one of them.");
  if (!hasLength(header.description, 1024))
    add("description", "description", "The description must have 1 to 1,024 characters.", "Move details into the body.");
  if ("compatibility" in header && !hasLength(header.compatibility, 500)) {
    add("compatibility", "compatibility", "compatibility must be text of 1 to 500 characters.", "Shorten it, or remove it.");
  }
  for (const key of Object.keys(header).filter((written) => !KEYS.includes(written))) {
    add("key", key, `${key} is not a key of the specification.`, `Move it under metadata. The keys are ${KEYS.join(", ")}.`);
  }
  if (
    "metadata" in header &&
    !(isRecord(header.metadata) && Object.values(header.metadata).every((value) => typeof value === "string"))
  ) {
    add(
      "metadata",
      "metadata",
      "metadata should map names to text.",
      "Quote each value. Gates may be given as JSON text under openclaw.",
      "warning",
    );
  }
  if (main.lines.length > ADVISED_LINES)
    add("length", "", `SKILL.md should stay under ${ADVISED_LINES} lines.`, "Move details into references/.", "warning");
  return findings;
}
