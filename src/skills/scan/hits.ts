import { inertLine } from "../../core/base/inert-text.js";
import { maskSecrets } from "./embedded-secrets.js";
import { type Finding, RULES, type RuleId, type Severity } from "./rules.js";

const MAX_EVIDENCE = 200;

export interface Hit {
  rule: RuleId;
  severity: Severity;
  file: string;
  line: number;
  evidence: string;
  /** What is particular to this case; it follows the rule's own reason. */
  detail?: string | undefined;
}

export function toFinding({ rule, severity, file, line, evidence, detail }: Hit): Finding {
  const shown = maskSecrets(evidence.slice(0, MAX_EVIDENCE * 3))
    .replace(/\s+/g, " ")
    .trim();
  return {
    rule,
    severity,
    file,
    line,
    evidence: inertLine(shown.length > MAX_EVIDENCE ? `${shown.slice(0, MAX_EVIDENCE)}…` : shown),
    message: detail === undefined ? RULES[rule] : `${RULES[rule]} ${detail}`,
  };
}
