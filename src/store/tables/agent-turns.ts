export const AGENT_TURN_TABLES = `
CREATE TABLE agent_turns (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  key TEXT NOT NULL,
  format INTEGER NOT NULL,
  messages TEXT NOT NULL,
  FOREIGN KEY (agent, key) REFERENCES sessions ON DELETE CASCADE
) STRICT;
CREATE INDEX agent_turns_by_session ON agent_turns (agent, key);
`;
