const FORMAT_1 = `
CREATE TABLE hub_state (revision BIGINT NOT NULL, public_key TEXT, private_key TEXT);
INSERT INTO hub_state (revision) VALUES (0);

CREATE TABLE hub_tokens (
  id TEXT PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  handle TEXT NOT NULL,
  label TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  revoked_at BIGINT
);

-- revision is hub_state's at the last change to the skill or any of its versions.
CREATE TABLE hub_skills (
  slug TEXT PRIMARY KEY,
  owner TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  deleted_at BIGINT,
  downloads BIGINT NOT NULL DEFAULT 0,
  revision BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX hub_skills_by_revision ON hub_skills (revision);

-- The columns from about on hold JSON.
CREATE TABLE hub_versions (
  slug TEXT NOT NULL REFERENCES hub_skills (slug),
  version TEXT NOT NULL,
  digest TEXT NOT NULL,
  archive TEXT NOT NULL,
  signature TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  deleted_at BIGINT,
  rules_version BIGINT NOT NULL,
  scan_verdict TEXT NOT NULL,
  layers_verdict TEXT NOT NULL,
  layers_due_at BIGINT,
  layers_attempts BIGINT NOT NULL DEFAULT 0,
  about TEXT NOT NULL,
  block TEXT,
  files TEXT NOT NULL,
  scan TEXT NOT NULL,
  layers TEXT,
  PRIMARY KEY (slug, version)
);
CREATE INDEX hub_versions_by_rules ON hub_versions (rules_version);
CREATE INDEX hub_versions_by_due ON hub_versions (layers_due_at);

CREATE TABLE hub_uploads (
  ticket TEXT PRIMARY KEY,
  handle TEXT NOT NULL,
  sha256 TEXT NOT NULL,
  size BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  bytes BYTEA
);
CREATE INDEX hub_uploads_by_handle ON hub_uploads (handle);
`;

/**
 * Shared by SQLite and PostgreSQL. Entry N migrates a database from format N to N + 1. Never edit a released entry: append a new
 * one.
 */
export const HUB_MIGRATIONS: readonly string[] = [FORMAT_1];
