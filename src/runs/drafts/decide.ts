// Reviews, applies and discards drafts.

import fs from "node:fs";
import path from "node:path";
import { digestOf } from "../../core/base/digest.js";
import { invalid, messageOf, refusal } from "../../core/base/errors.js";
import { asMessage, msg } from "../../core/base/message.js";
import { realPathOf, resolveUserPath } from "../../core/base/paths.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { contextWith } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { findOpenRequest, withdrawRequest } from "../../guard/approvals/requests.js";
import { appendEvent } from "../../guard/audit/events.js";
import { markIfForAgent } from "../records/applied-for-agent.js";
import type { Pending } from "../records/pending.js";
import { askPerson } from "../records/pending.js";
import type { Run } from "../records/records.js";
import { finishRun, requireRun, saveRun } from "../records/records.js";
import type { SkillResult } from "../records/result.js";
import { errorResult, expectationError } from "../records/result.js";
import { pruneRuns } from "../records/retention.js";
import { draftFolder } from "../records/run-folders.js";
import { applyDifferences, assertApplicable } from "./apply-differences.js";
import { draftChanged } from "./changed.js";
import { listChanges } from "./changes.js";
import { newDraftRun } from "./commands.js";
import { chooseDifferences, digestOfDifferences, touchedPaths } from "./differences.js";
import type { Difference, Draft } from "./draft.js";
import { loadDraft, removeDraft, saveDraft } from "./draft.js";
import type { DraftDetails } from "./requests.js";
import { DRAFT_REQUEST, withdrawDraftRequests } from "./requests.js";
import type { Page, Review } from "./review.js";
import { reviewOf } from "./review.js";
import type { DraftSummary } from "./summary.js";
import { recordContents, summaryOf } from "./summary.js";
import { keepWithheld } from "./withheld.js";
import type { Contents } from "./work.js";
import { contentsOf } from "./work.js";

const REQUEST_PAGE: Page = { offset: 0, size: 40_000, maxDiffLength: 4000 };

export function requireOpen(context: Context, id: string): Run {
  const run = requireRun(context, id);
  if (run.effects !== "draft") {
    throw invalid(
      "not_a_draft",
      msg`Run ${id} is a typed skill's, and has no draft.`,
      msg`\`skillmoat runs show ${id}\` shows what it planned.`,
    );
  }
  if (run.status === "previewed") return run;
  const hint =
    run.status === "interrupted"
      ? msg`\`skillmoat undo ${id}\` restores its files.`
      : "A session's next command starts a new draft.";
  throw refusal(
    run.appliedAt === null ? "nothing_to_apply" : "already_applied",
    msg`The draft ${id} is ${asMessage(run.status.replace("_", " "))}.`,
    hint,
  );
}

/** The caller holds the run's lock. */
async function readContents(context: Context, run: Run): Promise<Contents> {
  const contents = await contentsOf(context, loadDraft(context, run.id));
  if (contents.digest !== run.planDigest) recordContents(context, run, contents);
  return contents;
}

export function reviewDraft(context: Context, id: string, page: Page): Promise<Review> {
  requireOpen(context, id);
  return withPathLocks(
    context.store,
    [id],
    async () => {
      const run = requireOpen(context, id);
      const contents = await readContents(context, run);
      if (context.principal.kind === "operator" && run.seenDigest !== contents.digest) {
        run.seenDigest = contents.digest;
        saveRun(context.store, run);
      }
      return reviewOf(context, run, contents, page);
    },
    { signal: context.signal },
  );
}

export function discardDraft(context: Context, id: string): Promise<Run> {
  const { store } = context;
  return withPathLocks(
    store,
    [id],
    () => {
      const found = requireRun(context, id);
      // A typed skill's preview has nothing on disk, and is dropped in the same way.
      const run = found.status === "previewed" ? found : requireOpen(context, id);
      store.transaction(() => {
        run.bytes = 0;
        run.hasChanges = false;
        finishRun(store, run, "discarded");
        withdrawDraftRequests(store, id, null);
        const plan = findOpenRequest(contextWith(context, { agentId: run.agent }), "plan", run.planDigest ?? id);
        if (plan) withdrawRequest(store, plan.id);
        appendEvent(context, { action: "run.discard", outcome: "done", subject: id, skill: run.skill || undefined });
      });
      removeTree(draftFolder(context, id));
      return run;
    },
    { signal: context.signal },
  );
}

/** Resolves an `--only` path against the caller's folder, then each of the draft's folders. The first that has changes wins. */
function chosenPath(context: Context, run: Run, text: string, touched: ReadonlySet<string>): string {
  const bases = [context.callerDir ?? [], run.roots].flat();
  const candidates = bases
    .map((base) => resolveUserPath(text, context.machine.homeDir, base))
    .flatMap((file) => [file, path.join(realPathOf(path.dirname(file)), path.basename(file))]);
  return candidates.find((file) => touched.has(file)) ?? candidates[0] ?? text;
}

function requestDigest(run: Run, chosen: readonly Difference[]): string {
  return digestOf([run.id, digestOfDifferences(chosen)]);
}

/** An agent's request, which the person who applies the draft is answering. */
export interface Answered extends Pick<DraftDetails, "draftDigest" | "only"> {
  digest: string;
  /** Runs under the locks, once every check has passed. If it throws, nothing is changed. */
  beforeChanges(): void;
}

/** The differences that the request showed. Throws unless the draft still holds exactly those. */
function requestedDifferences(run: Run, contents: Contents, { draftDigest, digest, only = [] }: Answered): Difference[] {
  if (contents.digest !== draftDigest) throw draftChanged(run.id);
  const requested = only.length > 0 ? chooseDifferences(contents.applied, only).chosen : contents.applied;
  if (requestDigest(run, requested) !== digest) throw draftChanged(run.id);
  return requested;
}

function consentToDraft(
  context: Context,
  run: Run,
  contents: Contents,
  chosen: Difference[],
  only: string[],
): Promise<Pending | undefined> | undefined {
  if (context.principal.kind === "operator") {
    if ((run.seenDigest ?? contents.digest) === contents.digest) return undefined;
    throw draftChanged(run.id);
  }
  const review = reviewOf(context, run, { ...contents, applied: chosen }, REQUEST_PAGE);
  const details: DraftDetails = { runId: run.id, draftDigest: contents.digest, only, review };
  const summary = `apply a draft to ${run.roots.join(", ")}: ${review.summary}`;
  const content = { kind: "draft", digest: requestDigest(run, chosen), summary, details } as const;
  return askPerson(context, DRAFT_REQUEST, content, `Then call run_apply with the id ${run.id} again.`);
}

/** The changes that `--only` left out become a new draft, so that no work is lost. No more commands can run on that draft. */
async function keepRest(context: Context, run: Run, draft: Draft, applied: readonly Difference[]): Promise<DraftSummary> {
  const done = new Set(applied.flatMap(({ path: file, movedFrom }) => [file, movedFrom?.path]));
  for (const { folder, records } of draft.layers)
    for (const below of records.keys()) if (done.has(folder + below)) records.delete(below);
  saveDraft(draft);
  const rest = Object.assign(newDraftRun(context, run.skill, run.roots), {
    actor: run.actor,
    agent: run.agent,
    session: run.session,
    sandbox: run.sandbox,
  });
  fs.renameSync(draft.dir, draftFolder(context, rest.id));
  return recordContents(context, rest, await contentsOf(context, loadDraft(context, rest.id)));
}

/** Applies all of a draft, or what lies at the paths of `only`. */
export async function applyDraft(
  context: Context,
  id: string,
  only: readonly string[],
  expect?: number,
  answered?: Answered,
): Promise<{ result: SkillResult; run: Run }> {
  const { store, signal } = context;
  const { roots } = requireOpen(context, id);
  return withPathLocks(
    store,
    [...roots, id],
    async () => {
      const run = requireOpen(context, id);
      const contents = await readContents(context, run);
      const touched = touchedPaths(only.length > 0 ? contents.applied : []);
      const paths = only.map((text) => chosenPath(context, run, text, touched));
      const offered = answered ? requestedDifferences(run, contents, answered) : contents.applied;
      const chosen = only.length > 0 ? chooseDifferences(offered, paths).chosen : offered;
      const isWhole = chosen.length === contents.applied.length;
      const tripped = expect === undefined ? undefined : expectationError(listChanges(chosen, run.roots).length, expect);
      if (tripped) return { result: errorResult([tripped], false), run };
      const skill = run.skill || undefined;
      try {
        await assertApplicable(run, chosen);
      } catch (error) {
        appendEvent(context, {
          action: "run.apply",
          outcome: "denied",
          subject: id,
          skill,
          details: { reason: messageOf(error) },
        });
        throw error;
      }
      const pending = chosen.length > 0 && !answered ? await consentToDraft(context, run, contents, chosen, paths) : undefined;
      if (pending) return { result: pending, run };
      answered?.beforeChanges();
      markIfForAgent(context, run);

      const journal = await applyDifferences(context, run, contents.draft, chosen);
      const { id: _id, ...applied } = summaryOf(run, { applied: chosen, withheld: contents.withheld });
      const result: SkillResult = { status: "success", ...applied };
      // Only when the whole draft is applied. Otherwise the remaining draft still holds the withheld files.
      if (isWhole) Object.assign(result, await keepWithheld(context, run, contents.held));
      store.transaction(() => {
        run.hasChanges = false;
        finishRun(store, run, "applied", { result, ...journal });
        withdrawDraftRequests(store, id, null);
        appendEvent(context, {
          action: "run.apply",
          outcome: "applied",
          subject: id,
          skill,
          details: { planDigest: contents.digest, ...applied.counts },
        });
      });
      if (!isWhole) {
        result.rest = await keepRest(context, run, contents.draft, chosen);
        saveRun(store, run, { result });
      }
      await removeDraft(contents.draft);
      pruneRuns(context, id);
      return { result, run };
    },
    { signal },
  );
}
