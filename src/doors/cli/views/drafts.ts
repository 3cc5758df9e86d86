import type { tryOut } from "../../../operations/exec/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import { type runsApply, runsDiff } from "../../../operations/runs/operations.js";
import type { Review } from "../../../runs/drafts/review.js";
import type { Line } from "../../../runs/drafts/review-text.js";
import { diffLines, listLines } from "../../../runs/drafts/review-text.js";
import type { DraftSummary } from "../../../runs/drafts/summary.js";
import type { Cli } from "../cli.js";
import { launcherOf } from "../cli.js";
import type { Screen, Style } from "../screen.js";
import { openScreen } from "../screen.js";

const FILES_PER_FOLDER = 15;
const LINES_AFTER_TRY = 60;
const STYLES: Record<NonNullable<Line["tone"]>, Style> = {
  heading: "bold",
  added: "green",
  deleted: "red",
  changed: "cyan",
  faint: "dim",
  warning: "yellow",
};

function showLines(lines: readonly Line[], screen: Screen): void {
  for (const { text, tone } of lines) screen.line(tone ? { text, style: STYLES[tone] } : text);
}

function showCounts({ folders, summary }: Review, screen: Screen): void {
  screen.line({ text: `Draft of ${folders.map(screen.path).join(", ")}: ${summary}`, style: "bold" });
}

function hasChanges({ counts, folderModes }: Review): boolean {
  return folderModes.length > 0 || Object.values(counts).some((count) => count > 0);
}

export function showReview(review: Review, screen: Screen, cli: Cli): void {
  showCounts(review, screen);
  showLines([...listLines(review, Infinity, screen.path), ...diffLines(review)], screen);
  if (!hasChanges(review)) return;
  screen.line();
  if (review.nextOffset !== null)
    screen.line("There is more: ", screen.command("runs", "diff", review.id, "--offset", `${review.nextOffset}`));
  screen.line("To apply:   ", screen.command("apply", review.id, ...cli.globalWords));
  screen.line("To discard: ", screen.command("runs", "discard", review.id, ...cli.globalWords));
}

/** On stderr, since stdout is the command's own. */
export async function showTried(
  { run, error, hint }: ResultOf<typeof tryOut>,
  { id, advice }: DraftSummary,
  cli: Cli,
): Promise<void> {
  const screen = openScreen(cli.host, launcherOf(cli.host), "stderr");
  // The review below says more than the hint's own words on the draft.
  const own = (hint ?? "").replace(advice, "").trim();
  if (own !== "") screen.text(own.replaceAll("`skillmoat ", `\`${launcherOf(cli.host)} `));
  if (run !== undefined) return;
  const review = await cli.invoke(runsDiff, { id, stat: true });
  const lines = listLines(review, FILES_PER_FOLDER, screen.path);
  showCounts(review, screen);
  showLines(lines.slice(0, LINES_AFTER_TRY), screen);
  if (lines.length > LINES_AFTER_TRY) screen.line({ text: `… and ${lines.length - LINES_AFTER_TRY} more lines`, style: "dim" });
  if (error !== undefined || !hasChanges(review)) return;
  screen.line("Nothing real has changed yet.");
  screen.line("To review: ", screen.command("runs", "diff", id, ...cli.globalWords));
  screen.line("To apply:  ", screen.command("apply", id, ...cli.globalWords));
}

export function showApplied(result: ResultOf<typeof runsApply>, screen: Screen, cli: Cli): void {
  const { summary, withheld, rest } = result as unknown as DraftSummary & { rest?: DraftSummary };
  for (const { path: file, reason } of withheld)
    screen.line({ text: "left out ", style: "yellow" }, `${screen.path(file)}: ${reason}`);
  screen.line({ text: `Applied: ${summary}.`, style: "green" });
  if (rest)
    screen.line(
      `The rest (${rest.summary}) is a draft of its own: `,
      screen.command("runs", "diff", rest.id, ...cli.globalWords),
    );
  screen.line("To undo: ", screen.command("undo", result.run?.id ?? "", ...cli.globalWords));
}
