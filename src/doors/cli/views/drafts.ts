import { asMessage, joined, msg } from "../../../core/base/message.js";
import type { tryOut } from "../../../operations/exec/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import { type runsApply, runsDiff } from "../../../operations/runs/operations.js";
import { summaryMessage } from "../../../runs/drafts/counts-text.js";
import type { Review } from "../../../runs/drafts/review.js";
import type { Line } from "../../../runs/drafts/review-text.js";
import { diffLines, listLines } from "../../../runs/drafts/review-text.js";
import type { DraftSummary } from "../../../runs/drafts/summary.js";
import type { Cli } from "../cli.js";
import { launcherOf } from "../cli.js";
import type { Screen, Style } from "../screen.js";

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

const DIFF_LINES_SHOWN = 150;
/** Past this many lines, the start of a review has scrolled away. */
const SCREENFUL = 15;

function showLines(lines: readonly Line[], screen: Screen): void {
  for (const { text, message, tone } of lines) {
    const span = tone ? { text: message ?? text, style: STYLES[tone] } : (message ?? text);
    if (message === undefined) screen.code(span);
    else screen.line(span);
  }
}

function showCounts(review: Review, screen: Screen): void {
  screen.line({ text: msg`Draft of ${joined(review.folders.map(screen.path))}: ${summaryMessage(review)}`, style: "bold" });
}

/** A draft for a person who is about to decide. A long one ends with its counts and risks again, next to the question. */
export function showDraft(review: Review, screen: Screen, { isWhole = false, isTitled = true } = {}): void {
  const list = listLines(review, isWhole ? Infinity : FILES_PER_FOLDER, screen.path);
  const diff = diffLines(review);
  const shown = isWhole ? [...list, ...diff] : [...list.slice(0, LINES_AFTER_TRY), ...diff.slice(0, DIFF_LINES_SHOWN)];
  if (isTitled) showCounts(review, screen);
  showLines(shown, screen);
  const lacksDiff = ({ change, kind, diff: text, note, summed }: Review["changes"][number]): boolean =>
    kind === "file" && change !== "renamed" && text === undefined && note === undefined && !summed;
  const isCut = shown.length < list.length + diff.length || review.nextOffset !== null;
  if (isCut || (!isWhole && review.changes.some(lacksDiff)))
    screen.line(
      { text: msg`Not every change is shown. All of it: `, style: "yellow" },
      screen.command("runs", "diff", review.id),
    );
  screen.line();
  if (shown.length <= SCREENFUL) return;
  showCounts(review, screen);
  const risks = list.filter(({ text }) => text.startsWith("! "));
  showLines(risks.slice(0, SCREENFUL), screen);
  if (risks.length > SCREENFUL) screen.line({ text: msg`… and ${risks.length - SCREENFUL} more lines`, style: "dim" });
}

function changesAnything({ counts, folderModes }: Review): boolean {
  return folderModes.length > 0 || Object.values(counts).some((count) => count > 0);
}

export function showReview(review: Review, screen: Screen, cli: Cli): void {
  showCounts(review, screen);
  showLines([...listLines(review, Infinity, screen.path), ...diffLines(review)], screen);
  if (!changesAnything(review)) return;
  screen.line();
  if (review.nextOffset !== null)
    screen.line(msg`There is more: `, screen.command("runs", "diff", review.id, "--offset", `${review.nextOffset}`));
  screen.line(msg`To apply:   `, screen.command("apply", review.id, ...cli.globalWords));
  screen.line(msg`To discard: `, screen.command("runs", "discard", review.id, ...cli.globalWords));
}

/** Shows the draft that `try` made. It goes to stderr, since stdout carries the command's own output. */
export async function showTried(
  { run, error, hint }: ResultOf<typeof tryOut>,
  { id, advice }: DraftSummary,
  cli: Cli,
): Promise<void> {
  const screen = await cli.screen("stderr");
  // Drop the hint's advice about the draft, since the review below says more.
  const own = (hint ?? "").replace(advice, "").trim();
  if (own !== "") screen.paragraphs(screen.say(asMessage(own)).replaceAll("`skillmoat ", `\`${launcherOf(cli.machine)} `));
  if (run !== undefined) return;
  const review = await cli.invoke(runsDiff, { id, stat: true });
  const lines = listLines(review, FILES_PER_FOLDER, screen.path);
  showCounts(review, screen);
  showLines(lines.slice(0, LINES_AFTER_TRY), screen);
  if (lines.length > LINES_AFTER_TRY)
    screen.line({ text: msg`… and ${lines.length - LINES_AFTER_TRY} more lines`, style: "dim" });
  if (error !== undefined || !changesAnything(review)) return;
  screen.line(msg`Nothing real has changed yet.`);
  screen.line(msg`To review: `, screen.command("runs", "diff", id, ...cli.globalWords));
  screen.line(msg`To apply:  `, screen.command("apply", id, ...cli.globalWords));
}

export function showApplied(result: ResultOf<typeof runsApply>, screen: Screen, cli: Cli): void {
  const applied = result as unknown as DraftSummary & { rest?: DraftSummary };
  const { withheld, rest } = applied;
  for (const { path: file, reason } of withheld)
    screen.line({ text: msg`left out `, style: "yellow" }, msg`${screen.path(file)}: ${asMessage(reason)}`);
  screen.line({ text: msg`Applied: ${summaryMessage(applied)}.`, style: "green" });
  if (rest)
    screen.line(
      msg`The rest (${summaryMessage(rest)}) is a draft of its own: `,
      screen.command("runs", "diff", rest.id, ...cli.globalWords),
    );
  screen.line(msg`To undo: `, screen.command("undo", result.run?.id ?? "", ...cli.globalWords));
}
