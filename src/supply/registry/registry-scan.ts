import * as v from "valibot";
import { SkillmoatError } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/records.js";
import type { Verdict } from "../../skills/scan/rules.js";
import { Moderation, refText, requestSkill, type SkillDetail, type SkillRef } from "./clawhub.js";
import { parseAnswer, type Registry } from "./connection.js";

/** What a registry says of one version. */
export interface RegistryScan {
  registry: string;
  /** `clean`, `suspicious`, `malicious` or `pending`; else why there is no verdict: `blocked`, `removed`, `unreachable`, `unknown`. */
  status: string;
  /** The registry's own review (ClawScan) and its VirusTotal look-up, where it has them. */
  clawScan: string | null;
  virusTotal: string | null;
  summary: string | null;
  checkedAt: string | null;
}

const Answer = v.object({
  reasons: v.nullish(v.array(v.string())),
  moderation: Moderation,
  security: v.nullish(
    v.object({
      status: v.nullish(v.string()),
      summary: v.nullish(v.string()),
      checkedAt: v.fallback(v.nullish(v.pipe(v.number(), v.minValue(0), v.maxValue(8e15))), null),
      signals: v.nullish(v.object({ virusTotal: v.optional(v.unknown()) })),
      scanners: v.nullish(v.object({ vt: v.optional(v.unknown()) })),
    }),
  ),
});

const STATUS_OF_FAULT: Record<string, string> = {
  registry_blocked: "blocked",
  skill_removed: "removed",
  scan_pending: "pending",
  unreachable: "unreachable",
  registry_intercepted: "unreachable",
};

function statusIn(signal: unknown): string | null {
  const status = isRecord(signal) ? (signal.status ?? signal.verdict) : signal;
  return typeof status === "string" ? status : null;
}

export function scanOfFault(registry: Registry, { code, message }: SkillmoatError): RegistryScan {
  const status = STATUS_OF_FAULT[code] ?? "unknown";
  return { registry: registry.url, status, clawScan: null, virusTotal: null, summary: message, checkedAt: null };
}

/**
 * The registry's latest scan status for a version. If the request fails, the status reports the failure, and is never `clean`.
 */
export async function registryScan(
  registry: Registry,
  ref: SkillRef,
  flagged?: SkillDetail["moderation"],
): Promise<RegistryScan> {
  const withModeration = (status: string, moderation = flagged): string => {
    if (moderation?.isMalwareBlocked) return "malicious";
    return moderation?.isSuspicious && !/^(malicious|blocked)$/.test(status) ? "suspicious" : status;
  };
  try {
    const query = { version: ref.version };
    const verified = await requestSkill(registry, ref, "/verify", query);
    const response = verified.status === 404 ? await requestSkill(registry, ref, "/scan", query) : verified;
    const { security, moderation, reasons } = parseAnswer(registry, response, refText(ref), Answer);
    const status = reasons?.includes("moderation.malware_blocked") ? "malicious" : (security?.status ?? "unknown");
    return {
      registry: registry.url,
      status: withModeration(withModeration(status), moderation),
      clawScan: security?.status ?? null,
      virusTotal: statusIn(security?.signals?.virusTotal ?? security?.scanners?.vt),
      summary: security?.summary ?? moderation?.summary ?? flagged?.summary ?? null,
      checkedAt: security?.checkedAt ? new Date(security.checkedAt).toISOString() : null,
    };
  } catch (error) {
    if (!(error instanceof SkillmoatError)) throw error;
    const scan = scanOfFault(registry, error);
    return { ...scan, status: withModeration(scan.status) };
  }
}

/**
 * The mildest verdict that a skill can get, given the registry's. Like ClawHub, it treats VirusTotal only as a supporting signal.
 */
export function verdictFloor({ status, virusTotal }: RegistryScan): Verdict {
  if (status === "malicious" || status === "blocked") return "critical";
  return status === "suspicious" || virusTotal === "malicious" || virusTotal === "suspicious" ? "suspicious" : "clean";
}
