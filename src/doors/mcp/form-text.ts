// A form's message. Claude Code shows only its first four lines, each cut to the terminal's width, so those say what matters.
import path from "node:path";
import { counted } from "../../core/base/counted.js";
import { inertLine } from "../../core/base/inert-text.js";
import { english } from "../../core/base/message.js";
import { isInside, shortenHome } from "../../core/base/paths.js";
import type { ApprovalRequest } from "../../guard/approvals/requests.js";
import type { CommandDetails } from "../../guard/exec/command-request.js";
import { kindOf } from "../../operations/approvals/request-kinds.js";
import type { DraftDetails, FolderDetails } from "../../runs/drafts/requests.js";
import type { PathDetails, PlanDetails } from "../../runs/typed/requests.js";
import { type PackagesDetails, packageText } from "../../supply/environments/packages-request.js";

/** What fits on a terminal of 80 columns, inside the host's frame. */
const WIDTH = 72;
const STEPS_SHOWN = 10;
const GRAVITY = ["deleted", "modified", "renamed", "added"];

/** Shortens a path from its start, since its end says most. */
function fitted(file: string, width: number): string {
  const characters = [...file];
  return characters.length <= width ? file : `…${characters.slice(1 - width).join("")}`;
}

function relativeTo(folders: readonly string[], homeDir: string): (file: string) => string {
  const [only = ""] = folders;
  return (file) => (folders.length === 1 && isInside(only, file) ? path.relative(only, file) || "." : shortenHome(file, homeDir));
}

/** As many names as fit on a line, and how many more there are. */
function listed(lead: string, names: readonly string[], total: number = names.length): string {
  const lineOf = (count: number): string => {
    const more = total > count ? ` and ${total - count} more` : "";
    const shown = names.slice(0, count).map((name) => fitted(name, WIDTH - lead.length - more.length));
    return lead + shown.join(", ") + more;
  };
  let count = 1;
  while (count < names.length && lineOf(count + 1).length <= WIDTH) count++;
  return lineOf(count);
}

const placesLine = (lead: string, folders: readonly string[], homeDir: string): string =>
  listed(
    lead,
    folders.map((folder) => shortenHome(folder, homeDir)),
  );

function planLines({ summary, details }: ApprovalRequest<PlanDetails>, homeDir: string): string[] {
  const { roots, steps, stepCount, runId, destructive } = details;
  const what = summary.replace(/ \(destructive\)$/, "").replace(` in ${inertLine(roots.join(", "))}`, "");
  const relative = relativeTo(roots, homeDir);
  const head = [`${destructive ? "Destructive: " : ""}${what.replace(/^let/, "Let")}`];
  if (roots.length > 0) head.push(placesLine("in ", roots, homeDir));
  if (stepCount === null) return head;
  const shown = steps.slice(0, STEPS_SHOWN).map(({ op, source, target }) => {
    return op === "trash" ? `trash ${relative(source)}` : `${op} ${relative(source)} → ${relative(target)}`;
  });
  const more = stepCount > shown.length ? [`… and ${stepCount - shown.length} more`] : [];
  return [...head, `It can be undone. All of it: skillmoat runs show ${runId}`, ...shown, ...more];
}

function draftLines({ details: { review, runId, only } }: ApprovalRequest<DraftDetails>, homeDir: string): string[] {
  const relative = relativeTo(review.folders, homeDir);
  const counts = Object.entries(review.counts).filter(([, count]) => count > 0);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  const changes = review.changes.toSorted((a, b) => GRAVITY.indexOf(a.change) - GRAVITY.indexOf(b.change));
  const names = changes.map((each) => `${relative(each.path)} (${each.change})`);
  const lead = `Apply ${only?.length ? "part of " : ""}a draft (${counts.map(([change, count]) => `${count} ${change}`).join(", ")}) to `;
  const warned = review.warnings.map((each) => relative(each.path));
  return [
    placesLine(lead, review.folders, homeDir),
    listed("", names, total),
    ...(warned.length > 0 ? [listed("Will later run outside the sandbox: ", warned)] : []),
    `It can be undone. All of it: skillmoat runs diff ${runId}`,
  ];
}

function commandLines({ id, summary, details }: ApprovalRequest<CommandDetails>, homeDir: string): string[] {
  const { where, cwd, skill, variables } = details;
  const keys = variables.length > 0 ? `, with ${variables.join(", ")} of ${skill}` : "";
  const isLong = summary.length > WIDTH;
  return [
    `Run ${where === "host" ? "on this machine, outside the sandbox" : "in the sandbox"}${keys}:`,
    summary,
    isLong ? `It is long. Read all of it: skillmoat approvals show ${id}` : placesLine("in ", [cwd], homeDir),
  ];
}

function pathLines({ details }: ApprovalRequest<PathDetails | FolderDetails>, homeDir: string): string[] {
  const reader = "skill" in details ? details.skill : "the agent's commands";
  return [
    `Let ${reader} read ${counted(details.paths.length, "place")}:`,
    placesLine("", details.paths, homeDir),
    "A change there needs an approval of its own.",
  ];
}

function packagesLines({ id, details }: ApprovalRequest<PackagesDetails>): string[] {
  const added = details.packages.filter(({ isNew }) => isNew).map(packageText);
  return [
    `Install ${counted(added.length, "package")} for ${details.skill}:`,
    listed("", added),
    `All of it: skillmoat approvals show ${id}`,
  ];
}

const SUMMARIES: Record<string, (request: ApprovalRequest<never>, homeDir: string) => string[]> = {
  plan: planLines,
  draft: draftLines,
  command: commandLines,
  path: pathLines,
  packages: packagesLines,
};

/** The summary, then the request as a terminal shows it. A plan's steps are not given twice. */
export function formText(request: ApprovalRequest, homeDir: string): string {
  const summary = SUMMARIES[request.kind]?.(request as ApprovalRequest<never>, homeDir).map(inertLine);
  const whole = english(kindOf(request).describe(request));
  if (summary === undefined) return whole;
  const hasSteps = request.kind === "plan" && (request.details as PlanDetails).stepCount !== null;
  return hasSteps ? summary.join("\n") : [...summary, "", whole].join("\n");
}
