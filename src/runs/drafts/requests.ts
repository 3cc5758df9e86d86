// The requests that drafts need: to let an agent's commands see a folder, and to apply a draft.

import { digestOf } from "../../core/base/digest.js";
import { english, inertLines, joined, type Message, msg } from "../../core/base/message.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import type { Store } from "../../core/store/store.js";
import type { RequestKind } from "../../guard/approvals/answers.js";
import { withdrawRequest } from "../../guard/approvals/requests.js";
import { notePermissionUse, permissionId } from "../../guard/audit/permission-use.js";
import { sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import type { Pending } from "../records/pending.js";
import { askPerson } from "../records/pending.js";
import { summaryMessage } from "./counts-text.js";
import { repositoryOfWorktree } from "./folders.js";
import type { Review } from "./review.js";
import { diffLines, listLines } from "./review-text.js";
import { sessionDraftOf } from "./sessions.js";

export interface FolderDetails {
  paths: string[];
  /** Distinguishes it from a typed skill's request, which has the same kind. */
  forDraft: true;
  /** The paths as text, naming any worktree's repository too. Absent in a request that an earlier release stored. */
  named?: Message;
}

export interface DraftDetails {
  runId: string;
  /** The digest of the whole draft, even if only a part is to be applied. */
  draftDigest: string;
  /** The paths that the agent chose, where it asks for only a part. */
  only?: string[];
  /** The review's first page. `runs diff` shows the rest. */
  review: Review;
}

const LINES_SHOWN = 60;

export const FOLDER_REQUEST: RequestKind<FolderDetails> = {
  describe: ({ agent, summary, details }) =>
    inertLines([
      details.named ? msg`Agent ${agent} asks to work on a draft of ${details.named}.` : msg`Agent ${agent} asks to ${summary}.`,
      msg`  Its commands can read the files there. They change only a draft, which needs an approval of its own.`,
    ]),
  async remember(context, { agent, details }): Promise<string[]> {
    const { editConfig } = await import("../../core/context/edit-config.js");
    await editConfig(context, ["drafts", "folders", agent], ({ config }: Context["settings"]) => [
      ...new Set([...(ownValue(config.drafts?.folders, agent) ?? []), ...details.paths]),
    ]);
    return details.paths.map((folder) => `${folder} in drafts.folders.${agent}`);
  },
};

export const DRAFT_REQUEST: RequestKind<DraftDetails> = {
  describe({ agent, details: { runId, review } }): Message {
    const lines = [...listLines(review), ...diffLines(review)].map(({ text, message }) => message ?? text);
    const isCut = lines.length > LINES_SHOWN || review.nextOffset !== null;
    const rest = msg`All of it: skillmoat runs diff ${runId}`;
    return inertLines([
      msg`Agent ${agent} asks to apply a draft to ${joined(review.folders)}: ${summaryMessage(review)}. It can be undone.`,
      ...lines.slice(0, LINES_SHOWN),
      isCut ? msg`… There is more. ${rest}` : rest,
    ]);
  },
};

/** Asks for approval of any folders that the agent may not read yet. */
export function consentToFolders(context: Context, folders: readonly string[]): Promise<Pending | undefined> | undefined {
  if (context.principal.kind === "operator") return undefined;
  const shown = sandboxSettings(context).workspaceAccess === "none" ? [] : [context.workspaceDir];
  const remembered = ownValue(context.config.drafts?.folders, context.agentId) ?? [];
  const known = [...(sessionDraftOf(context)?.folders ?? []), ...[...shown, ...remembered].map(realPathOf)];
  const unknown = folders.filter((folder) => !known.some((outer) => isInside(outer, folder)));
  for (const outer of remembered) {
    const isUsed = folders.some((folder) => isInside(realPathOf(outer), folder));
    if (isUsed) notePermissionUse(context, permissionId("draft folder", context.agentId, outer));
  }
  if (unknown.length === 0) return undefined;
  const details: FolderDetails = { paths: unknown, forDraft: true };
  const named = joined(
    unknown.map((folder) => {
      const repository = repositoryOfWorktree(folder);
      return repository === undefined ? folder : msg`${folder} (with its repository, ${repository})`;
    }),
  );
  const summary = `work on a draft of ${english(named)}`;
  const content = { kind: "path", digest: digestOf(details), summary, details: { ...details, named } } as const;
  return askPerson<FolderDetails>(context, FOLDER_REQUEST, content, "Then repeat this call. The folder stays for the session.");
}

/** Closes the draft's requests, except those for the content with this digest. */
export function withdrawDraftRequests(store: Store, runId: string, keptDigest: string | null): void {
  const sql = `SELECT id FROM approval_requests
    WHERE kind = 'draft' AND closed IS NULL AND details ->> 'runId' = ? AND details ->> 'draftDigest' IS NOT ?`;
  for (const { id } of store.all<{ id: string }>(sql, runId, keptDigest)) withdrawRequest(store, id);
}
