export const LOCK_TABLES = `
CREATE TABLE locks (
  name TEXT PRIMARY KEY,
  holder TEXT NOT NULL
) STRICT;
`;
