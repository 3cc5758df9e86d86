import type { ResultOf } from "../../../operations/operation.js";
import type { workshopApply, workshopInspect, workshopList } from "../../../operations/workshop/operations.js";
import type { Screen, Span, Style } from "../screen.js";
import { badge } from "./badge.js";
import { localTime } from "./local-time.js";

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export function showProposals({ proposals }: ResultOf<typeof workshopList>, screen: Screen): void {
  const rows = proposals.map(({ id, status, kind, name, actor, createdAt }) => [
    id,
    status,
    kind,
    name,
    actor,
    localTime(createdAt),
  ]);
  if (rows.length === 0) screen.line("No proposals.");
  else screen.table(rows, { header: ["ID", "STATUS", "KIND", "SKILL", "BY", "PROPOSED"] });
}

function section(screen: Screen, title: string, rows: Span[][]): void {
  if (rows.length === 0) return;
  screen.line({ text: title, style: "bold" });
  screen.table(rows, { indent: 2, keepWhole: true });
}

export function showReview(review: ResultOf<typeof workshopInspect>, screen: Screen): void {
  const { id, kind, name, status, revision, verdict } = review;
  screen.line(
    { text: `${id}: ${kind} ${name}`, style: "bold" },
    ` (${status}, revision ${revision}) in ${screen.path(review.path)}`,
  );
  screen.line();
  for (const line of review.diff.replaceAll("\t", "    ").split("\n")) {
    const style = DIFF_STYLES[line[0] ?? ""];
    screen.line(style ? { text: line, style } : line);
  }
  section(
    screen,
    "History",
    review.history.map(({ at, actor, event, revision: number, note }) => [
      localTime(at),
      actor,
      `${event} (revision ${number})`,
      note ?? "",
    ]),
  );
  section(
    screen,
    "New permissions",
    review.newPermissions.map((permission) => [permission]),
  );
  section(
    screen,
    "Findings",
    review.findings.map(({ severity, rule, file, line, message }) => [severity, rule, `${file}:${line}`, message]),
  );
  screen.line("Scan: ", badge(verdict));
  for (const warning of review.warnings) screen.line({ text: warning, style: "yellow" });
  if (status === "pending") screen.line("To apply this revision: ", screen.command("skills", "workshop", "apply", id));
}

export function showDecision({ id, name, status, path, error }: ResultOf<typeof workshopApply>, screen: Screen): void {
  if (error) {
    screen.line({ text: "refused ", style: "red" }, error.message);
    screen.line(error.hint);
  } else if (status === "applied") {
    screen.line(`Applied ${id} to ${screen.path(path)}.`);
    screen.line("To reverse it: ", screen.command("skills", "rollback", name));
  } else screen.line(`Proposal ${id} is ${status}.`);
}
