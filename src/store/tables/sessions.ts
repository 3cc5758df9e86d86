export const SESSION_TABLES = `
-- Named by content, so that many sessions with the same skills share one row.
CREATE TABLE snapshots (
  version TEXT PRIMARY KEY,
  json TEXT NOT NULL
) STRICT;

CREATE TABLE sessions (
  agent TEXT NOT NULL,
  key TEXT NOT NULL,
  workspace TEXT NOT NULL,
  version TEXT NOT NULL REFERENCES snapshots,
  started_at INTEGER NOT NULL,
  refreshed_at INTEGER NOT NULL,
  used_at INTEGER NOT NULL,
  PRIMARY KEY (agent, key)
) STRICT;
CREATE INDEX sessions_by_version ON sessions (version);
CREATE INDEX sessions_by_use ON sessions (used_at);
`;
