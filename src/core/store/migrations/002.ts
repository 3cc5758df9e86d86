export const FORMAT_2 = `
-- The folders that a session works on, and the run that is its open draft of them.
CREATE TABLE session_drafts (
  agent TEXT NOT NULL,
  key TEXT NOT NULL,
  folders TEXT NOT NULL,
  start TEXT NOT NULL,
  run_id TEXT REFERENCES runs ON DELETE SET NULL,
  used_at INTEGER NOT NULL,
  PRIMARY KEY (agent, key)
) STRICT;
CREATE INDEX session_drafts_by_run ON session_drafts (run_id);
`;
