import { inertLine } from "../../core/base/inert-text.js";
import { asMessage, english, type Message, msg, quantity } from "../../core/base/message.js";
import { addToGroup } from "../../core/base/records.js";
import { findingMessage, rankOf } from "../../skills/scan/rules.js";
import type { RegistryScan } from "../registry/registry-scan.js";
import type { ExtraScans } from "./extra-scans.js";
import type { LocalScan } from "./waivers.js";

/** The separate results of each scan of one skill. */
export interface Scans extends ExtraScans {
  /** Absent only where the registry would not hand out the files. */
  local?: LocalScan;
  registry?: RegistryScan;
}

interface ScanSummaries {
  local?: { verdict: string; findings: unknown[]; rulesVersion: number } | undefined;
  registry?: RegistryScan | undefined;
  virusTotal?: { file: string; status: string; detail: string }[] | undefined;
  model?: { status: string; detail: string } | undefined;
}

export const listed = (items: string[]): string => (items.length === 0 ? "none" : items.join(", "));

/** One labelled line for each scan. */
export function scanRows({ local, registry, virusTotal = [], model }: ScanSummaries): [label: string, text: string][] {
  const rows: [string, string][] = [];
  if (local)
    rows.push(["skillmoat scan", `${local.verdict} (findings: ${local.findings.length}, rules version ${local.rulesVersion})`]);
  if (registry) {
    const { status, clawScan, summary, checkedAt } = registry;
    // The UTC date, not the local time: a hub serves these rows to readers in any time zone.
    const checked = checkedAt ? `, checked ${checkedAt.slice(0, "YYYY-MM-DD".length)}` : "";
    const about = summary ? `: ${summary}` : "";
    rows.push(["Registry", status + checked + about]);
    if (clawScan !== null)
      rows.push(["Registry's ClawScan", clawScan], ["Registry's VirusTotal", registry.virusTotal ?? "no result"]);
  }
  for (const { file, status, detail } of virusTotal)
    rows.push(["VirusTotal", `${status}${file === "." ? "" : ` (${file})`}: ${detail}`]);
  if (model) rows.push(["Model review", `${model.status}: ${model.detail}`]);
  return rows;
}

type Finding = LocalScan["findings"][number];

const SHOWN_PER_RULE = 3;

function findingInFull({ severity, waived, rule, file, line, message, evidence }: Finding): Message[] {
  return [
    msg`  ${asMessage(waived ? "waived" : severity)} ${rule} ${file}:${line}`,
    msg`    ${findingMessage({ rule, message })}`,
    msg`    > ${evidence}`,
  ];
}

/** The worst findings first, with a few examples of each rule. Informational ones, such as one per font, are only counted. */
export function findingSummary({ local }: Scans): Message[] {
  const groups = new Map<string, Finding[]>();
  for (const finding of (local?.findings ?? []).toSorted((a, b) => rankOf(b.severity) - rankOf(a.severity))) {
    const key = `${finding.severity} ${finding.rule} ${finding.waived}`;
    addToGroup(groups, key, finding);
  }
  return [...groups.values()].flatMap((group) => {
    const [{ severity, rule, file, evidence }] = group as [Finding];
    // For an escaping link, its target is more useful than its name.
    const example = rule === "escaping-link" ? evidence : file;
    if (severity === "info")
      return [msg`  ${asMessage(severity)} ${rule}: ${quantity(group.length, "place")}, such as ${example}`];
    const more = group.length - SHOWN_PER_RULE;
    const rest = more > 0 ? [msg`    … and ${more} more of this kind, which \`skillmoat scan\` lists`] : [];
    return [...group.slice(0, SHOWN_PER_RULE).flatMap(findingInFull), ...rest];
  });
}

export function findingLines(scans: Scans): string[] {
  return findingSummary(scans).map((line) => inertLine(english(line)));
}
