// Recognises the session of an agent that runs under `wrap` by its key.

import { newId } from "../base/ids.js";
import type { Context } from "./context.js";

export function newWrappedSessionKey(agentId: string): string {
  return `agent:${agentId}:${newId("wrap").replace("_", ":")}`;
}

export function isWrappedAgent({ principal, sessionKey }: Context): boolean {
  return principal.kind === "agent" && /^agent:[^:]+:wrap:/.test(sessionKey);
}
