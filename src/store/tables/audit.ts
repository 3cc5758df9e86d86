export const AUDIT_TABLES = `
CREATE TABLE audit_events (
  seq INTEGER PRIMARY KEY,
  at TEXT NOT NULL,
  actor TEXT NOT NULL,
  agent TEXT NOT NULL,
  session TEXT NOT NULL,
  action TEXT NOT NULL,
  outcome TEXT NOT NULL,
  skill TEXT,
  subject TEXT NOT NULL,
  details TEXT NOT NULL,
  hash TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_time ON audit_events (at);
CREATE INDEX audit_by_actor ON audit_events (actor);
CREATE INDEX audit_by_agent ON audit_events (agent);
CREATE INDEX audit_by_action ON audit_events (action);
CREATE INDEX audit_by_outcome ON audit_events (outcome);
CREATE INDEX audit_by_skill ON audit_events (skill) WHERE skill IS NOT NULL;

-- The end of the chain, kept apart from it so that a cut-off tail shows.
CREATE TABLE audit_head (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  seq INTEGER NOT NULL,
  hash TEXT NOT NULL
) STRICT;
INSERT INTO audit_head VALUES (1, 0, '');

CREATE TABLE skill_usage (
  skill TEXT PRIMARY KEY,
  uses INTEGER NOT NULL,
  last_used_at TEXT NOT NULL
) STRICT;
`;
