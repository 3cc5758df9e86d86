// Sandboxed commands on a draft: a new one for `try`, or the session's open one.

import { byteSize } from "../../core/base/amounts.js";
import { errnoOf, refusal } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { msg } from "../../core/base/message.js";
import { isInside } from "../../core/base/paths.js";
import { actorName } from "../../core/base/principal.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../guard/exec/command.js";
import { execute } from "../../guard/exec/execute.js";
import type { Execution } from "../../guard/exec/execution.js";
import { isRefusal, recordNotRun } from "../../guard/exec/execution.js";
import type { CommandRequest, ExecResult } from "../../guard/exec/request.js";
import { subjectOf } from "../../guard/rules/command-setup.js";
import { sessionBackend, typedBackend } from "../../guard/sandbox/backends/backends.js";
import { ruleAgainst } from "../../guard/sandbox/profile/path-rules.js";
import { type DraftView, SANDBOX_UNAVAILABLE } from "../../guard/sandbox/profile/profile.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { redactorFor } from "../../guard/secrets/known-values.js";
import type { Run } from "../records/records.js";
import { findRun, finishRun, newRun, saveRun } from "../records/records.js";
import { diskLimit, forgetRun, pruneRuns } from "../records/retention.js";
import { draftFolder } from "../records/run-folders.js";
import { DRAFT_TOO_LARGE } from "./copy-layer.js";
import type { Draft } from "./draft.js";
import { addLayer, loadDraft, mountedPart, removeLayer } from "./draft.js";
import { isRealFolder, objectionTo, outermost, repositoryOfWorktree, resolveFolders } from "./folders.js";
import { consentToFolders } from "./requests.js";
import { addSessionFolders, forgetSessionFolders, saveSessionDraft, sessionDraftOf } from "./sessions.js";
import type { DraftSummary } from "./summary.js";
import { recordContents } from "./summary.js";
import { chooseMethod, workOnDraft } from "./work.js";

/** Two mounts of one overlay would corrupt it, so a draft's commands take turns. Each waits up to the default command timeout. */
const TURN_WAIT_MS = DEFAULT_TIMEOUT_SECONDS * 1000;
const SET_UP_REFUSALS = [DRAFT_TOO_LARGE, SANDBOX_UNAVAILABLE, "overlay_unavailable"];

export interface DraftedResult extends ExecResult {
  draft?: DraftSummary;
}

/** Runs a command once its draft is ready. */
export type DraftRunner = (
  context: Context,
  request: CommandRequest & { draft: DraftView },
  runId: string,
) => Promise<ExecResult>;

function notRunResult(
  context: Context,
  request: CommandRequest,
  status: "denied" | "needs_approval",
  why: { reason: string; hint: string; approvalId?: string },
): ExecResult {
  const subject = request.command ?? (request.argv ?? []).map(shellQuote).join(" ");
  const { reason, hint, approvalId } = why;
  const backend = typedBackend(context).name;
  const execution: Execution = {
    action: "exec",
    subject,
    skill: request.skill,
    backend,
    reason,
    approvalId,
    redactor: redactorFor(context),
  };
  return recordNotRun(context, execution, status, reason, hint);
}

/** Turns a thrown refusal into a `denied` result, as `execute` does. */
async function denyingRefusals(
  context: Context,
  request: CommandRequest,
  work: () => Promise<DraftedResult>,
): Promise<DraftedResult> {
  try {
    // Validate the command first, so that bad usage costs no approval and no copy.
    subjectOf(request);
    return await work();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return notRunResult(context, request, "denied", { reason: error.message, hint: error.hint });
  }
}

export function newDraftRun(context: Context, skill: string, folders: string[]): Run {
  const facts = { baseDir: "", skillDigest: "", inputs: {}, sandbox: "none", planDigest: null, destructive: false };
  const run = newRun(context, skill, { ...facts, effects: "draft", roots: folders });
  finishRun(context.store, run, "previewed");
  return run;
}

function assertRoom(context: Context, run: Run): void {
  if (pruneRuns(context, run.id) <= diskLimit(context)) return;
  throw refusal(
    "drafts_full",
    msg`The drafts that wait take more than ${byteSize(diskLimit(context))} (drafts.maxBytes).`,
    "Apply or discard some: `skillmoat runs list` shows them.",
  );
}

/**
 * Gives each of the run's folders a layer. A folder that is now inside a wider one keeps its own layer only while that has
 * changes.
 */
async function fitLayers(context: Context, run: Run, draft: Draft): Promise<void> {
  const rules = protectedPaths(context);
  for (const layer of draft.layers) {
    const isIdle = draft.unreadSince === undefined && [...layer.records.values()].every(({ same }) => same);
    const isSound = isRealFolder(layer.folder) && (layer.isGitDir || objectionTo(layer.folder, rules) === undefined);
    if (isIdle && !(isSound && (layer.isGitDir || run.roots.includes(layer.folder)))) removeLayer(draft, layer);
    else if (!isSound) {
      throw refusal(
        "folder_changed",
        msg`${layer.folder} is gone, or is now protected.`,
        msg`Put it back, or discard the draft ${run.id}.`,
      );
    }
  }
  const repositories = run.roots
    .flatMap((folder) => repositoryOfWorktree(folder) ?? [])
    .filter((folder) => !ruleAgainst(rules, folder, "write"));
  for (const folder of [...run.roots, ...repositories]) {
    if (draft.layers.some((layer) => isInside(layer.folder, folder))) continue;
    addLayer(draft, {
      folder,
      method: await chooseMethod(context, sessionBackend(context), folder),
      isGitDir: repositories.includes(folder),
    });
  }
}

/** The caller holds the run's lock. */
async function runInDraft(
  context: Context,
  run: Run,
  start: string,
  request: CommandRequest,
  runner: DraftRunner = execute,
): Promise<DraftedResult> {
  assertRoom(context, run);
  const draft = loadDraft(context, run.id);
  const backend = sessionBackend(context);
  if (backend.name !== "bubblewrap" && draft.layers.some(({ method }) => method === "overlay")) {
    throw refusal(
      "backend_changed",
      msg`The draft ${run.id} is an overlay, which ${backend.name} cannot use.`,
      "Apply or discard it.",
    );
  }
  await fitLayers(context, run, draft);
  const layers = draft.layers.map(mountedPart);
  const { outcome, contents } = await workOnDraft(context, draft, (watched) => {
    // Set beforehand, so that if this process is killed, the draft isn't mistaken for an empty one.
    run.hasChanges = true;
    saveRun(context.store, run);
    return runner(watched, { ...request, draft: { layers, start } }, run.id);
  });
  if (mayHaveRun(outcome)) run.sandbox = outcome.backend;
  run.skill ||= request.skill ?? "";
  if (context.principal.kind === "operator") run.seenDigest = contents.digest;
  else run.actor = actorName(context.principal);
  const summary = recordContents(context, run, contents);
  if (outcome.status !== "ran") return { ...outcome, draft: summary };
  const elsewhere = backend.canMount
    ? []
    : [`Under ${backend.name} the draft is at ${layers.map(({ files }) => files).join(", ")}, so use relative paths.`];
  return { ...outcome, hint: [outcome.hint, ...elsewhere, summary.advice].filter(Boolean).join(" "), draft: summary };
}

function mayHaveRun({ status }: Pick<ExecResult, "status">): boolean {
  return status === "ran" || status === "unknown";
}

/** One command on a draft of its own. */
export function tryCommand(
  context: Context,
  named: readonly string[],
  request: CommandRequest,
  runner?: DraftRunner,
): Promise<DraftedResult> {
  return denyingRefusals(context, request, async () => {
    const folders = resolveFolders(context, named);
    const run = newDraftRun(context, request.skill ?? "", outermost(folders));
    let result: DraftedResult | undefined;
    try {
      result = await withPathLocks(context.store, [run.id], () => runInDraft(context, run, folders[0] ?? "", request, runner));
      if (mayHaveRun(result)) return result;
      const { draft: _draft, ...notRun } = result;
      return notRun;
    } finally {
      // If the command may have run but its changes weren't recorded, keep the draft, so that `runs diff` can read them.
      const isKept = result ? mayHaveRun(result) : run.hasChanges === true;
      if (!isKept) forgetRun(context, run.id);
      else if (!run.hasChanges && result?.draft?.withheld.length === 0) {
        removeTree(draftFolder(context, run.id));
        run.bytes = 0;
        saveRun(context.store, run);
      }
    }
  });
}

/** The id of the session's open draft. A new draft is made if the last one was applied, discarded or pruned. */
function openDraftId(context: Context): string | undefined {
  return context.store.transaction(() => {
    const session = sessionDraftOf(context);
    if (session === undefined) return undefined;
    const open = session.runId === null ? undefined : findRun(context.store, session.runId);
    const runId = open?.status === "previewed" ? open.id : newDraftRun(context, "", session.folders).id;
    saveSessionDraft(context, { ...session, runId });
    return runId;
  });
}

async function runInOpenDraft(context: Context, request: CommandRequest): Promise<DraftedResult> {
  for (let id = openDraftId(context); id !== undefined; id = openDraftId(context)) {
    const runId = id;
    const turn = async (): Promise<DraftedResult | undefined> => {
      const run = findRun(context.store, runId);
      const session = sessionDraftOf(context);
      // It may have been applied while this command waited.
      if (run?.status !== "previewed" || session === undefined) return undefined;
      const rules = protectedPaths(context);
      run.roots = session.folders.filter((folder) => isRealFolder(folder) && objectionTo(folder, rules) === undefined);
      const start = run.roots.some((folder) => isInside(folder, session.start)) ? session.start : run.roots[0];
      if (start !== undefined) return runInDraft(context, run, start, request);
      forgetSessionFolders(context.store, context.agentId, context.sessionKey);
      throw refusal(
        "folder_changed",
        msg`${session.folders.join(", ")} is gone, or is now protected.`,
        "The session no longer has it. Name another folder.",
      );
    };
    const result = await withPathLocks(context.store, [runId], turn, { waitMs: TURN_WAIT_MS, signal: context.signal });
    if (result !== undefined) return result;
  }
  throw refusal("session_ended", "The session was ended while the command waited.", "Name its folders again.");
}

/** Adds folders to the session's draft, and runs the command there. */
export function execInDraft(context: Context, named: readonly string[], request: CommandRequest): Promise<DraftedResult> {
  return denyingRefusals(context, request, async () => {
    const folders = resolveFolders(context, named);
    const pending = await consentToFolders(context, folders);
    if (pending) return notRunResult(context, request, "needs_approval", pending);
    const earlier = sessionDraftOf(context);
    addSessionFolders(context, folders);
    try {
      return await runInOpenDraft(context, request);
    } catch (error) {
      // Drop the new folders if no draft can be made of them, so that they don't block the session's later commands.
      if (folders.length > 0 && SET_UP_REFUSALS.includes(errnoOf(error) ?? "")) {
        if (earlier) saveSessionDraft(context, { ...earlier, runId: sessionDraftOf(context)?.runId ?? null });
        else forgetSessionFolders(context.store, context.agentId, context.sessionKey);
      }
      throw error;
    }
  });
}
