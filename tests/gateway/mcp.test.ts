import { describe, expect, test, vi } from "vitest";
import { execWorld } from "../exec/world.js";
import { choose, ERAS } from "../mcp/client.js";
import { connectMcp, eventually, OPERATOR_TOKEN, send, startGateway } from "../support/gateway.js";
import { createWorld, skillMd } from "../support/world.js";

const agentToken = (world) => world.json("gateway", "token", "create", "agent", "--agent", "coder");

describe.each(ERAS)("MCP %s over HTTP", (_version, mode) => {
  test("serves the token's agent, and announces a new skill", async () => {
    const world = createWorld({
      files: { "ws/skills/a/SKILL.md": skillMd("a") },
      config: { agents: { entries: { coder: { skills: ["a", "b"] } } } },
    });
    const onChanged = vi.fn();
    const options = { listChanged: { prompts: { onChanged, debounceMs: 0 } } };
    const { call } = await connectMcp(await startGateway(world), agentToken(world).token, { mode, options });
    expect((await call("skill_read", { name: "a" })).content).toContain("Follow the steps.");
    expect((await call("skill_read", { name: "hello-world" })).error.code).toBe("skill_not_allowed");
    world.write({ "ws/skills/b/SKILL.md": skillMd("b") });
    await eventually(() => expect(onChanged.mock.lastCall[1].map(({ name }) => name)).toEqual(["a", "b"]));
  });

  test("only the holder of an operator's token can answer a form", async () => {
    const world = execWorld();
    const gateway = await startGateway(world);
    const client = { mode, reply: choose("allow-once") };
    const agent = await connectMcp(gateway, agentToken(world).token, client);
    expect((await agent.call("exec", { command: "tool", host: true })).status).toBe("needs_approval");
    expect(world.started()).toEqual([]);
    const operator = await connectMcp(gateway, OPERATOR_TOKEN, client);
    expect((await operator.call("exec", { command: "tool", host: true })).status).toBe("ran");
    expect(world.json("audit", "list", "--outcome", "ran").events).toMatchObject([
      { actor: "agent:main", session: expect.stringContaining(":mcp:") },
    ]);
    gateway.child.kill("SIGTERM");
    expect((await gateway.done).status).toBe(0);
  });
});

test("a session belongs to its token, and ends when the client says so or the token is revoked", async () => {
  const world = createWorld();
  const gateway = await startGateway(world);
  const { id, token } = agentToken(world);
  const [first, second] = [await connectMcp(gateway, token), await connectMcp(gateway, token)];
  const headers = {
    "mcp-session-id": second.transport.sessionId,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const post = async (as, body = '{"jsonrpc":"2.0","id":9,"method":"ping"}') =>
    (await send(`${gateway.url}/mcp`, { method: "POST", token: as, headers, body })).status;
  expect([await post(token), await post(OPERATOR_TOKEN), await post(token, "{")]).toEqual([200, 404, 400]);
  const metrics = async () => (await send(`${gateway.url}/metrics`, { token: OPERATOR_TOKEN })).text;
  await first.transport.terminateSession();
  expect(await metrics()).toContain("skillmoat_mcp_sessions 1\n");
  world.json("gateway", "token", "revoke", id);
  await eventually(async () => expect(await metrics()).toContain("skillmoat_mcp_sessions 0\n"));
});
