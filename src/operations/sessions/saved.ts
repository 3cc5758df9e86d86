import { listSessions, requireSession, savedSnapshot } from "../../agents/sessions/records.js";
import type { Context } from "../../core/context/context.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { sessionsList, sessionsShow } from "./operations.js";

export function listSaved(context: Context, { limit, ofAgent }: InputOf<typeof sessionsList>): ResultOf<typeof sessionsList> {
  return { sessions: listSessions(context.store, limit, ofAgent) };
}

export function showSaved(context: Context, { key }: InputOf<typeof sessionsShow>): ResultOf<typeof sessionsShow> {
  return context.store.transaction(() => {
    const session = requireSession(context, key);
    return { ...session, ...savedSnapshot(context.store, session) };
  });
}
