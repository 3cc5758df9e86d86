import type { Context } from "../../core/context/context.js";
import type { ResultOf } from "../operation.js";
import type { agentsList } from "./operations.js";

export function listAgents({ config, store }: Context): ResultOf<typeof agentsList> {
  const seen = store.all<{ agent: string }>("SELECT DISTINCT agent FROM sessions ORDER BY agent").map(({ agent }) => agent);
  return { agents: [...new Set(["main", ...Object.keys(config.agents?.entries ?? {}), ...seen])].map((id) => ({ id })) };
}
