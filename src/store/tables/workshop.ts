export const WORKSHOP_TABLES = `
CREATE TABLE proposals (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  status TEXT NOT NULL,
  actor TEXT NOT NULL,
  agent TEXT NOT NULL,
  workspace TEXT NOT NULL,
  folder TEXT NOT NULL,
  target_hash TEXT,
  revision INTEGER NOT NULL,
  inspected INTEGER,
  created_at INTEGER NOT NULL,
  history TEXT NOT NULL
) STRICT;

CREATE TABLE proposal_revisions (
  proposal_id TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
  revision INTEGER NOT NULL,
  files TEXT NOT NULL,
  PRIMARY KEY (proposal_id, revision)
) STRICT;
`;
