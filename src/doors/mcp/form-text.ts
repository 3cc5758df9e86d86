// The message of an approval form. Claude Code shows only three lines of a long message, each cut to the terminal's width, so the
// first three lines must say what matters.
import path from "node:path";
import stringWidth from "string-width";
import { inertLine } from "../../core/base/inert-text.js";
import { asMessage, type Catalog, type Message, msg, quantity, translate } from "../../core/base/message.js";
import { isInside, shortenHome } from "../../core/base/paths.js";
import type { ApprovalRequest } from "../../guard/approvals/requests.js";
import type { CommandDetails } from "../../guard/exec/command-request.js";
import { kindOf } from "../../operations/approvals/request-kinds.js";
import { summaryMessage } from "../../runs/drafts/counts-text.js";
import type { DraftDetails, FolderDetails } from "../../runs/drafts/requests.js";
import { type PathDetails, type PlanDetails, planSummary } from "../../runs/typed/requests.js";
import { type PackagesDetails, packageText } from "../../supply/environments/packages-request.js";

/** The person who reads a form. */
export interface Reader {
  homeDir: string;
  /** Empty for English. */
  catalog: Catalog;
}

/** What fits on a terminal of 80 columns, inside the agent host's frame. */
const WIDTH = 72;
const MIN_NAME_WIDTH = 20;
const STEPS_SHOWN = 10;
const GRAVITY = ["deleted", "modified", "renamed", "added"];

/** Shortens a path from its start, since its end is the most informative part. */
function shortenedPath(file: string, width: number): string {
  if (stringWidth(file) <= width) return file;
  const kept = [...file].slice(-width);
  while (stringWidth(kept.join("")) >= width) kept.shift();
  return `…${kept.join("")}`;
}

/** A line with as many of the names as fit, and how many more there are. */
function listed(
  { catalog }: Reader,
  names: readonly string[],
  lineWith: (list: Message) => Message,
  total = names.length,
): Message {
  const lineOf = (shown: string, count: number): Message =>
    lineWith(total > count ? msg`${shown} and ${total - count} more` : msg`${shown}`);
  const room = (count: number): number => WIDTH - stringWidth(translate(lineOf("", count), catalog));
  let count = 1;
  while (count < names.length && stringWidth(names.slice(0, count + 1).join(", ")) <= room(count + 1)) count++;
  return lineOf(shortenedPath(names.slice(0, count).join(", "), Math.max(room(count), MIN_NAME_WIDTH)), count);
}

function locations(reader: Reader, folders: readonly string[], lineWith: (list: Message) => Message): Message {
  const names = folders.map((folder) => shortenHome(folder, reader.homeDir));
  return listed(reader, names, lineWith);
}

function relativeTo({ homeDir }: Reader, folders: readonly string[]): (file: string) => string {
  const [only = ""] = folders;
  return (file) => (folders.length === 1 && isInside(only, file) ? path.relative(only, file) || "." : shortenHome(file, homeDir));
}

function planLines(reader: Reader, { details }: ApprovalRequest<PlanDetails>): Message[] {
  const { skill, roots, steps, stepCount, stepCounts = null, runId, destructive } = details;
  const what = planSummary({ skill, roots: [], destructive: false }, stepCounts);
  const head = [destructive ? msg`Destructive: ${what}` : msg`Approve: ${what}`];
  if (roots.length > 0) head.push(locations(reader, roots, (list) => msg`Folder: ${list}`));
  if (stepCount === null) return head;
  const relative = relativeTo(reader, roots);
  const shown = steps.slice(0, STEPS_SHOWN).map(({ op, source, target }) => {
    const files = op === "trash" ? relative(source) : `${relative(source)} → ${relative(target)}`;
    return msg`  ${asMessage(op)} ${files}`;
  });
  const more = stepCount > shown.length ? [msg`  … and ${stepCount - shown.length} more: skillmoat runs show ${runId}`] : [];
  return [...head, msg`It can be undone. All of it: skillmoat runs show ${runId}`, ...shown, ...more];
}

function draftLines(reader: Reader, { details: { review, runId } }: ApprovalRequest<DraftDetails>): Message[] {
  const relative = relativeTo(reader, review.folders);
  const total = Object.values(review.counts).reduce((sum, count) => sum + count, 0);
  const own = review.changes.filter(({ summed }) => !summed);
  const gravestFirst = own.toSorted((a, b) => GRAVITY.indexOf(a.change) - GRAVITY.indexOf(b.change));
  const names = gravestFirst.map((each) => `${relative(each.path)} (${translate(each.change, reader.catalog)})`);
  const warned = review.warnings.map((each) => relative(each.path));
  const lines = [locations(reader, review.folders, (list) => msg`Apply a draft (${summaryMessage(review)}) to ${list}`)];
  if (names.length > 0) lines.push(listed(reader, names, (list) => list, total - (review.changes.length - own.length)));
  if (warned.length > 0) lines.push(listed(reader, warned, (list) => msg`Will later run outside the sandbox: ${list}`));
  return [...lines, msg`It can be undone. All of it: skillmoat runs diff ${runId}`];
}

function commandLines(reader: Reader, { id, summary, details }: ApprovalRequest<CommandDetails>): Message[] {
  const { where, cwd, variables } = details;
  const location = where === "host" ? msg`Run on this machine, outside the sandbox` : msg`Run in the sandbox`;
  const isCut = stringWidth(summary) > WIDTH;
  return [
    variables.length > 0 ? listed(reader, variables, (list) => msg`${location}, and give it ${list}`) : location,
    msg`${summary}`,
    isCut
      ? msg`It is long. Read all of it: skillmoat approvals show ${id}`
      : locations(reader, [cwd], (list) => msg`Folder: ${list}`),
  ];
}

function pathLines(reader: Reader, { details }: ApprovalRequest<PathDetails | FolderDetails>): Message[] {
  return [
    "skill" in details ? msg`Let ${details.skill} read:` : msg`Let the agent's commands read:`,
    locations(reader, details.paths, (list) => list),
    msg`A change there needs an approval of its own.`,
  ];
}

function packagesLines(reader: Reader, { id, details }: ApprovalRequest<PackagesDetails>): Message[] {
  const added = details.packages.filter(({ isNew }) => isNew).map(packageText);
  return [
    msg`Install ${quantity(added.length, "package")} for ${details.skill}:`,
    listed(reader, added, (list) => list),
    msg`All of it: skillmoat approvals show ${id}`,
  ];
}

/** The request kinds that need a summary. The description of any other kind already starts with what matters. */
const SUMMARIES: Record<string, (reader: Reader, request: ApprovalRequest<never>) => Message[]> = {
  plan: planLines,
  draft: draftLines,
  command: commandLines,
  path: pathLines,
  packages: packagesLines,
};

/** The summary, then the request as a terminal shows it. A plan's steps are not given twice. */
export function formText(reader: Reader, request: ApprovalRequest): string {
  const whole = translate(kindOf(request).describe(request), reader.catalog);
  const plan = request.kind === "plan" ? (request.details as PlanDetails) : undefined;
  const summarise = SUMMARIES[request.kind];
  // An earlier release's plan lacks the counts for a summary.
  if (summarise === undefined || (plan && plan.stepCounts === undefined)) return whole;
  const summary = summarise(reader, request as ApprovalRequest<never>).map((line) => inertLine(translate(line, reader.catalog)));
  return plan?.stepCounts ? summary.join("\n") : [...summary, "", whole].join("\n");
}
