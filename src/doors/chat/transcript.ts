import type { ModelMessage } from "../../agents/models/model.js";
import { invalid } from "../../core/base/errors.js";
import type { Context } from "../../core/context/context.js";

const TRANSCRIPT_FORMAT = 1;
const MAX_HISTORY_LENGTH = 300_000;

/** The session's latest turns that fit the limit. A turn is kept or dropped whole, so no tool call loses its result. */
export function loadTranscript({ store, agentId, sessionKey, interaction }: Context): ModelMessage[] {
  const sql = "SELECT id, format, messages FROM agent_turns WHERE agent = ? AND key = ? ORDER BY id DESC";
  const turns: ModelMessage[][] = [];
  let length = 0;
  for (const { id, format, messages } of store.all<{ id: number; format: number; messages: string }>(sql, agentId, sessionKey)) {
    if (format > TRANSCRIPT_FORMAT)
      throw invalid("newer_format", "This session was saved by a newer skillmoat.", "Upgrade, or use another --session.");
    length += messages.length;
    if (length <= MAX_HISTORY_LENGTH || turns.length === 0) turns.unshift(JSON.parse(messages) as ModelMessage[]);
    else {
      interaction.notice("The conversation is long, so its oldest turns are forgotten.");
      store.run("DELETE FROM agent_turns WHERE agent = ? AND key = ? AND id <= ?", agentId, sessionKey, id);
      break;
    }
  }
  return turns.flat();
}

/** Returns a function that saves the turn so far, so that an interrupted turn still shows what was done. */
export function turnSaver({ store, agentId, sessionKey }: Context): (messages: readonly ModelMessage[]) => void {
  let id: number | undefined;
  return (messages) => {
    const sql = "REPLACE INTO agent_turns SELECT ?, agent, key, ?, ? FROM sessions WHERE agent = ? AND key = ? RETURNING id";
    id = store.get<{ id: number }>(sql, id, TRANSCRIPT_FORMAT, JSON.stringify(messages), agentId, sessionKey)?.id;
  };
}

export function clearTranscript({ store, agentId, sessionKey }: Context): void {
  store.run("DELETE FROM agent_turns WHERE agent = ? AND key = ?", agentId, sessionKey);
}
