export const FORMAT_3 = `
-- The hosts that sandboxed commands may reach. A row is a skill's, by its folder, or else an agent's; the other columns are ''.
CREATE TABLE allowed_hosts (
  agent TEXT NOT NULL,
  skill TEXT NOT NULL,
  folder TEXT NOT NULL,
  host TEXT NOT NULL,
  -- Whether the operator typed it, as opposed to agreeing to it.
  typed INTEGER NOT NULL,
  granted_at TEXT NOT NULL,
  PRIMARY KEY (agent, skill, folder, host)
) STRICT;
`;
