import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { CATALOG } from "../../src/operations/catalog.js";
import { eventually, OPERATOR_TOKEN, scriptedNode, send, startGateway } from "../support/gateway.js";
import { has } from "../support/parts.js";
import { createWorld } from "../support/world.js";

const newAgentToken = (world, agent = "coder") => world.json("gateway", "token", "create", "agent", "--agent", agent);

test("every route of the OpenAPI document wants a token, and every grant refuses agents and nodes", async () => {
  const world = createWorld();
  const gateway = await startGateway(world);
  const tokens = { agent: newAgentToken(world).token, node: (await scriptedNode(gateway, "mac")).token };
  const { paths } = (await gateway.get("openapi.json")).json;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, about]) => ({ path, method, about })),
  );
  expect(routes.map(({ about }) => about.operationId)).toEqual(expect.arrayContaining(CATALOG.map(({ id }) => id)));
  expect(new Set(routes.map(({ about }) => about.operationId)).size).toBe(routes.length);

  const refusedGrants = [];
  for (const { path, method, about } of routes) {
    const ask = async (token) => [method, path, (await send(gateway.url + path, { method, token })).status];
    expect(await ask()).toEqual([method, path, 401]);
    if (about["x-authority"] === undefined) continue;
    expect(await ask(tokens.node)).toEqual([method, path, 403]);
    if (about["x-open-to-agents"]) expect([200, 400, 409]).toContain((await ask(tokens.agent))[2]);
    else expect(await ask(tokens.agent)).toEqual([method, path, 403]);
    if (about["x-authority"] === "grant" && !about["x-open-to-agents"]) refusedGrants.push(about.operationId);
  }
  const grants = CATALOG.filter(({ authority }) => authority === "grant").map(({ id }) => id);
  expect(new Set(refusedGrants)).toEqual(new Set(grants));
  expect(refusedGrants).toEqual(expect.arrayContaining(["approvals.resolve", "nodes.approve", "gateway.tokens.create"]));

  const statuses = (path) =>
    Promise.all(
      [undefined, tokens.node, tokens.agent, OPERATOR_TOKEN].map(
        async (token) => (await send(gateway.url + path, { token })).status,
      ),
    );
  expect(await statuses("/metrics")).toEqual([401, 403, 403, 200]);
  expect(await statuses("/mcp")).toEqual([401, 403, 405, 405]);
  expect(await statuses("/nothing")).toEqual([401, 404, 404, 404]);
  expect(await statuses("/healthz")).toEqual([200, 200, 200, 200]);
});

test("the first start makes one token, which is stored only as a digest", async () => {
  const world = createWorld();
  const first = await startGateway(world, { env: {} });
  expect((await first.get("skills", first.token)).status).toBe(200);
  const stored = fs.readdirSync(world.stateDir, { withFileTypes: true }).filter((entry) => entry.isFile());
  for (const { name } of stored) expect(fs.readFileSync(`${world.stateDir}/${name}`).includes(first.token)).toBe(false);
  first.child.kill("SIGTERM");
  expect((await first.done).status).toBe(0);
  const second = await startGateway(world, { env: {} });
  expect(second.token).toBeUndefined();
  expect((await second.get("skills", first.token)).status).toBe(200);
});

test("an agent's token fixes its agent, workspace and sandboxed session", async () => {
  const world = createWorld({ config: { agents: { entries: { coder: { skills: ["hello-world"] } } } } });
  const gateway = await startGateway(world);
  const { id, token } = newAgentToken(world);
  expect((await gateway.get("skills?agent=coder", token)).json.skills.map(({ name }) => name)).toEqual(["hello-world"]);
  for (const query of ["agent=main", `workspace=${world.root}`, "session=main", "session=agent:coder:main"]) {
    expect((await gateway.get(`skills?${query}`, token)).json.error.code).toBe("operator_only");
  }
  await gateway.post("exec?session=one", { argv: ["hostname"], host: true }, token);
  await gateway.post("exec?agent=other&session=two", { argv: ["hostname"], host: true });
  expect(world.json("approvals", "list").pending).toMatchObject([
    { requester: "agent:coder", session: `agent:coder:gateway:${id}:one`, details: { leavesSandbox: true } },
    { requester: "operator", agent: "other", session: "two" },
  ]);
});

test("a revoked or expired token stops at once, with its streams and running calls", async () => {
  const world = createWorld();
  const gateway = await startGateway(world);
  const { id, token } = newAgentToken(world);
  const stream = await gateway.events(token);
  const waiting = gateway.post("exec", { argv: ["hostname"], host: true, wait: 600 }, token);
  await eventually(() => expect(stream.seen).toContainEqual(expect.objectContaining({ topic: "approvals" })));
  world.json("gateway", "token", "revoke", id);
  expect((await gateway.get("skills", token)).status).toBe(401);
  expect((await waiting).json.status).toBe("needs_approval");
  await eventually(() => expect(stream.isOpen).toBe(false));
  const brief = world.json("gateway", "token", "create", "operator", "--days", "0.00000001");
  expect((await gateway.get("skills", brief.token)).status).toBe(401);
});

test("a login link works once, and only for logging in", async () => {
  const world = createWorld();
  expect(world.json("gateway", "link").error.code).toBe("gateway_not_running");
  const gateway = await startGateway(world);
  const code = gateway.loginUrl.split("#login=")[1];
  expect((await gateway.get("skills", code)).status).toBe(401);
  expect((await gateway.post("login", {}, newAgentToken(world).token)).status).toBe(401);
  const logins = await Promise.all([1, 2, 3].map(() => gateway.post("login", {}, code)));
  expect(logins.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
  const { json, headers } = logins.find(({ status }) => status === 200);
  expect(headers["set-cookie"]).toBeUndefined();
  expect((await gateway.get("approvals/list", json.token)).status).toBe(200);
  await gateway.post("logout", {}, json.token);
  expect((await gateway.get("approvals/list", json.token)).status).toBe(401);
  expect((await gateway.post("login", {}, world.json("gateway", "link").code)).status).toBe(200);
});

test("Host and Origin must be the gateway's own", async () => {
  const gateway = await startGateway(createWorld(), { args: ["--allow-host", "moat.invalid"] });
  const own = `127.0.0.1:${gateway.port}`;
  const cases = [
    [{ host: `localhost:${gateway.port}` }, 200],
    [{ host: "Moat.invalid", origin: "https://moat.invalid" }, 200],
    [{ origin: `http://${own}` }, 200],
    [{ origin: "https://moat.invalid" }, 200],
    [{ host: "other.invalid" }, 403],
    [{ host: "other.invalid", origin: "http://other.invalid" }, 403],
    [{ host: "localhost.other.invalid" }, 403],
    [{ host: `other.invalid@${own}` }, 400],
    [{ origin: "https://other.invalid" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
  ];
  for (const [headers, status] of cases) {
    expect([headers, (await send(`${gateway.url}/api/v1/skills`, { token: OPERATOR_TOKEN, headers })).status]).toEqual([
      headers,
      status,
    ]);
  }
});

test("bodies and request rates are limited, but not /healthz", async () => {
  const world = createWorld({ config: { gateway: { maxBodyBytes: 1000, requestsPerMinute: 4 } } });
  const gateway = await startGateway(world);
  const big = JSON.stringify({ command: "x".repeat(1000) });
  const post = (headers) =>
    send(`${gateway.url}/api/v1/approvals/check`, { method: "POST", token: OPERATOR_TOKEN, headers, body: big });
  expect((await gateway.post("approvals/check", { command: "x".repeat(900) })).status).toBe(200);
  expect((await post({ "content-length": big.length })).status).toBe(413);
  expect((await post({ "transfer-encoding": "chunked" })).status).toBe(413);
  expect((await gateway.get("skills")).status).toBe(200);
  expect(await gateway.get("skills")).toMatchObject({ status: 429, headers: { "retry-after": expect.stringMatching(/^\d+$/) } });
  expect((await gateway.get("skills", newAgentToken(world).token)).status).toBe(200);
  expect((await send(`${gateway.url}/healthz`, { token: OPERATOR_TOKEN })).status).toBe(200);
});

test("failed logins lock out the tokens that could be guessed, and no others", async () => {
  const world = createWorld();
  const gateway = await startGateway(world, { env: { SKILLMOAT_GATEWAY_TOKEN: "short" } });
  expect(gateway.output.stderr).toContain("may be guessed");
  expect((await gateway.get("skills", "short")).status).toBe(200);
  const statuses = [];
  for (let attempt = 0; attempt < 21; attempt++) statuses.push((await gateway.get("skills", `wrong${attempt}`)).status);
  expect(statuses).toEqual([...Array(20).fill(401), 429]);
  expect((await gateway.get("skills", "short")).status).toBe(429);
  expect((await gateway.get("skills", newAgentToken(world).token)).status).toBe(200);
});

test("beyond loopback, neither side lets a token travel in the clear unasked", () => {
  const world = createWorld({ env: { SKILLMOAT_GATEWAY_TOKEN: OPERATOR_TOKEN } });
  for (const args of [
    ["gateway", "--bind", "moat.invalid"],
    ["skills", "list", "--gateway", "http://moat.invalid"],
    ["node", "--gateway", "ws://moat.invalid"],
  ]) {
    expect(world.cli(["--json", ...args])).toMatchObject({ status: 2, json: { error: { code: "tls_required" } } });
  }
});

test.skipIf(!has("openssl"))("with TLS, a client that trusts the certificate gets through and no other", async () => {
  const world = createWorld({ env: { SKILLMOAT_GATEWAY_TOKEN: OPERATOR_TOKEN } });
  const request =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=moat -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
  spawnSync("openssl", request.split(" "), { cwd: world.root });
  expect(world.json("gateway", "--tls-cert", "cert.pem", "--tls-key", "cert.pem").error.code).toBe("invalid_tls");
  const { url } = await startGateway(world, { args: ["--tls-cert", "cert.pem", "--tls-key", "key.pem"] });
  const trusting = { env: { NODE_EXTRA_CA_CERTS: world.at("cert.pem") } };
  expect(world.json("agents", "list", "--gateway", url).error.code).toBe("unreachable");
  expect(world.cli(["agents", "list", "--gateway", url], trusting).stdout).toBe("main\n");
  const node = world.start(["node", "--gateway", url, "--name", "near"], trusting);
  await eventually(() => expect(world.json("nodes", "approve", "near").status).toBe("paired"));
  await eventually(() => expect(node.output.stderr).toContain("Connected to https://"));
});
