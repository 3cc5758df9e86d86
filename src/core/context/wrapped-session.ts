// Recognises the session of an agent that runs under `wrap` by its key.

import type { Context } from "./context.js";

export function wrappedSessionKey(agentId: string, id: string): string {
  return `agent:${agentId}:wrap:${id}`;
}

export function isWrappedSession(sessionKey: string): boolean {
  return /^agent:[^:]+:wrap:/.test(sessionKey);
}

export function isWrappedAgent({ principal, sessionKey }: Context): boolean {
  return principal.kind === "agent" && isWrappedSession(sessionKey);
}
