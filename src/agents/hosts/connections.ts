// The record of which agent hosts are connected, and how.

import path from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { invalid } from "../../core/base/errors.js";
import { readVersioned } from "../../core/base/versioned-json.js";
import type { Context } from "../../core/context/context.js";
import { AGENT_HOST_NAMES, GUARDS, SCOPES } from "./names.js";

const FORMAT = 1;
const MAX_RECORD_BYTES = 8 * 1024 * 1024;

const HiddenSkillSchema = v.object({ name: v.string(), folder: v.string(), plugin: v.optional(v.string()) });
const ConnectionSchema = v.object({
  host: v.picklist(AGENT_HOST_NAMES),
  scope: v.picklist(SCOPES),
  /** Where `connect` ran, which at project scope is the project. */
  folder: v.string(),
  files: v.object({ servers: v.string(), settings: v.string(), hooks: v.string() }),
  guard: v.picklist(GUARDS),
  /** How the agent host starts skillmoat. `timeout` is the path of the system's `timeout` program. */
  launcher: v.object({
    node: v.string(),
    cli: v.string(),
    timeout: v.optional(v.string()),
    env: v.record(v.string(), v.string()),
  }),
  /** Extra arguments for skillmoat's server and hooks, such as `--agent docs`. */
  options: v.array(v.string()),
  /** The agent host's own skills that skillmoat switched off there. */
  hidden: v.array(HiddenSkillSchema),
});
const RecordSchema = v.object({ version: v.literal(FORMAT), connections: v.array(ConnectionSchema) });

export type HiddenSkill = v.InferOutput<typeof HiddenSkillSchema>;
export type Connection = v.InferOutput<typeof ConnectionSchema>;

export function connectionsFile({ locations }: Context): string {
  return path.join(locations.stateDir, "hosts.json");
}

export function readConnections(context: Context): Connection[] {
  const file = connectionsFile(context);
  const saved = readVersioned(file, MAX_RECORD_BYTES, { version: FORMAT, schema: RecordSchema });
  if (saved === undefined) return [];
  if ("value" in saved) return saved.value.connections;
  if ("newer" in saved) throw saved.newer;
  throw invalid("invalid_hosts_file", `${file} is damaged.`, "Remove it, then run `skillmoat connect` for each host again.");
}

export function isSameConnection(a: Pick<Connection, "host" | "files">, b: Pick<Connection, "host" | "files">): boolean {
  return a.host === b.host && a.files.servers === b.files.servers;
}

/** The skillmoat agent that this connection acts as, if one was named. */
export function agentOf({ options }: Connection): string | undefined {
  return options.find((_word, index) => options[index - 1] === "--agent");
}

/** Call it holding the lock on `connectionsFile`. */
export function recordConnection(context: Context, connection: Connection, isConnected: boolean): void {
  const connections = readConnections(context).filter((other) => !isSameConnection(other, connection));
  if (isConnected) connections.push(connection);
  writeAtomically(connectionsFile(context), `${JSON.stringify({ version: FORMAT, connections }, null, 2)}\n`);
}
