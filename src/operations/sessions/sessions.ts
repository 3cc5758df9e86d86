import { deleteSession, findSession, listSessions, requireSession, savedSnapshot } from "../../agents/sessions/records.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { sessionScopeKey } from "../../guard/sandbox/profile/scopes.js";
import { listSandboxes, removeSandbox } from "../../guard/sandbox/upkeep.js";
import { forgetSessionFolders } from "../../runs/drafts/sessions.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { sessionsEnd, sessionsList, sessionsShow } from "./operations.js";

export function listSaved(context: Context, { limit, ofAgent }: InputOf<typeof sessionsList>): ResultOf<typeof sessionsList> {
  return { sessions: listSessions(context.store, limit, ofAgent) };
}

export function showSaved(context: Context, { key }: InputOf<typeof sessionsShow>): ResultOf<typeof sessionsShow> {
  return context.store.transaction(() => {
    const session = requireSession(context, key);
    return { ...session, ...savedSnapshot(context.store, session) };
  });
}

export async function endSession(context: Context, input: InputOf<typeof sessionsEnd>): Promise<ResultOf<typeof sessionsEnd>> {
  const ownKey = input.key === "main" ? `agent:${context.agentId}:main` : input.key;
  // A session that has only run commands has no saved record, only a list of its folders.
  if (findSession(context, input.key) === undefined && forgetSessionFolders(context.store, context.agentId, ownKey)) {
    appendEvent(context, { action: "session.end", outcome: "done", subject: ownKey, details: { agent: context.agentId } });
    return { key: ownKey, agent: context.agentId, sandboxesRemoved: 0 };
  }
  const session = requireSession(context, input.key);
  const { key, agent } = session;
  const sandboxes = (await listSandboxes(context)).filter((sandbox) => sandbox.key === sessionScopeKey(agent, key));
  for (const sandbox of sandboxes) await removeSandbox(context, sandbox);
  forgetSessionFolders(context.store, agent, key);
  deleteSession(context.store, session);
  appendEvent(context, { action: "session.end", outcome: "done", subject: key, details: { agent } });
  return { key, agent, sandboxesRemoved: sandboxes.length };
}
