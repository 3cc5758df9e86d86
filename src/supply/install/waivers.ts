import fs from "node:fs";
import { digestOf } from "../../core/base/digest.js";
import type { Context } from "../../core/context/context.js";
import { type Bundle, contentHash } from "../../skills/scan/bundle.js";
import { type Finding, worstVerdict } from "../../skills/scan/rules.js";
import { type ScanResult, scanBundle } from "../../skills/scan/scan.js";

export interface LocalScan extends ScanResult {
  hash: string;
  findings: (Finding & { waived?: true })[];
}

/** A waiver covers exactly the finding that the operator saw, not one from a newer rule or with a higher severity. */
function keyOf({ rule, severity, file, line, evidence }: Finding): string {
  return digestOf([rule, severity, file, line, evidence]);
}

/** Scans a skill. Findings that the operator waived for this very content are marked, and don't count. */
export function scanWithWaivers(context: Context, bundle: Bundle): LocalScan {
  const result = { ...scanBundle(bundle), hash: contentHash(bundle) };
  if (result.verdict === "clean" || !fs.existsSync(context.locations.databaseFile)) return result;
  const rows = context.store.all<{ finding: string }>("SELECT finding FROM scan_waivers WHERE hash = ?", result.hash);
  const waived = new Set(rows.map(({ finding }) => finding));
  const findings: LocalScan["findings"] = result.findings.map((each) =>
    waived.has(keyOf(each)) ? { ...each, waived: true } : each,
  );
  return { ...result, findings, verdict: worstVerdict(findings.filter((each) => !each.waived).map(({ severity }) => severity)) };
}

export function saveWaivers({ store }: Context, hash: string, findings: Finding[], reason: string): void {
  for (const finding of findings)
    store.run("INSERT OR REPLACE INTO scan_waivers VALUES (?, ?, ?, ?)", hash, keyOf(finding), reason, Date.now());
}

export function removeWaivers({ store }: Context, hash: string, findings: Finding[]): void {
  for (const finding of findings) store.run("DELETE FROM scan_waivers WHERE hash = ? AND finding = ?", hash, keyOf(finding));
}

/** One entry for each content hash that has waivers. The skill's name comes from the audit log. */
export function listWaivers({ store }: Context): { hash: string; skill: string | null; reason: string }[] {
  const name = "SELECT skill FROM audit_events WHERE action = 'skills.waive' AND subject = scan_waivers.hash ORDER BY seq DESC";
  return store.all(`SELECT hash, (${name}) AS skill, reason, max(at) FROM scan_waivers GROUP BY hash`);
}

export function removeAllWaivers({ store }: Context, hash: string): void {
  store.run("DELETE FROM scan_waivers WHERE hash = ?", hash);
}
