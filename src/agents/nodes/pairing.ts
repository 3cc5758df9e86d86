// A node makes its own token, which is useless until the operator approves it.

import { failure, invalid, refusal } from "../../core/base/errors.js";
import { isRunning } from "../../core/base/process-mark.js";
import { didYouMean } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import type { Store } from "../../core/store/store.js";
import { appendEvent } from "../../guard/audit/events.js";
import { noteNodesChanged } from "../sessions/connected-nodes.js";
import { NODE_NAME } from "./messages.js";

export interface NodeRecord {
  id: string;
  name: string;
  status: "pending" | "paired" | "revoked";
  platform: string;
  address: string;
  seen_at: number;
  holder: string | null;
  connection: string | null;
}

const MAX_PENDING = 256;
/** A waiting node dials every second, so a request this old is from one that has stopped. */
const PENDING_LIFETIME_MS = 10 * 60_000;
const TOUCH_MS = 30_000;
const LISTING_HINT = "`skillmoat nodes list` shows them.";

/** The node and the gateway both derive the id from the token, so that the operator can check which machine is asking. */
export function nodeIdOf(tokenDigest: string): string {
  return `node_${tokenDigest.slice(0, 12)}`;
}

export function checkedNodeName(name: string): string {
  if (NODE_NAME.test(name) && !name.startsWith("node_")) return name;
  const hint = "Use up to 63 letters, digits, dots, - and _, and don't start with node_.";
  throw invalid("invalid_node_name", `"${name.slice(0, 80)}" can't be a node's name.`, hint);
}

export function isConnected({ holder }: NodeRecord): boolean {
  return holder !== null && isRunning(holder);
}

export function findNodeByToken(store: Store, digest: string): NodeRecord | undefined {
  return store.get<NodeRecord>("SELECT * FROM nodes WHERE digest = ?", digest);
}

/** Finds a node by id or name. If several share the name, one that is not revoked wins. */
export function findNode(store: Store, named: string): NodeRecord | undefined {
  const sql = "SELECT * FROM nodes WHERE id = ? OR name = ? ORDER BY status = 'revoked', seen_at DESC";
  return store.get<NodeRecord>(sql, named, named);
}

export function listNodes(store: Store): NodeRecord[] {
  const sql = "SELECT * FROM nodes WHERE status <> 'pending' OR seen_at > ? ORDER BY status = 'revoked', name";
  return store.all<NodeRecord>(sql, Date.now() - PENDING_LIFETIME_MS);
}

export function requireNode(store: Store, named: string): NodeRecord {
  const node = findNode(store, named);
  if (node !== undefined) return node;
  const names = listNodes(store).map(({ name }) => name);
  throw invalid("node_not_found", `There is no node "${named}".`, didYouMean(named, names) + LISTING_HINT);
}

export function recordNodeEvent(context: Context, action: string, outcome: string, node: NodeRecord, actor?: string): void {
  appendEvent(context, { action, outcome, actor, subject: node.name, details: { id: node.id, address: node.address } });
}

const isTaken = (store: Store, name: string): boolean => (findNode(store, name)?.status ?? "revoked") !== "revoked";

export function requestPairing(
  context: Context,
  digest: string,
  asked: Pick<NodeRecord, "name" | "platform" | "address">,
): NodeRecord {
  const { store } = context;
  const id = nodeIdOf(digest);
  return store.transaction(() => {
    store.run("DELETE FROM nodes WHERE status = 'pending' AND seen_at <= ?", Date.now() - PENDING_LIFETIME_MS);
    if ((store.get<{ n: number }>("SELECT count(*) AS n FROM nodes WHERE status = 'pending'")?.n ?? 0) >= MAX_PENDING) {
      throw refusal(
        "too_many_requests",
        `${MAX_PENDING} nodes already wait to be paired.`,
        "The operator can approve or revoke some.",
      );
    }
    let name = checkedNodeName(asked.name);
    for (let number = 2; isTaken(store, name); number++) name = `${[...asked.name].slice(0, 58).join("")}-${number}`;
    store.run(
      "INSERT INTO nodes (id, digest, name, status, platform, address, seen_at) VALUES (?, ?, ?, 'pending', ?, ?, ?)",
      id,
      digest,
      name,
      asked.platform,
      asked.address,
      Date.now(),
    );
    const node = requireNode(store, id);
    recordNodeEvent(context, "node.request", "pending", node, `node:${name}`);
    return node;
  });
}

export function touchNode(store: Store, { id, seen_at }: NodeRecord): void {
  if (Date.now() - seen_at > TOUCH_MS) store.run("UPDATE nodes SET seen_at = ? WHERE id = ?", Date.now(), id);
}

export function approveNode(context: Context, named: string, newName?: string): NodeRecord {
  const { store } = context;
  return store.transaction(() => {
    const node = requireNode(store, named);
    if (node.status === "revoked") {
      throw failure(
        "node_revoked",
        `${node.name} was revoked, which is final.`,
        "Start `skillmoat node` there again, so that it asks anew.",
      );
    }
    const name = checkedNodeName(newName ?? node.name);
    if (name !== node.name && isTaken(store, name)) throw failure("name_taken", `Another node is named ${name}.`, LISTING_HINT);
    store.run("UPDATE nodes SET status = 'paired', name = ? WHERE id = ?", name, node.id);
    noteNodesChanged(context);
    recordNodeEvent(context, "node.approve", "done", { ...node, name });
    return requireNode(store, node.id);
  });
}

/** After this commit, no process treats the node as connected. The gateway closes its socket at the next poll. */
export function revokeNode(context: Context, named: string): NodeRecord {
  const { store } = context;
  return store.durably(() => {
    const node = requireNode(store, named);
    store.run("UPDATE nodes SET status = 'revoked', holder = NULL, connection = NULL WHERE id = ?", node.id);
    store.run("DELETE FROM node_reports WHERE node_id = ?", node.id);
    noteNodesChanged(context);
    recordNodeEvent(context, "node.revoke", "done", node);
    return requireNode(store, node.id);
  });
}
