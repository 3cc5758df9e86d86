export const APPROVAL_TABLES = `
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
`;
