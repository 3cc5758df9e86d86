import type { RequestListener } from "node:http";
import http from "node:http";
import https from "node:https";
import { getRequestListener } from "@hono/node-server";
import { NodeLinks } from "../../agents/nodes/links.js";
import { announceGateway, runningGatewayUrl, withdrawGateway } from "../../agents/tokens/gateway-address.js";
import { issueToken, listTokens } from "../../agents/tokens/tokens.js";
import { invalid, messageOf } from "../../core/base/errors.js";
import { listen } from "../../core/base/listen.js";
import type { Machine } from "../../core/config/machine.js";
import type { Caller, Runtime } from "../../core/context/runtime.js";
import { pendingRequests } from "../../guard/approvals/requests.js";
import { appendEvent } from "../../guard/audit/events.js";
import { gatewayLink } from "../../operations/gateway/operations.js";
import { invoke } from "../../operations/invoke.js";
import { openRuntime } from "../../operations/open-runtime.js";
import { createAccessControl } from "./access-control.js";
import { createApp } from "./app.js";
import { Calls } from "./calls.js";
import { EventFeed } from "./events.js";
import { McpEndpoint } from "./mcp-endpoint.js";
import { createMetrics } from "./metrics.js";
import { NodeAwareRequest, nodeUpgrades } from "./node-upgrades.js";
import { type Binding, bindingOf, type GatewayFlags } from "./settings.js";

export interface Gateway {
  url: string;
  port: number;
  loginUrl: string;
  /** The operator's token, present only on the start that created it. */
  token: string | undefined;
  /** Takes no more requests, lets running ones end, and records what had to be cut short. */
  close(): Promise<void>;
}

/** Longer than clients keep an idle connection, so that no client reuses a connection just as it is closed. */
const KEEP_ALIVE_MS = 65_000;
const ANNOUNCE_MS = 5000;

function createServer({ tls }: Binding): http.Server {
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, IncomingMessage: NodeAwareRequest };
  try {
    return tls === undefined ? http.createServer(options) : https.createServer({ ...options, ...tls });
  } catch (error) {
    throw invalid(
      "invalid_tls",
      `The certificate or its key can't be used: ${messageOf(error)}.`,
      "Give a matching pair of PEM files.",
    );
  }
}

/** `operator` is whoever starts it: notices go to them, and their agent and workspace are the defaults for requests. */
export async function startGateway(machine: Machine, operator: Caller, flags: GatewayFlags): Promise<Gateway> {
  const log = operator.interaction.notice;
  let configFault: string | undefined;
  const runtime: Runtime = openRuntime(machine, {
    onBrokenConfig(message) {
      configFault = message;
      log(`The last good config stays in force. ${message}`);
      events.publish({ topic: "config", owner: null, data: { ok: false, message } });
    },
    onMendedConfig() {
      configFault = undefined;
      log("The config is in order again.");
      events.publish({ topic: "config", owner: null, data: { ok: true } });
    },
  });
  const events = new EventFeed(runtime, log);
  const context = await runtime.context(operator);
  for (const { file, message } of context.settings.warnings) log(`warning: ${file}: ${message}`);
  const binding = bindingOf(context, flags);
  const server = createServer(binding);
  const { store, locations } = context;

  const nodes = new NodeLinks(context);
  const mcp = new McpEndpoint(runtime, log);
  const metrics = createMetrics([
    { name: "skillmoat_mcp_sessions", help: "Open MCP sessions", read: () => mcp.size },
    { name: "skillmoat_nodes_connected", help: "Nodes connected to this gateway", read: () => nodes.size },
    { name: "skillmoat_approvals_pending", help: "Requests that wait for an answer", read: () => pendingRequests(store).length },
    { name: "skillmoat_event_streams", help: "Open event streams", read: () => events.size },
    {
      name: "skillmoat_config_valid",
      help: "0 while the config files are broken",
      read: () => Number(configFault === undefined),
    },
  ]);
  const calls = new Calls(runtime, (operation, ending, seconds) => {
    metrics.countCall(operation.id, ending.outcome, seconds);
    if ("error" in ending && ending.error.code === "internal_error") log(`${operation.id} failed: ${ending.error.message}`);
  });
  const accessControl = createAccessControl(store, binding);
  const defaults = { agent: operator.agent, workspace: operator.workspace };
  server.on(
    "request",
    onePerTick(getRequestListener(createApp({ runtime, defaults, accessControl, calls, events, mcp, metrics, log }).fetch)),
  );
  server.on("upgrade", nodeUpgrades(runtime, accessControl, nodes, log));

  const listening = await listen(server, binding.address, binding.port);
  const url = binding.tls ? listening.url.replace(/^http/, "https") : listening.url;
  // Announce again if needed: another gateway on the same state folder removes the announcement when it exits.
  const announcing = setInterval(() => {
    try {
      if (runningGatewayUrl(locations) === undefined) announceGateway(locations, url);
    } catch (error) {
      log(`Other processes can't find this gateway: ${messageOf(error)}`);
    }
  }, ANNOUNCE_MS);

  async function close(): Promise<void> {
    clearInterval(announcing);
    withdrawGateway(locations);
    const drained = listening.close();
    events.close();
    await Promise.all([mcp.close(), nodes.close(), drained]);
    await calls.close();
    await runtime.close();
  }

  try {
    announceGateway(locations, url);
    appendEvent(context, { action: "gateway.start", outcome: "done", subject: url });
    const hasToken = binding.givenToken !== undefined || listTokens(store).some(({ role }) => role === "operator");
    const { url: loginUrl } = await invoke(context, gatewayLink, {});
    const token = hasToken ? undefined : issueToken(context, "operator", "first start").token;
    return { url, port: listening.port, loginUrl, token, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/**
 * Starts one request per turn of the event loop. Node accepts only one connection per turn, so long turns that serve every busy
 * client could keep a new client, such as the operator, waiting for minutes.
 */
function onePerTick(listener: RequestListener): RequestListener {
  const waiting: Parameters<RequestListener>[] = [];
  function startNext(): void {
    const [request, response] = waiting.shift() as Parameters<RequestListener>;
    if (waiting.length > 0) setImmediate(startNext);
    if (!request.socket.destroyed) listener(request, response);
  }
  return (...exchange) => {
    waiting.push(exchange);
    if (waiting.length === 1) setImmediate(startNext);
  };
}
