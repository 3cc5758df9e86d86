export const INSTALL_TABLES = `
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
`;
