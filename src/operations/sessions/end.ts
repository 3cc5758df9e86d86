import { appendEvent } from "../../audit/events.js";
import type { Context } from "../../context/context.js";
import { sessionScopeKey } from "../../sandbox/scopes.js";
import { listSandboxes, removeSandbox } from "../../sandbox/upkeep.js";
import { deleteSession, requireSession } from "../../sessions/records.js";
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
