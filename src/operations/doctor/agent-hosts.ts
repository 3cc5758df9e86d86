import fs from "node:fs";
import { AGENT_HOSTS, agentHostFiles } from "../../agents/hosts/agent-hosts.js";
import { checkConnection } from "../../agents/hosts/checks.js";
import { MAX_CONFIG_BYTES } from "../../agents/hosts/config-file.js";
import { type Connection, isSameConnection, readConnections } from "../../agents/hosts/connections.js";
import { AGENT_HOST_NAMES, SCOPES } from "../../agents/hosts/names.js";
import { connectionAt } from "../../agents/hosts/set-up.js";
import { toSkillmoatError } from "../../core/base/errors.js";
import { readText } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import type { ResultOf } from "../operation.js";
import type { doctor } from "./operations.js";

type Finding = ResultOf<typeof doctor>["findings"][number];

/** Recorded connections whose project still exists, plus those that an earlier release made without a record. */
function knownConnections(context: Context): Connection[] {
  const connections = readConnections(context).filter(({ scope, folder }) => scope === "user" || fs.existsSync(folder));
  for (const agentHost of AGENT_HOST_NAMES) {
    for (const scope of SCOPES) {
      const files = agentHostFiles(context, agentHost).config[scope];
      if (
        !files ||
        !fs.existsSync(files.servers) ||
        connections.some((each) => isSameConnection(each, { host: agentHost, files }))
      )
        continue;
      if (/cli\.cjs",\s*"mcp"/.test(readText(files.servers, MAX_CONFIG_BYTES)))
        connections.push(connectionAt(context, agentHost, scope));
    }
  }
  return connections;
}

export async function staleAgentHosts(context: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    for (const connection of knownConnections(context)) {
      const failed = (await checkConnection(context, connection)).filter(({ ok }) => !ok);
      if (failed[0] === undefined) continue;
      const names = failed.map(({ name }) => name).join(", ");
      const message = `The connection to ${AGENT_HOSTS[connection.host].title} in ${connection.files.servers} is stale (${names}).`;
      findings.push({ code: "host_stale", severity: "warning", message, fix: failed[0].hint });
    }
  } catch (thrown) {
    const error = toSkillmoatError(thrown);
    findings.push({ code: error.code, severity: "warning", message: error.message, fix: error.hint });
  }
  return findings;
}
