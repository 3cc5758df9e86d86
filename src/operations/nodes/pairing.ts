import { approveNode, isConnected, listNodes, type NodeRecord, revokeNode } from "../../agents/nodes/pairing.js";
import { storedReport } from "../../agents/sessions/connected-nodes.js";
import type { Context } from "../../core/context/context.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { nodesApprove, nodesList, nodesRevoke } from "./operations.js";

type NodeRow = ResultOf<typeof nodesApprove>;

function rowOf({ store }: Context, node: NodeRecord): NodeRow {
  const { id, name, status, platform, address } = node;
  const { programs = [], skills = [] } = storedReport(store, id) ?? {};
  const connected = isConnected(node);
  const lastSeenAt = new Date(connected ? Date.now() : node.seen_at).toISOString();
  return {
    id,
    name,
    status,
    connected,
    platform,
    address,
    lastSeenAt,
    programs,
    skills: skills.map(({ definition }) => definition.name),
  };
}

export function list(context: Context): ResultOf<typeof nodesList> {
  return { nodes: listNodes(context.store).map((node) => rowOf(context, node)) };
}

export function approve(context: Context, { node, name }: InputOf<typeof nodesApprove>): NodeRow {
  return rowOf(context, approveNode(context, node, name));
}

export function revoke(context: Context, { node }: InputOf<typeof nodesRevoke>): NodeRow {
  return rowOf(context, revokeNode(context, node));
}
