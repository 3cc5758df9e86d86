import { inertLine } from "../../core/base/inert-text.js";
import { listed, type Scans, scanRows } from "./report.js";

export interface CardFacts {
  name: string;
  description: string;
  publisher: string | null;
  version: string | null;
  source: string;
  hash: string | null;
  requirements: string[];
  permissions: string[];
  scans: Scans;
}

/** Escapes a skill's text as one line of Markdown, so that it can't create a link, an image, a tag or a table cell. */
function plain(text: string): string {
  return inertLine(text.replace(/\s+/g, " ").trim()).replace(/[\\`*[\]<>|]|^[#+=~-]/g, "\\$&");
}

function table(header: [string, string], rows: [string, string][]): string {
  return [header, ["---", "---"], ...rows.map((row) => row.map(plain))].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** The Skill Card, in Markdown. */
export function skillCard(facts: CardFacts, integrity: string): string {
  const about: [string, string][] = [
    ["Publisher", facts.publisher ?? "unknown"],
    ["Version", facts.version ?? "none"],
    ["Source", facts.source],
    ["Content hash", facts.hash ?? "unknown"],
    ["Files", integrity],
    ["Requirements", listed(facts.requirements)],
    ["Permissions", listed(facts.permissions)],
  ];
  const findings = (facts.scans.local?.findings ?? []).map(
    ({ severity, waived, rule, file, line, message }) =>
      `- ${plain(`${waived ? "waived" : severity} ${rule}, ${file}:${line}. ${message}`)}`,
  );
  const parts = [
    `# ${plain(facts.name)}`,
    plain(facts.description),
    table(["Field", "Value"], about),
    table(["Scan", "Result"], scanRows(facts.scans)),
  ];
  return `${[...parts, findings.join("\n")].filter(Boolean).join("\n\n")}\n`;
}
