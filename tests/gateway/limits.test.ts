// The gateway's parts in this process, so that a test can fill a cap or move the clock.
import { EventEmitter, once } from "node:events";
import http from "node:http";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { NodeLinks } from "../../src/agents/nodes/links.js";
import { NODE_PROTOCOL, NODE_ROUTE, PING_MS } from "../../src/agents/nodes/messages.js";
import { runNode } from "../../src/agents/nodes/node.js";
import { approveNode, findNode, isConnected, requestPairing } from "../../src/agents/nodes/pairing.js";
import { listen } from "../../src/core/base/listen.js";
import { OPERATOR } from "../../src/core/base/principal.js";
import { newToken, tokenDigest } from "../../src/core/base/tokens.js";
import { createAccessControl } from "../../src/doors/gateway/access-control.js";
import { EventFeed } from "../../src/doors/gateway/events.js";
import { McpEndpoint } from "../../src/doors/gateway/mcp-endpoint.js";
import { nodeUpgrades } from "../../src/doors/gateway/node-upgrades.js";
import { bindingOf } from "../../src/doors/gateway/settings.js";
import { createWorld } from "../support/world.js";

const principal = { kind: "agent", agentId: "main" };
const credential = (id) => ({ id, role: "agent", principal, isValid: () => true });
const ask = (context, name, token = newToken("smn")) =>
  requestPairing(context, tokenDigest(token), { name, platform: "linux", address: "127.0.0.1" });

afterEach(() => vi.useRealTimers());

async function onLoopback(server) {
  const { url, close } = await listen(server, "127.0.0.1", 0);
  onTestFinished(() => close(0));
  return url;
}

async function serveNodes(world) {
  const context = await world.context();
  const links = new NodeLinks(context);
  const upgrade = nodeUpgrades(world.runtime, createAccessControl(context.store, bindingOf(context, {})), links, vi.fn());
  const url = await onLoopback(http.createServer().on("upgrade", upgrade));
  onTestFinished(() => links.close());
  const dial = (token, options) =>
    new WebSocket(`${url}${NODE_ROUTE}?name=n`, NODE_PROTOCOL, { headers: { authorization: `Bearer ${token}` }, ...options });
  return { context, links, dial };
}

// Only the settings are read here: nothing listens.
test.each(["0.0.0.0", "::", "[::]", "0", "192.0.2.1", "127.0.0.1.invalid", "localhost.invalid"])(
  "binding %s without TLS is refused, by flag or by config",
  async (bind) => {
    const [plain, configured] = [await createWorld().context(), await createWorld({ config: { gateway: { bind } } }).context()];
    expect(() => bindingOf(plain, { bind })).toThrow(expect.objectContaining({ code: "tls_required" }));
    expect(() => bindingOf(configured, {})).toThrow(expect.objectContaining({ code: "tls_required" }));
    expect(bindingOf(configured, { bind: "127.0.0.1" }).address).toBe("127.0.0.1");
  },
);

test("a token gets 500 event streams, even when they open together", async () => {
  const world = createWorld();
  await world.context();
  const feed = new EventFeed(world.runtime, vi.fn());
  onTestFinished(() => feed.close());
  const open = (id) => feed.subscribe(credential(id), { principal }, new AbortController().signal);
  const tries = await Promise.allSettled(Array.from({ length: 502 }, () => open("a")));
  expect(tries.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["too_many_streams", "too_many_streams"]);
  expect((await open("b")).status).toBe(200);
  await tries[0].value.body.cancel();
  expect((await open("a")).status).toBe(200);
});

test("a token gets 1,000 MCP sessions; an idle one gives way, and ends after 30 minutes", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const world = createWorld();
  await world.context();
  const endpoint = new McpEndpoint(world.runtime, vi.fn());
  onTestFinished(() => endpoint.close());
  async function use(token, session) {
    const response = new EventEmitter();
    const request = new Request("http://127.0.0.1/mcp", { method: "GET" });
    await endpoint.answer(credential(token), { principal, session }, request, response);
    return response;
  }
  const responses = [];
  for (let number = 0; number < 1000; number++) responses.push(await use("a", `s${number}`));
  await expect(use("a", "more")).rejects.toMatchObject({ code: "too_many_sessions" });
  responses[7].emit("close");
  await use("a", "more");
  expect(endpoint.size).toBe(1000);
  (await use("b", "other")).emit("close");
  expect(endpoint.size).toBe(1001);
  vi.setSystemTime(Date.now() + 31 * 60_000);
  await vi.waitFor(() => expect(endpoint.size).toBe(1000), 10_000);
});

test("256 nodes may wait to be paired, each until 10 minutes after it stops asking", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const context = await createWorld().context();
  for (let number = 0; number < 256; number++) ask(context, `n${number}`);
  expect(() => ask(context, "late")).toThrow("256 nodes already wait");
  vi.setSystemTime(Date.now() + 10 * 60_000);
  expect(ask(context, "late").status).toBe("pending");
});

test("one address may ask to pair 120 times a minute", async () => {
  vi.useFakeTimers({ toFake: ["Date", "performance"] });
  const { dial } = await serveNodes(createWorld());
  const statuses = [];
  for (let number = 0; number < 121; number++) statuses.push((await once(dial(newToken("smn")), "error"))[0].message.slice(-3));
  expect(statuses).toEqual([...Array(120).fill("403"), "429"]);
});

test("the gateway drops a node that misses two pings or never reports, and keeps one that answers", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const { context, links, dial } = await serveNodes(createWorld());
  async function connect(name, { reports = true, ...options } = {}) {
    const token = newToken("smn");
    approveNode(context, ask(context, name, token).id);
    const socket = dial(token, options);
    await once(socket, "open");
    if (!reports) return socket;
    socket.send(JSON.stringify({ type: "report", platform: "linux", programs: [], skills: [] }));
    await once(socket, "message");
    return socket;
  }
  const sound = await connect("sound");
  await connect("deaf", { autoPong: false });
  await connect("mute", { reports: false });
  for (const left of [3, 3, 1, 1, 1]) {
    vi.advanceTimersByTime(PING_MS);
    expect(links.size).toBe(left);
    await once(sound, "ping");
    // The answer to a later ping shows that the gateway has read the pong.
    sound.ping();
    await once(sound, "pong");
  }
  expect(["sound", "deaf"].map((name) => isConnected(findNode(context.store, name)))).toEqual([true, false]);
});

test("a node leaves a gateway that is silent for 35 s, and dials again", async () => {
  const { machine } = await createWorld().context();
  const server = http.createServer();
  const gateway = new WebSocketServer({ server });
  const url = await onLoopback(server);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const [notice, stopping] = [vi.fn(), new AbortController()];
  const owner = { principal: OPERATOR, interaction: { notice } };
  const running = runNode(machine, { gateway: url, name: "n", owner, signal: stopping.signal });
  onTestFinished(async () => {
    stopping.abort();
    await running;
  });
  const [socket] = await once(gateway, "connection");
  for (let round = 0; round < 2; round++) {
    socket.ping();
    await once(socket, "pong");
    vi.advanceTimersByTime(3 * PING_MS);
  }
  expect(notice).not.toHaveBeenCalled();
  vi.advanceTimersByTime(PING_MS / 2);
  vi.useRealTimers();
  await once(gateway, "connection");
  expect(notice).toHaveBeenCalledWith(expect.stringContaining("It fell silent"));
});
