// `skillmoat review`: shows each pending item, and takes one key as its answer.

import path from "node:path";
import { toSkillmoatError } from "../../core/base/errors.js";
import { asMessage, type Message, msg } from "../../core/base/message.js";
import { isInside } from "../../core/base/paths.js";
import { hasChanges } from "../../guard/approvals/requests.js";
import { approvalsList, approvalsResolve, approvalsShow } from "../../operations/approvals/operations.js";
import { outcomeOf } from "../../operations/invoke.js";
import type { RequestOf, ResultOf } from "../../operations/operation.js";
import { runsDiff, runsShow } from "../../operations/runs/operations.js";
import { workshopApply, workshopInspect, workshopList, workshopReject } from "../../operations/workshop/operations.js";
import type { DraftDetails } from "../../runs/drafts/requests.js";
import type { PlanDetails } from "../../runs/typed/requests.js";
import { type Cli, canAsk } from "./cli.js";
import { EXIT_CODES } from "./command.js";
import { askForKey, type KeyChoice } from "./keys.js";
import { latestPreview } from "./latest-preview.js";
import type { Screen } from "./screen.js";
import { showAnswer } from "./views/approvals.js";
import { showDraft } from "./views/drafts.js";
import { showPlan } from "./views/runs.js";
import { showDecision, showProposal } from "./views/workshop.js";

type Request = ResultOf<typeof approvalsShow>;
type Ending = "done" | "failed" | "skipped" | "quit";
type Answer = Omit<RequestOf<typeof approvalsResolve>, "id">;

interface Waiting {
  id: string;
  review(cli: Cli, screen: Screen, id: string): Promise<Ending>;
}

const LEAVING: KeyChoice<"s" | "q">[] = [
  { key: "s", label: msg`skip` },
  { key: "q", label: msg`quit` },
];

const leaving = (key: string | undefined): Ending => (key === "s" ? "skipped" : "quit");

/** Prints a request's description. For a draft, or a plan with steps, its first line is followed by the changes themselves. */
async function showRequest(cli: Cli, screen: Screen, request: Request, isWhole: boolean): Promise<void> {
  const description = request.texts?.description ?? asMessage(request.description);
  const [opening = "", ...rest] = screen.say(description).split("\n");
  screen.line({ text: opening, style: "bold" });
  if (request.kind === "draft") {
    const { runId, review } = request.details as DraftDetails;
    showDraft(isWhole ? await cli.invoke(runsDiff, { id: runId }) : review, screen, { isWhole, isTitled: false });
  } else if (request.kind === "plan" && (request.details as PlanDetails).stepCount !== null) {
    showPlan(await cli.invoke(runsShow, { id: (request.details as PlanDetails).runId }), screen, isWhole);
  } else if (rest.length > 0) screen.paragraphs(rest.join("\n"));
}

function choicesFor(request: Request): KeyChoice<string>[] {
  const choices: KeyChoice<string>[] = [{ key: "y", label: hasChanges(request) ? msg`apply it` : msg`allow once` }];
  if (request.choices.includes("allow-always")) choices.push({ key: "a", label: msg`always allow` });
  choices.push({ key: "n", label: msg`deny` });
  if (request.kind === "draft") choices.push({ key: "f", label: msg`choose files` });
  if (hasChanges(request)) choices.push({ key: "d", label: msg`show all` });
  return [...choices, ...LEAVING];
}

function pickFiles(cli: Cli, screen: Screen, { review }: DraftDetails): Promise<string[] | undefined> | undefined {
  const root = review.folders.length === 1 ? review.folders[0] : undefined;
  const option = (file: string, hint: Message): { value: string; label: string; hint: Message } => ({
    value: file,
    label: root === undefined ? screen.path(file) : path.relative(root, file),
    hint,
  });
  // A moved repository is applied whole, so none of its parts is offered.
  const moved = [...new Set(review.changes.flatMap(({ wholeMoves = [] }) => wholeMoves))];
  const single = review.changes.filter(({ summed, wholeMoves }) => !summed && wholeMoves === undefined);
  const summedFolders = [...review.generated, ...review.git].map((each) => each.path);
  const origins = review.changes.flatMap(({ from, wholeMoves }) => (wholeMoves && from ? [from] : []));
  const isMoved = (folder: string): boolean =>
    moved.some((outer) => isInside(outer, folder)) || origins.some((file) => isInside(folder, file));
  const files = single.map((each) => option(each.path, asMessage(each.change)));
  const wholeFolders = [...moved, ...summedFolders.filter((folder) => !isMoved(folder))];
  const folders = wholeFolders.map((folder) => option(folder, msg`the whole folder`));
  const text = msg`Which files should be applied? The others stay a draft.`;
  return cli.caller.interaction.pick?.({ text, options: [...files, ...folders] });
}

async function askForAnswer(cli: Cli, screen: Screen, request: Request): Promise<Answer | Ending> {
  for (;;) {
    const key = await askForKey(screen, choicesFor(request));
    if (key === "y") return { decision: "allow-once", apply: true };
    if (key === "a") return { decision: "allow-always" };
    if (key === "n") return { decision: "deny" };
    if (key !== "d" && key !== "f") return leaving(key);
    if (key === "d") await showRequest(cli, screen, request, true);
    const only = key === "f" ? await pickFiles(cli, screen, request.details as DraftDetails) : undefined;
    if (only !== undefined) return { decision: "allow-once", apply: true, only };
  }
}

async function reviewRequest(cli: Cli, screen: Screen, id: string): Promise<Ending> {
  const request = await cli.invoke(approvalsShow, { id });
  await showRequest(cli, screen, request, false);
  if (!canAsk(cli)) {
    screen.line(msg`To answer: `, screen.command("approvals", "resolve", id, "allow-once", ...cli.globalWords));
    return "skipped";
  }
  const answer = await askForAnswer(cli, screen, request);
  if (typeof answer === "string") return answer;
  const result = await cli.invoke(approvalsResolve, { id, ...answer });
  showAnswer(result, screen, cli);
  return outcomeOf(approvalsResolve, result) === "done" ? "done" : "failed";
}

async function reviewProposal(cli: Cli, screen: Screen, id: string): Promise<Ending> {
  const proposal = await cli.invoke(workshopInspect, { id });
  showProposal(proposal, screen);
  if (!canAsk(cli)) return "skipped";
  const key = await askForKey(screen, [{ key: "y", label: msg`apply it` }, { key: "n", label: msg`reject it` }, ...LEAVING]);
  if (key !== "y" && key !== "n") return leaving(key);
  const decision =
    key === "y" ? await cli.invoke(workshopApply, { id, revision: proposal.revision }) : await cli.invoke(workshopReject, { id });
  showDecision(decision, screen);
  return decision.error ? "failed" : "done";
}

async function listWaiting(cli: Cli): Promise<Waiting[]> {
  const { pending } = await cli.invoke(approvalsList, {});
  const { proposals } = await cli.invoke(workshopList, { status: "pending" });
  return [
    ...pending.map(({ id }) => ({ id, review: reviewRequest })),
    ...proposals.map(({ id }) => ({ id, review: reviewProposal })),
  ];
}

/** If a request was answered elsewhere or its apply is refused, that is reported and the review continues. */
async function reviewOne(cli: Cli, screen: Screen, { id, review }: Waiting): Promise<Ending> {
  try {
    return await review(cli, screen, id);
  } catch (thrown) {
    const { message, hint } = toSkillmoatError(thrown).withTexts().texts;
    screen.line({ text: message, style: "red" });
    screen.line(hint);
    return "failed";
  }
}

/** The list is read again after each answer, since an agent often asks for the next thing at once. */
export async function reviewWaiting(cli: Cli): Promise<number> {
  const screen = await cli.screen();
  const endings = new Map<string, Ending>();
  let waiting = await listWaiting(cli);
  for (;;) {
    const unseen = waiting.filter(({ id }) => !endings.has(id));
    const [next] = unseen;
    if (next === undefined) break;
    screen.line({ text: msg`── ${endings.size + 1} of ${endings.size + unseen.length} ── ${next.id}`, style: "dim" });
    const ending = await reviewOne(cli, screen, next);
    endings.set(next.id, ending);
    screen.line();
    waiting = await listWaiting(cli);
    if (ending === "quit") break;
  }
  if (waiting.length > 0) screen.line(msg`Still waiting: ${waiting.length}.`);
  else if ((await latestPreview(cli))?.actor === "operator")
    screen.line(msg`No request waits for you. To look at the latest preview: `, screen.command("apply", ...cli.globalWords));
  else screen.line(msg`Nothing waits for you.`);
  return [...endings.values()].includes("failed") ? EXIT_CODES.failed : EXIT_CODES.done;
}
