import { AGENT_TURN_TABLES } from "./tables/agent-turns.js";
import { APPROVAL_TABLES } from "./tables/approvals.js";
import { AUDIT_TABLES } from "./tables/audit.js";
import { GATEWAY_TABLES } from "./tables/gateway.js";
import { INSTALL_TABLES } from "./tables/install.js";
import { LOCK_TABLES } from "./tables/locks.js";
import { RUN_TABLES } from "./tables/runs.js";
import { SECRET_TABLES } from "./tables/secrets.js";
import { SESSION_TABLES } from "./tables/sessions.js";
import { WORKSHOP_TABLES } from "./tables/workshop.js";

const FORMAT_1 = [
  // One entry per area.
  LOCK_TABLES,
  RUN_TABLES,
  WORKSHOP_TABLES,
  AGENT_TURN_TABLES,
  AUDIT_TABLES,
  APPROVAL_TABLES,
  SECRET_TABLES,
  GATEWAY_TABLES,
  INSTALL_TABLES,
  SESSION_TABLES,
];

/** Entry N takes a database from format N to N + 1. A released entry never changes: append a new one. */
export const MIGRATIONS: readonly string[] = [FORMAT_1.join("\n")];
