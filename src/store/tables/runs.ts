export const RUN_TABLES = `
CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  skill TEXT NOT NULL,
  actor TEXT NOT NULL,
  status TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  finished_at INTEGER,
  applied_at INTEGER,
  holder TEXT NOT NULL,
  facts TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_start ON runs (started_at);

-- The large pieces of a run, each as JSON, so that updating one does not rewrite the others.
CREATE TABLE run_parts (
  run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  part TEXT NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (run_id, part)
) STRICT;
`;
