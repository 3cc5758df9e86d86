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

-- The order of applies, which a clock that is set back would get wrong.
ALTER TABLE runs ADD COLUMN apply_order INTEGER;
UPDATE runs SET apply_order = (SELECT count(*) FROM runs AS other WHERE (other.applied_at, other.rowid) <= (runs.applied_at, runs.rowid))
  WHERE applied_at IS NOT NULL;
CREATE INDEX runs_by_apply ON runs (apply_order);
`;
