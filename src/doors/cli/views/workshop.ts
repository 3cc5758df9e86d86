import { asMessage, type Message, msg } from "../../../core/base/message.js";
import type { ResultOf } from "../../../operations/operation.js";
import type { workshopApply, workshopInspect, workshopList } from "../../../operations/workshop/operations.js";
import { findingMessage } from "../../../skills/scan/rules.js";
import { phraseMessage } from "../../../supply/install/phrases.js";
import type { Screen, Span, Style } from "../screen.js";
import { badge } from "./badge.js";
import { localTime } from "./local-time.js";

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export function showProposals({ proposals }: ResultOf<typeof workshopList>, screen: Screen): void {
  const rows = proposals.map(({ id, status, kind, name, actor, createdAt }) => [
    id,
    asMessage(status),
    asMessage(kind),
    name,
    actor,
    localTime(createdAt),
  ]);
  if (rows.length === 0) screen.line(msg`No proposals.`);
  else screen.table(rows, { header: ["ID", "STATUS", "KIND", "SKILL", "BY", "PROPOSED"] });
}

function section(screen: Screen, title: Message, rows: Span[][]): void {
  if (rows.length === 0) return;
  screen.line({ text: title, style: "bold" });
  screen.table(rows, { indent: 2, keepWhole: true });
}

export function showReview(review: ResultOf<typeof workshopInspect>, screen: Screen): void {
  showProposal(review, screen);
  if (review.status === "pending")
    screen.line(msg`To apply this revision: `, screen.command("skills", "workshop", "apply", review.id));
}

export function showProposal(review: ResultOf<typeof workshopInspect>, screen: Screen): void {
  const { id, kind, name, status, revision, verdict } = review;
  screen.line(
    { text: msg`${id}: ${asMessage(kind)} ${name}`, style: "bold" },
    msg` (${asMessage(status)}, revision ${revision}) in ${screen.path(review.path)}`,
  );
  screen.line();
  for (const line of review.diff.replaceAll("\t", "    ").split("\n")) {
    const style = DIFF_STYLES[line[0] ?? ""];
    screen.code(style ? { text: line, style } : line);
  }
  section(
    screen,
    msg`History`,
    review.history.map(({ at, actor, event, revision: number, note }) => [
      localTime(at),
      actor,
      msg`${asMessage(event)} (revision ${number})`,
      note ?? "",
    ]),
  );
  section(
    screen,
    msg`New permissions`,
    review.newPermissions.map((permission) => [phraseMessage(permission)]),
  );
  section(
    screen,
    msg`Findings`,
    review.findings.map(({ severity, rule, file, line, message }) => [
      badge(severity),
      rule,
      `${file}:${line}`,
      findingMessage({ rule, message }),
    ]),
  );
  screen.line(msg`Scan: `, badge(verdict));
  for (const warning of review.warnings) screen.line({ text: asMessage(warning), style: "yellow" });
}

export function showDecision({ id, name, status, path, error }: ResultOf<typeof workshopApply>, screen: Screen): void {
  if (error) {
    screen.line({ text: msg`refused `, style: "red" }, asMessage(error.message));
    screen.line(error.hint);
  } else if (status === "applied") {
    screen.line(msg`Applied ${id} to ${screen.path(path)}.`);
    screen.line(msg`To reverse it: `, screen.command("skills", "rollback", name));
  } else screen.line(msg`Proposal ${id} is ${asMessage(status)}.`);
}
