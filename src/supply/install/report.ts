import { inertLine } from "../../core/base/inert-text.js";
import type { RegistryScan } from "../registry/registry-scan.js";
import type { Layers } from "./scan-layers.js";
import type { LocalScan } from "./waivers.js";

/** Each scan of one skill, kept apart. */
export interface Scans extends Layers {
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
    rows.push(["Registry", `${status}${checkedAt ? `, checked ${checkedAt.slice(0, 10)}` : ""}${summary ? `: ${summary}` : ""}`]);
    if (clawScan !== null)
      rows.push(["Registry's ClawScan", clawScan], ["Registry's VirusTotal", registry.virusTotal ?? "no result"]);
  }
  for (const { file, status, detail } of virusTotal)
    rows.push(["VirusTotal", `${status}${file === "." ? "" : ` (${file})`}: ${detail}`]);
  if (model) rows.push(["Model review", `${model.status}: ${model.detail}`]);
  return rows;
}

export function findingLines({ local }: Scans): string[] {
  return (local?.findings ?? []).flatMap(({ severity, waived, rule, file, line, message, evidence }) => [
    inertLine(`  ${waived ? "waived" : severity} ${rule} ${file}:${line}`),
    inertLine(`    ${message}`),
    `    > ${evidence}`,
  ]);
}

/** Aligned lines of plain text. A value can't break its line, so a skill can't forge a row. */
export function rowLines(rows: [label: string, text: string][]): string[] {
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows.map(([label, text]) => `  ${label.padEnd(width)}  ${inertLine(text)}`);
}
