import { realPathOf } from "../../core/base/paths.js";
import { packageVersion } from "../../core/config/machine.js";
import type { Context } from "../../core/context/context.js";
import type { ResultOf } from "../operation.js";
import type { agentsList, gatewayInfo } from "./operations.js";

export function showInfo({ machine, agentId }: Context): ResultOf<typeof gatewayInfo> {
  return { version: packageVersion(machine), homeDir: realPathOf(machine.homeDir), agent: agentId };
}

export function listAgents({ config, store }: Context): ResultOf<typeof agentsList> {
  const seen = store.all<{ agent: string }>("SELECT DISTINCT agent FROM sessions ORDER BY agent").map(({ agent }) => agent);
  return { agents: [...new Set(["main", ...Object.keys(config.agents?.entries ?? {}), ...seen])].map((id) => ({ id })) };
}
