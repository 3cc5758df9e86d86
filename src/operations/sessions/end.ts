import { deleteSession, requireSession } from "../../agents/sessions/records.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { sessionScopeKey } from "../../guard/sandbox/profile/scopes.js";
import { listSandboxes, removeSandbox } from "../../guard/sandbox/upkeep.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { sessionsEnd } from "./operations.js";

export async function endSession(context: Context, input: InputOf<typeof sessionsEnd>): Promise<ResultOf<typeof sessionsEnd>> {
  const session = requireSession(context, input.key);
  const { key, agent } = session;
  const sandboxes = (await listSandboxes(context)).filter((sandbox) => sandbox.key === sessionScopeKey(agent, key));
  for (const sandbox of sandboxes) await removeSandbox(context, sandbox);
  deleteSession(context.store, session);
  appendEvent(context, { action: "session.end", outcome: "done", subject: key, details: { agent } });
  return { key, agent, sandboxesRemoved: sandboxes.length };
}
