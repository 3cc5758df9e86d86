export const SECRET_TABLES = `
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
`;
