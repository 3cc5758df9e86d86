// Formats a version's scan results, as text for people and as ClawHub's JSON.
import { asMessage, english, joined, type Message, msg, type Text } from "../core/base/message.js";
import type { Release, ReleaseDetail } from "./records.js";

export interface ScanLine {
  name: string;
  status: string;
  detail: Text;
  checkedAt: number | undefined;
}

const VIRUSTOTAL_WORST_FIRST = ["malicious", "suspicious", "error", "pending", "unknown", "clean"];

function flaggedRules({ scan }: ReleaseDetail): string[] {
  return [...new Set(scan.findings.filter(({ severity }) => severity !== "info").map(({ rule }) => rule))];
}

function extraScanLines({ extraScans }: ReleaseDetail): Record<"virusTotal" | "model", ScanLine | undefined> {
  const reports = extraScans?.virusTotal ?? [];
  const worst = VIRUSTOTAL_WORST_FIRST.find((each) => reports.some((report) => report.status === each));
  const detail = reports.map(({ file, detail }) => (file === "." ? detail : `${file}: ${detail}`)).join(" ");
  const checkedAt = extraScans?.checkedAt;
  return {
    virusTotal: worst === undefined ? undefined : { name: "VirusTotal", status: worst, detail, checkedAt },
    model: extraScans?.model && { name: "Model review", ...extraScans.model, checkedAt },
  };
}

function scannerLine(detail: ReleaseDetail): ScanLine {
  const { verdict, rulesVersion, checkedAt } = detail.scan;
  return {
    name: "skillmoat scan",
    status: verdict,
    detail: msg`Rules version ${rulesVersion}: ${flaggedRules(detail).join(", ") || msg`nothing flagged`}.`,
    checkedAt,
  };
}

/** The latest result of each scan. A scan that has not run is reported as "not run", never as clean. */
export function scanLines(detail: ReleaseDetail): ScanLine[] {
  const { virusTotal, model } = extraScanLines(detail);
  const absent = (name: string): ScanLine => ({ name, status: "not run", detail: "", checkedAt: undefined });
  return [scannerLine(detail), virusTotal ?? absent("VirusTotal"), model ?? absent("Model review")];
}

/** One or two sentences on why a version has its status. */
export function overviewMessage(release: Release, detail: ReleaseDetail): Message {
  if (release.block) return msg`Blocked by the hub's operator: ${release.block.reason}`;
  if (release.status === "clean") return msg`No scan flags this version.`;
  const doubts = scanLines(detail).filter(({ status }) => !/^(?:clean|unknown|not run)$/.test(status));
  const leads = { suspicious: msg`Flagged.`, malicious: msg`Blocked.`, pending: msg`Not served until every scan has answered.` };
  const scans = doubts.map(({ name, status, detail }) => msg`${asMessage(name)}: ${asMessage(status)}. ${asMessage(detail)}`);
  return joined([leads[release.status], ...scans], " ");
}

export function overviewOf(release: Release, detail: ReleaseDetail): string {
  return english(overviewMessage(release, detail));
}

const checkedAtOf = ({ block }: Release, { scan, extraScans }: ReleaseDetail): number =>
  Math.max(scan.checkedAt, extraScans?.checkedAt ?? 0, block?.at ?? 0);

function signalOf(line: ScanLine | undefined): object | null {
  if (line === undefined) return null;
  return {
    status: line.status === "critical" ? "malicious" : line.status,
    summary: english(line.detail),
    checkedAt: line.checkedAt,
  };
}

export function securityOf(release: Release, detail: ReleaseDetail): object {
  const { status } = release;
  const { virusTotal, model } = extraScanLines(detail);
  return {
    status,
    passed: status === "clean",
    rawStatus: status,
    verdict: status,
    hasWarnings: status !== "clean",
    hasScanResult: status !== "pending",
    confidence: null,
    model: null,
    summary: overviewOf(release, detail),
    checkedAt: checkedAtOf(release, detail),
    signals: {
      staticScan: { ...signalOf(scannerLine(detail)), reasonCodes: flaggedRules(detail), findings: detail.scan.findings },
      virusTotal: signalOf(virusTotal),
      modelReview: signalOf(model),
      skillSpector: null,
      dependencyRegistry: null,
    },
  };
}

/** Null unless the version is flagged or blocked. */
export function moderationOf(release: Release, detail: ReleaseDetail): object | null {
  const { status, block } = release;
  if (status === "clean" || status === "pending") return null;
  const rules = flaggedRules(detail);
  return {
    isSuspicious: status === "suspicious",
    isMalwareBlocked: status === "malicious",
    verdict: status,
    reasonCodes: block ? ["operator-block", ...rules] : rules,
    summary: overviewOf(release, detail),
    engineVersion: `skillmoat-rules-${detail.scan.rulesVersion}`,
    updatedAt: checkedAtOf(release, detail),
  };
}

export function decisionOf({ status }: Release): { ok: boolean; decision: "pass" | "fail"; reasons: string[] } {
  const reasons = {
    clean: [],
    suspicious: ["security.status_not_clean"],
    malicious: ["moderation.malware_blocked", "security.status_not_clean"],
    pending: ["security.status_not_clean", "security.pending"],
  }[status];
  return { ok: status === "clean", decision: status === "clean" ? "pass" : "fail", reasons };
}
