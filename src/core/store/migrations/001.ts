// Released, so it never changes.
export const FORMAT_1 = `
CREATE TABLE locks (
  name TEXT PRIMARY KEY,
  holder TEXT NOT NULL
) STRICT;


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


CREATE TABLE agent_turns (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  key TEXT NOT NULL,
  format INTEGER NOT NULL,
  messages TEXT NOT NULL,
  FOREIGN KEY (agent, key) REFERENCES sessions ON DELETE CASCADE
) STRICT;
CREATE INDEX agent_turns_by_session ON agent_turns (agent, key);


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


CREATE TABLE approval_requests (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  digest TEXT NOT NULL,
  requester TEXT NOT NULL,
  agent TEXT NOT NULL,
  session TEXT NOT NULL,
  summary TEXT NOT NULL,
  details TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  decision TEXT CHECK (decision IN ('allow-once', 'allow-always', 'deny')),
  decider TEXT,
  closed TEXT CHECK (closed IN ('spent', 'withdrawn', 'expired'))
) STRICT;
CREATE UNIQUE INDEX one_open_request ON approval_requests (kind, agent, digest) WHERE closed IS NULL;
CREATE INDEX requests_by_expiry ON approval_requests (expires_at);


CREATE TABLE secrets (
  id TEXT PRIMARY KEY,
  value TEXT NOT NULL,
  updated_at TEXT NOT NULL
) STRICT;

-- The folder that a key under skills.entries was first used with, and any that the operator confirmed since.
CREATE TABLE skill_ties (
  skill_key TEXT NOT NULL,
  folder TEXT NOT NULL,
  PRIMARY KEY (skill_key, folder)
) STRICT;

CREATE TABLE skill_grants (
  skill TEXT PRIMARY KEY,
  folder TEXT NOT NULL,
  network INTEGER NOT NULL,
  variables TEXT NOT NULL,
  granted_at TEXT NOT NULL
) STRICT;


CREATE TABLE gateway_tokens (
  id TEXT PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  role TEXT NOT NULL CHECK (role IN ('operator', 'agent', 'console', 'login')),
  agent TEXT,
  name TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER
) STRICT;

-- holder is the gateway process that has the node's connection; the report belongs to that connection.
CREATE TABLE nodes (
  id TEXT PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('pending', 'paired', 'revoked')),
  platform TEXT NOT NULL,
  address TEXT NOT NULL,
  seen_at INTEGER NOT NULL,
  holder TEXT,
  connection TEXT,
  report_digest TEXT
) STRICT;
CREATE UNIQUE INDEX one_node_per_name ON nodes (name) WHERE status <> 'revoked';

CREATE TABLE node_reports (
  node_id TEXT PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
  json TEXT NOT NULL
) STRICT;

-- How any process hands a command to the gateway that holds the node. A row lives until its caller has the answer.
CREATE TABLE node_jobs (
  id TEXT PRIMARY KEY,
  connection TEXT NOT NULL,
  caller TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('queued', 'sent', 'answered')),
  request TEXT NOT NULL,
  answer TEXT
) STRICT;


CREATE TABLE skill_changes (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  folder TEXT NOT NULL,
  reason TEXT NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('drafting', 'swapping', 'done')),
  record TEXT,
  at INTEGER NOT NULL
);
CREATE INDEX skill_changes_by_folder ON skill_changes (folder);
CREATE TABLE scan_waivers (
  hash TEXT NOT NULL,
  finding TEXT NOT NULL,
  reason TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (hash, finding)
);
CREATE TABLE registry_keys (registry TEXT PRIMARY KEY, key_id TEXT NOT NULL);
CREATE TABLE virustotal_requests (at INTEGER NOT NULL);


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
