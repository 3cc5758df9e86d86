import * as approvals from "./approvals/operations.js";
import * as audit from "./audit/operations.js";
import * as config from "./config/operations.js";
import * as doctor from "./doctor/operations.js";
import * as exec from "./exec/operations.js";
import type { Operation } from "./operation.js";
import * as sandbox from "./sandbox/operations.js";
import * as secrets from "./secrets/operations.js";
import * as skills from "./skills/operations.js";

const AREAS: Record<string, Operation>[] = [
  // One entry per area. Each module exports only operations.
  skills,
  config,
  exec,
  approvals,
  audit,
  sandbox,
  secrets,
  doctor,
];

/** Every operation. The CLI imports areas one by one instead, to start fast. */
export const CATALOG: readonly Operation[] = AREAS.flatMap((area) => Object.values(area));

export function findOperation(id: string): Operation | undefined {
  return CATALOG.find((operation) => operation.id === id);
}
