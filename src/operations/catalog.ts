import { invalid } from "../core/base/errors.js";
import { didYouMean } from "../core/base/suggest.js";
import * as approvals from "./approvals/operations.js";
import * as audit from "./audit/operations.js";
import * as authoring from "./authoring/operations.js";
import * as config from "./config/operations.js";
import * as connect from "./connect/operations.js";
import * as doctor from "./doctor/operations.js";
import * as exec from "./exec/operations.js";
import * as gateway from "./gateway/operations.js";
import * as hub from "./hub/operations.js";
import * as install from "./install/operations.js";
import * as nodes from "./nodes/operations.js";
import type { Operation } from "./operation.js";
import * as permissions from "./permissions/operations.js";
import * as runFiles from "./runs/file-operations.js";
import * as runs from "./runs/operations.js";
import * as sandbox from "./sandbox/operations.js";
import * as search from "./search/operations.js";
import * as secrets from "./secrets/operations.js";
import * as sessions from "./sessions/operations.js";
import * as browse from "./skills/browse-operations.js";
import * as skills from "./skills/operations.js";
import * as workshop from "./workshop/operations.js";

const AREAS = [
  // One entry per area. Each module exports only operations.
  skills,
  browse,
  search,
  sessions,
  connect,
  runs,
  runFiles,
  workshop,
  authoring,
  install,
  config,
  exec,
  approvals,
  permissions,
  audit,
  sandbox,
  secrets,
  gateway,
  nodes,
  hub,
  doctor,
] as const satisfies Record<string, Operation>[];

type OperationsOf<Area> = Area extends unknown ? Area[keyof Area] : never;

/** The union of every operation's own type, from which a typed client can look one up by its id. */
export type CatalogOperation = OperationsOf<(typeof AREAS)[number]>;

/** Every operation. The CLI imports areas one by one instead, to start fast. */
export const CATALOG: readonly Operation[] = AREAS.flatMap((area) => Object.values(area));

export function requireOperation(id: string): Operation {
  const operation = CATALOG.find((candidate) => candidate.id === id);
  if (operation !== undefined) return operation;
  const ids = CATALOG.map((candidate) => candidate.id);
  throw invalid("operation_not_found", `There is no operation "${id}".`, `${didYouMean(id, ids)}They are: ${ids.join(", ")}.`);
}
