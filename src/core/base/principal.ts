/** Who is asking. The front door sets it; request input never does. */
export type Principal = { kind: "operator" } | { kind: "agent"; agentId: string } | { kind: "node"; nodeId: string };

export const OPERATOR: Principal = { kind: "operator" };

/** The form that is stored and shown: `operator`, `agent:main` or `node:laptop`. */
export function actorName(principal: Principal): string {
  if (principal.kind === "agent") return `agent:${principal.agentId}`;
  return principal.kind === "node" ? `node:${principal.nodeId}` : "operator";
}
