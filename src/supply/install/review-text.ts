import type { Message, MessageValue } from "../../core/base/message.js";
import { asMessage, inertLines, msg } from "../../core/base/message.js";
import { shortOrigin } from "./lockfile.js";
import { phrasesMessage } from "./phrases.js";
import { findingSummary, scanRows } from "./report.js";
import type { Review } from "./review.js";

const MAX_DIFF_LINES = 400;

/** Line breaks in values are escaped, so a skill can't forge a row of the review. */
export function reviewMessage(review: Review): Message {
  const { name, version, source, scans, policy, changes, warnings, requirements, permissions } = review;
  const diff = changes?.diff ? changes.diff.replaceAll("\t", "    ").trimEnd().split("\n") : [];
  const title = version ? `${name} ${version}` : name;
  const lines: MessageValue[] = [msg`${title} from ${shortOrigin(source)}, scanned as ${asMessage(review.verdict)}`];
  lines.push(...diff.slice(0, MAX_DIFF_LINES).map((line) => `  | ${line}`));
  if (diff.length > MAX_DIFF_LINES)
    lines.push(msg`  ${diff.length - MAX_DIFF_LINES} more lines of diff; --dry-run --json gives them all.`);
  const { local, ...otherScans } = scans;
  const hasOthers = scanRows(otherScans).length > 0;
  if (local && hasOthers) lines.push(msg`  ${asMessage("skillmoat scan")}  ${asMessage(local.verdict)}`);
  for (const [label, text] of scanRows(otherScans)) lines.push(msg`  ${asMessage(label)}  ${asMessage(text)}`);
  if (requirements.length > 0) lines.push(msg`  Requires  ${phrasesMessage(requirements)}`);
  if (permissions.length > 0) lines.push(msg`  Asks to   ${phrasesMessage(permissions)}`);
  if (changes) lines.push(msg`  New permissions  ${phrasesMessage(changes.newPermissions)}`);
  if (policy)
    lines.push(msg`  Install policy  ${[policy.decision, policy.reason, ...policy.findings].filter(Boolean).join("; ")}`);
  return inertLines([...lines, ...findingSummary(scans), ...warnings.map((warning) => msg`warning: ${asMessage(warning)}`)]);
}
