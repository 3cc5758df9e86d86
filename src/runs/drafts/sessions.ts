// The folders that a session works on, and its open draft of them.

import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { expiryCutoff } from "../../core/store/settled-time.js";
import type { Store } from "../../core/store/store.js";
import { protectedPaths } from "../../guard/sandbox/profile/protected-paths.js";
import { MAX_FOLDERS, objectionTo, outermost } from "./folders.js";

const KEEP_MS = 30 * 86_400_000;

export interface SessionDraft {
  folders: string[];
  start: string;
  /** Null until a command needs a draft. */
  runId: string | null;
}

export function sessionDraftOf({ store, agentId, sessionKey }: Context): SessionDraft | undefined {
  const sql = "SELECT folders, start, run_id AS runId FROM session_drafts WHERE agent = ? AND key = ?";
  const row = store.get<Omit<SessionDraft, "folders"> & { folders: string }>(sql, agentId, sessionKey);
  return row && { ...row, folders: JSON.parse(row.folders) as string[] };
}

export function saveSessionDraft({ store, agentId, sessionKey }: Context, { folders, start, runId }: SessionDraft): void {
  const now = Date.now();
  store.run(
    "REPLACE INTO session_drafts VALUES (?, ?, ?, ?, ?, ?)",
    agentId,
    sessionKey,
    JSON.stringify(folders),
    start,
    runId,
    now,
  );
  store.run("DELETE FROM session_drafts WHERE used_at < ?", expiryCutoff(store, KEEP_MS));
}

/** Adds folders to the session. Its commands then start in the first of the added ones. */
export function addSessionFolders(context: Context, added: readonly string[]): void {
  context.store.transaction(() => {
    const current = sessionDraftOf(context);
    const folders = outermost([...(current?.folders ?? []), ...added]);
    if (folders.length > MAX_FOLDERS) {
      throw invalid(
        "too_many_folders",
        msg`A draft has at most ${MAX_FOLDERS} folders.`,
        "Name a folder that holds several of them.",
      );
    }
    const start = added[0] ?? current?.start;
    if (start !== undefined) saveSessionDraft(context, { folders, start, runId: current?.runId ?? null });
  });
}

/** The session's draft remains as a run, and can still be applied. Returns whether the session had folders. */
export function forgetSessionFolders(store: Store, agentId: string, sessionKey: string): boolean {
  return store.run("DELETE FROM session_drafts WHERE agent = ? AND key = ?", agentId, sessionKey) > 0;
}

/** Makes the agent's sessions that work in this folder ask for their folders again. */
export function forgetSessionsOfFolder(store: Store, agentId: string, folder: string): void {
  const rows = store.all<{ key: string; folders: string }>("SELECT key, folders FROM session_drafts WHERE agent = ?", agentId);
  for (const { key, folders } of rows) {
    if ((JSON.parse(folders) as string[]).some((held) => isInside(folder, held))) forgetSessionFolders(store, agentId, key);
  }
}

/**
 * For `mcp --project`: adds the folder that the person started their agent in, with no approval request. If the folder can't be
 * added, returns the reason.
 */
export function addProject(context: Context, named: string): string | undefined {
  const folder = realPathOf(named);
  if (isInside(folder, realPathOf(context.machine.homeDir))) return `${folder} is the home folder, or holds it`;
  const what = objectionTo(folder, protectedPaths(context));
  if (what !== undefined) return `${folder} belongs to ${what}`;
  const isKnown = sessionDraftOf(context)?.folders.some((outer) => isInside(outer, folder));
  if (!isKnown) addSessionFolders(context, [folder]);
  return undefined;
}
