import fs from "node:fs";
import { expect, test } from "vitest";
import { execSettings, execWorld } from "../exec/world.js";
import { eventually, OPERATOR_TOKEN, send, startGateway } from "../support/gateway.js";
import { createWorld, skillMd } from "../support/world.js";

const OPEN = execSettings({ security: "full", ask: "off" });
const sees = (stream, event) => eventually(() => expect(stream.seen).toContainEqual(expect.objectContaining(event)));

test("a route answers as its command does, and a fault has a fitting status", async () => {
  const world = createWorld({ files: { "ws/skills/天气/SKILL.md": skillMd("天气"), "ws/skills/broken/SKILL.md": "" } });
  const gateway = await startGateway(world);
  expect((await gateway.get("skills")).json).toEqual(world.json("skills", "list"));
  expect((await gateway.get(`skills/info?name=${encodeURIComponent("天气")}`)).json).toEqual(
    world.json("skills", "info", "天气"),
  );
  expect((await gateway.get("audit/list?limit=1")).json.events).toHaveLength(1);
  expect(await gateway.post("exec", { argv: ["hostname"] })).toMatchObject({
    status: 200,
    headers: { "skillmoat-outcome": "pending" },
  });
  const raw = (body, headers) =>
    send(`${gateway.url}/api/v1/skills/info`, { method: "POST", token: OPERATOR_TOKEN, body, headers });
  const faults = await Promise.all([
    gateway.get("skills/info?name=none"),
    gateway.get("audit/list?limit=many"),
    gateway.get("skills?colour=red"),
    gateway.post("skills/install?dryRun=true", { source: "/none" }),
    gateway.get("exec?command=hostname"),
    raw("{secret"),
    raw("[]"),
    raw('{"name":"none"}', { connection: "Upgrade", upgrade: "h2c" }),
  ]);
  expect(faults.map(({ status, json }) => `${status} ${json.error.code}`)).toEqual([
    ...["404 skill_not_found", "400 invalid_input", "400 invalid_input", "400 invalid_input"],
    ...["405 method_not_allowed", "400 invalid_json", "400 invalid_input", "404 skill_not_found"],
  ]);
  const { headers } = await gateway.post("exec", { argv: ["hostname"], wait: 0.01 });
  expect(JSON.parse(decodeURIComponent(headers["skillmoat-notices"]))).toEqual([expect.stringContaining("Waiting up to")]);
  expect(headers["content-security-policy"]).toMatch(/default-src 'none'; script-src 'self'.*frame-ancestors 'none'/);
  expect((await send(`${gateway.url}/..%2fcli.cjs`)).status).toBe(401);
  const { text } = await send(`${gateway.url}/metrics`, { token: OPERATOR_TOKEN });
  expect(text).toContain('skillmoat_operation_duration_seconds_count{operation="skills.list",outcome="done"} 1');
});

test("a relative path starts at the caller's folder, never at the gateway's", async () => {
  const world = createWorld({ files: { "mine/SKILL.md": skillMd("near-gateway"), "far/mine/SKILL.md": skillMd("near-caller") } });
  const gateway = await startGateway(world);
  const calls = {
    scan: { paths: ["mine"] },
    trust: {},
    "skills/install": { source: "./mine" },
    run: { name: "download_archiver", inputs: { target_dir: "mine" } },
  };
  for (const [route, input] of Object.entries(calls))
    expect((await gateway.post(route, input)).json.error.code).toBe("relative_path");
  expect((await gateway.get("skills?workspace=mine")).json.error.code).toBe("relative_path");
  const asClient = { cwd: world.at("far"), env: { SKILLMOAT_GATEWAY_TOKEN: OPERATOR_TOKEN } };
  expect(world.cli(["scan", "mine", "--json", "--gateway", gateway.url], asClient).json.skills[0].name).toBe("near-caller");
});

test("the CLI is a client that needs no state, only a token", async () => {
  const world = execWorld();
  const gateway = await startGateway(world);
  const client = createWorld({ env: { SKILLMOAT_GATEWAY_TOKEN: world.json("gateway", "token", "create", "agent").token } });
  const ask = (...args) => client.cli(["--gateway", gateway.url, ...args]);
  const command = ["exec", "--host", "--command", "tool 你好; echo oops >&2; exit 7"];
  const { status, json } = ask("--json", ...command);
  expect(status).toBe(4);
  expect(ask("--json", "approvals", "resolve", json.approvalId, "allow-once")).toMatchObject({
    status: 3,
    json: { error: { code: "operator_only" } },
  });
  expect(ask("config", "set", "tools.exec.security", "full").status).toBe(3);
  world.answer(json.approvalId);
  expect(ask(...command)).toMatchObject({ status: 7, stdout: "tool 你好\n", stderr: "oops\n" });
  expect(ask("mcp")).toMatchObject({ status: 2, stderr: expect.stringContaining("not through a gateway") });
  expect(fs.existsSync(client.stateDir)).toBe(false);
  expect(world.json("skills", "list", "--gateway", gateway.url).error.code).toBe("token_missing");
  gateway.child.kill("SIGKILL");
  await gateway.done;
  expect(ask("--json", "skills", "list").json.error.code).toBe("unreachable");
});

test("a command stops when its client leaves, and never sees the gateway's token", async () => {
  const env = { SKILLMOAT_GATEWAY_TOKEN: "tiny" };
  const world = createWorld({ config: OPEN });
  const gateway = await startGateway(world, { env });
  const client = world.start(["exec", "--gateway", gateway.url, "--command", 'echo "[$SKILLMOAT_GATEWAY_TOKEN]"; sleep 600'], {
    env,
  });
  await eventually(() => expect(client.output.stdout).toBe("[]\n"));
  client.child.kill("SIGKILL");
  await eventually(() => expect(world.json("audit", "list").events[0]).toMatchObject({ action: "exec", outcome: "aborted" }));
});

test("the stream reports other processes' changes, and to an agent only its own", async () => {
  const world = createWorld({ files: { "ws/skills/": "", "inbox/a.pdf": "", "body.md": "Do the steps.\n" } });
  const gateway = await startGateway(world);
  const { token } = world.json("gateway", "token", "create", "agent");
  const [all, own] = await Promise.all([gateway.events(), gateway.events(token)]);
  const { approvalId } = world.json("exec", "--", "hostname");
  await sees(all, { topic: "approvals", id: approvalId, status: "pending" });
  const { run } = world.json("run", "download_archiver", "--target_dir", "inbox");
  await sees(all, { topic: "runs", id: run.id });
  const { id } = world.json(
    "skills",
    "workshop",
    "propose-create",
    "--name",
    "steps",
    "--description",
    "Steps",
    "--proposal",
    "body.md",
  );
  await sees(all, { topic: "proposals", id, status: "pending" });
  world.write({ "ws/skills/new/SKILL.md": skillMd("new") });
  await sees(own, { topic: "skills" });

  const asked = (await gateway.post("exec", { argv: ["uname"], host: true }, token)).json.approvalId;
  world.json("approvals", "resolve", asked, "deny");
  await sees(own, { topic: "approvals", id: asked, status: "denied" });
  await sees(all, { topic: "audit", action: "approval.resolve" });
  const stored = own.seen.filter(({ topic }) => topic !== "skills" && topic !== "ready");
  expect(new Set(stored.map((event) => event.id ?? event.actor))).toEqual(new Set([asked, "agent:main"]));
});

test("edits that race inside one gateway all land", async () => {
  const world = createWorld();
  const gateway = await startGateway(world);
  const names = Array.from({ length: 12 }, (_, index) => `tool${index}`);
  await Promise.all(
    names.flatMap((name) => [
      gateway.post("config/set", { key: `skills.entries.${name}.enabled`, value: false }),
      gateway.post("approvals/rules/add", { list: "allowlist", pattern: name }),
    ]),
  );
  expect(Object.keys(world.json("config", "get", "skills.entries").value)).toHaveLength(names.length);
  expect(world.json("approvals", "allowlist", "list").entries).toHaveLength(names.length);
});

test("config reloads live, and a broken edit keeps the last good one", async () => {
  const world = createWorld();
  const gateway = await startGateway(world);
  const stream = await gateway.events();
  const agents = async () => (await gateway.get("agents/list")).json.agents.map(({ id }) => id);
  world.setConfig({ agents: { entries: { one: {} } } });
  expect(await agents()).toEqual(["main", "one"]);
  world.write({ "home/.skillmoat/config.json5": "{ agents: " });
  await sees(stream, { topic: "config", ok: false });
  expect(await agents()).toEqual(["main", "one"]);
  expect(gateway.output.stderr.match(/last good config/g)).toHaveLength(1);
  world.setConfig({ agents: { entries: { two: {} } } });
  expect(await agents()).toEqual(["main", "two"]);
  await eventually(() => expect(stream.seen.findLast(({ topic }) => topic === "config").ok).toBe(true));
});

test("SIGTERM answers and logs the running call, ends the streams and exits 0", async () => {
  const world = createWorld({ config: OPEN });
  const gateway = await startGateway(world);
  expect(world.json("gateway", "--port", `${gateway.port}`).error.code).toBe("port_in_use");
  const stream = await gateway.events();
  const running = gateway.post("exec", { argv: ["sleep", "600"] });
  await sees(stream, { action: "exec", outcome: "started" });
  gateway.child.kill("SIGTERM");
  expect((await running).json).toMatchObject({ status: "ran", signal: "SIGTERM" });
  expect((await gateway.done).status).toBe(0);
  expect(world.json("audit", "list", "--action", "exec").events).toHaveLength(2);
  expect(fs.existsSync(`${world.stateDir}/gateway.json`)).toBe(false);
});

test("kill -9 under load loses no acknowledged request, answer or audit event", async () => {
  const world = execWorld();
  const [requested, approved] = [[], new Map()];
  let count = 0;
  for (const round of [1, 2, 3]) {
    const gateway = await startGateway(world);
    async function work() {
      for (;;) {
        const argv = ["tool", `${count++}`];
        const id = (await gateway.post("exec", { argv })).json.approvalId;
        requested.push(id);
        expect((await gateway.post("approvals/resolve", { id, decision: "allow-once" })).status).toBe(200);
        approved.set(id, argv);
        if (approved.size === round * 30) gateway.child.kill("SIGKILL");
      }
    }
    const endings = await Promise.allSettled(Array.from({ length: 8 }, work));
    for (const { reason } of endings) expect(reason.code).toMatch(/^E(CONN|PIPE)/);
  }
  const gateway = await startGateway(world);
  const logged = async (action) =>
    (await gateway.get(`audit/list?action=${action}&limit=1000`)).json.events.map(({ details }) => details.id);
  expect(await logged("approval.request")).toEqual(expect.arrayContaining(requested));
  expect(await logged("approval.resolve")).toEqual(expect.arrayContaining([...approved.keys()]));
  for (const [approvalId, argv] of approved)
    expect((await gateway.post("exec", { argv })).json).toMatchObject({ status: "ran", approvalId });
  expect(world.json("audit", "verify").ok).toBe(true);
});

test("a fault carries its wording and values apart, beside the English", async () => {
  const { error } = (await (await startGateway(createWorld())).get("runs/show?id=run_1")).json;
  expect(error).toMatchObject({
    code: "run_not_found",
    message: "There is no run run_1.",
    texts: { message: { code: "There is no run {0}.", values: ["run_1"] }, hint: { code: error.hint, values: [] } },
  });
});
