export const GATEWAY_TABLES = `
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
`;
