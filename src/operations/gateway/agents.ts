import type { Context } from "../../core/context/context.js";
import type { ResultOf } from "../operation.js";
import type { agentsList } from "./operations.js";

export function listAgents({ config }: Context): ResultOf<typeof agentsList> {
  return { agents: [...new Set(["main", ...Object.keys(config.agents?.entries ?? {})])].map((id) => ({ id })) };
}
