// The nodes that are connected to a gateway on this state folder. They are read from the store, so any process can see them.
import fs from "node:fs";
import { isRunning } from "../../core/base/process-mark.js";
import type { Context } from "../../core/context/context.js";
import type { Store } from "../../core/store/store.js";
import { sandboxingOf } from "../../guard/sandbox/profile/settings.js";
import type { SkillDefinition } from "../../skills/format/skill.js";

/** What a node said of itself, as the gateway stores it. */
export interface StoredReport {
  /** As `process.platform` names it. */
  platform: string;
  programs: string[];
  /** Instruction skills that lie on the node, each with its whole SKILL.md. */
  skills: { definition: SkillDefinition; text: string }[];
}

export interface RemoteNode extends Omit<StoredReport, "programs"> {
  name: string;
  programs: ReadonlySet<string>;
}

interface Known {
  version: string;
  /** Each gateway process that has nodes connected, with the comma-separated keys of those nodes. */
  gateways: { holder: string; keys: string }[];
  stamp: string;
  /** Keyed by the node's id, name and report, so that one node connecting doesn't make all the others be parsed again. */
  nodes: Map<string, RemoteNode>;
  /** Cached node lists, keyed by the node name in `tools.exec.node`. The key "" holds all nodes. */
  lists: Map<string, RemoteNode[]>;
}

const NONE: readonly RemoteNode[] = [];

/** Why this session may not send commands to any node, if so. A node decides for itself whether to use a sandbox. */
export function reasonAgainstNodes(context: Context): string | undefined {
  if (sandboxingOf(context).mode === "all") return 'Sandbox mode "all" lets no command leave the sandbox.';
  const setting = context.agent.tools?.exec?.host ?? context.config.tools?.exec?.host;
  return setting === "sandbox" ? 'tools.exec.host is "sandbox".' : undefined;
}

export function boundNode({ agent, config }: Context): string | undefined {
  return agent.tools?.exec?.node ?? config.tools?.exec?.node;
}

export function storedReport(store: Store, nodeId: string): StoredReport | undefined {
  const row = store.get<{ json: string }>("SELECT json FROM node_reports WHERE node_id = ?", nodeId);
  return row && (JSON.parse(row.json) as StoredReport);
}

function ownWrites({ shared }: Context): { count: number } {
  return shared("node-writes", () => ({ count: 0 }));
}

/** Call it with every write that connects, disconnects or renames a node, or stores its report. */
export function noteNodesChanged(context: Context): void {
  ownWrites(context).count++;
}

/**
 * A value that changes whenever the nodes may have changed. It ignores this process's other writes, since a busy gateway writes
 * all the time, but seldom to the nodes.
 */
export function nodesVersion(context: Context): string {
  return `${context.store.othersVersion()} ${ownWrites(context).count}`;
}

function currentNodes(context: Context): Known {
  const { store, shared } = context;
  const known = shared<Known>("remote-nodes", () => ({
    version: "",
    gateways: [],
    stamp: "",
    nodes: new Map(),
    lists: new Map(),
  }));
  const version = nodesVersion(context);
  if (version !== known.version) {
    known.gateways = store.all(
      "SELECT holder, group_concat(id || ' ' || name || ' ' || report_digest) AS keys FROM nodes WHERE holder IS NOT NULL GROUP BY holder",
    );
    known.version = version;
  }
  const running = known.gateways.filter(({ holder }) => isRunning(holder));
  const stamp = running.map(({ keys }) => keys).join(",");
  if (stamp === known.stamp) return known;
  const read = (key: string): RemoteNode | undefined => {
    const [id = "", name = ""] = key.split(" ");
    const report = storedReport(store, id);
    return report && { ...report, name, programs: new Set(report.programs) };
  };
  const nodes = stamp.split(",").flatMap((key): [string, RemoteNode][] => {
    const node = known.nodes.get(key) ?? read(key);
    return node ? [[key, node]] : [];
  });
  return Object.assign(known, { stamp, nodes: new Map(nodes), lists: new Map() });
}

/** The nodes that this session may use, sorted by name. It returns the same array until they change, which snapshots rely on. */
export function connectedNodes(context: Context): readonly RemoteNode[] {
  // Without a gateway the database stays closed, since opening it takes longer than listing all skills.
  if (!fs.existsSync(context.locations.gatewayFile) || reasonAgainstNodes(context) !== undefined) return NONE;
  const { nodes, lists } = currentNodes(context);
  const bound = boundNode(context) ?? "";
  const list =
    lists.get(bound) ??
    [...nodes.values()].filter(({ name }) => bound === "" || name === bound).sort((a, b) => (a.name < b.name ? -1 : 1));
  lists.set(bound, list);
  return list.length === 0 ? NONE : list;
}
