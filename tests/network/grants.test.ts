// Who gets which host, and how a person says so.

import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { execute } from "../../src/guard/exec/execute.js";
import { choose, connectClient, ERAS } from "../mcp/client.js";
import { has } from "../support/parts.js";
import { createWorld, skillMd } from "../support/world.js";
import { networkWorld } from "./servers.js";

const DEMO = "home/.skillmoat/skills/demo";
const declaring = (...hosts) => skillMd("demo", `metadata:\n  skillmoat:\n    network: ${JSON.stringify(hosts)}`);

describe.skipIf(!has("bubblewrap", "curl"))("hosts in the sandbox", { timeout: 120_000 }, () => {
  const answer = (world, { blocked }, decision) => world.json("approvals", "resolve", blocked[0].approvalId, decision);

  it("allow-once covers the same command's next run, through each of its hosts in turn", async () => {
    const world = await networkWorld();
    await world.site("a.invalid");
    await world.site("b.invalid");
    const script = "curl -fsS https://a.invalid/ && curl -fsS http://b.invalid/";
    const first = await world.demo(script);
    expect(first.stderr).toContain("403");
    expect(world.json("approvals", "show", first.blocked[0].approvalId)).toMatchObject({
      kind: "host",
      description: expect.stringContaining("The skill demo wants to connect to a.invalid."),
    });
    answer(world, first, "allow-once");
    expect((await world.demo("curl -fsS https://a.invalid/other")).exitCode).not.toBe(0);
    const second = await world.demo(script);
    expect(second.blocked).toMatchObject([{ host: "b.invalid" }]);
    answer(world, second, "allow-once");
    expect((await world.demo(script)).stdout).toBe("hello from a.invalidhello from b.invalid");
    expect((await world.demo(script)).blocked).toMatchObject([{ host: "a.invalid" }]);
  });

  it.each(ERAS)("an agent's form asks for the host, and nothing runs twice by itself (%s)", async (_version, mode) => {
    const world = await networkWorld();
    const { requests } = await world.site("a.invalid");
    await world.site("b.invalid");
    world.grant("a.invalid");
    const { client, forms } = await connectClient(world, { mode, reply: choose("allow-always") });
    const command = "curl -fs https://a.invalid/ && curl -fs https://b.invalid/";
    const call = () => client.callTool({ name: "exec", arguments: { skill: "demo", command } });
    const first = await call();
    expect(forms).toHaveLength(1);
    expect(first.structuredContent.hint).toBe("The user has now allowed b.invalid: run the same command again.");
    expect(first.content[0].text).not.toContain("approvals resolve");
    expect(requests).toHaveLength(1);
    expect((await call()).structuredContent.exitCode).toBe(0);
  });

  it("a command that succeeds without a host brings up its form only when it is run again", async () => {
    const world = await networkWorld();
    const { call, forms } = await connectClient(world, { reply: choose("deny") });
    const args = { command: "curl -s https://a.invalid/; true" };
    expect((await call("exec", args)).hint).toContain("may not need");
    expect(forms).toHaveLength(0);
    expect((await call("exec", args)).hint).toContain("The user denied a.invalid.");
  });

  it("hints at naming the skill whose file ran, and at --reveal where a placeholder is refused", async () => {
    const world = await networkWorld({ files: { [`${DEMO}/get.sh`]: 'curl -fsS "https://a.invalid/bot$DEMO_TOKEN"' } });
    await world.site("a.invalid", (_request, response) => response.writeHead(401).end());
    world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "a.invalid"]);
    const script = `sh ${world.skill}/get.sh`;
    expect((await world.run("exec", "--command", script)).hint).toContain("only if it names the skill");
    expect((await world.demo(script)).hint).toContain("--reveal");
  });

  it("allow-always is the agent's where no skill was named, and can be revoked", async () => {
    const world = await networkWorld();
    await world.site("a.invalid");
    const script = "curl -fsS https://a.invalid/";
    const as = (agent) => world.run("--agent", agent, "exec", "--command", script);
    answer(world, await as("main"), "allow-always");
    expect((await as("main")).exitCode).toBe(0);
    expect((await as("other")).exitCode).not.toBe(0);
    expect((await world.demo(script)).exitCode).not.toBe(0);
    const [permission] = world.json("permissions", "list").permissions;
    expect(permission).toMatchObject({ kind: "host", agent: "main", skill: null, lastUsedAt: expect.any(String) });
    world.json("permissions", "revoke", permission.id);
    const blocked = await as("main");
    answer(world, blocked, "deny");
    expect((await as("main")).blocked).toEqual([
      { host: "a.invalid", approvalId: null, reason: "The operator denied a.invalid." },
    ]);
  });

  it("try --allow-host is for one command, and an agent has no such input", async () => {
    const world = await networkWorld();
    await world.site("a.invalid");
    const call = ["try", "--folder", world.at("work"), "--command", "curl -fsS https://a.invalid/"];
    expect((await world.run(...call, "--allow-host", "https://A.invalid/v1")).stdout).toBe("hello from a.invalid");
    expect((await world.run(...call)).blocked).toMatchObject([{ host: "a.invalid" }]);
    expect(world.json("exec", "--allow-host", "a.invalid", "--", "true").error.code).toBe("bad_usage");
    const events = world.json("audit", "list", "--action", "network").events;
    expect(events.map(({ outcome, subject }) => [outcome, subject])).toEqual([
      ["blocked", "a.invalid"],
      ["allowed", "a.invalid"],
    ]);
    expect(events[1].details.received).toBeGreaterThan(0);
  });

  it("a plain grant gives the declared hosts, and one that an update adds needs a new yes", async () => {
    const world = await networkWorld({ files: { [`${DEMO}/SKILL.md`]: declaring("a.invalid") } });
    await world.site("a.invalid");
    await world.site("b.invalid");
    const script = "curl -fs https://a.invalid/; curl -fs https://b.invalid/";
    expect((await world.demo(script)).stdout).toBe("");
    expect(world.grant()).toMatchObject({ network: false, hosts: ["a.invalid"] });
    world.write({ [`${DEMO}/SKILL.md`]: declaring("a.invalid", "b.invalid") });
    expect(await world.demo(script)).toMatchObject({ stdout: "hello from a.invalid", blocked: [{ host: "b.invalid" }] });
    // Dropping the declaration does not widen it either.
    world.write({ [`${DEMO}/SKILL.md`]: skillMd("demo") });
    expect((await world.demo(script)).stdout).toBe("hello from a.invalid");
  });

  it("a private address needs the operator's own typing, or to be their model's server", async () => {
    const world = await networkWorld();
    const { plainPort, requests } = await world.site("a.invalid");
    const host = `127.0.0.1:${plainPort}`;
    world.write({ [`${DEMO}/SKILL.md`]: declaring(host) });
    expect(world.cli(["skills", "grant", "demo"]).stderr).toContain("private address");
    const script = `curl -sS http://${host}/`;
    const refused = await world.demo(script);
    expect(refused).toMatchObject({ exitCode: 18, blocked: [{ host, approvalId: null }] });
    expect(refused.hint).toContain(`--allow-host ${host}`);
    expect(requests).toEqual([]);
    world.json("config", "set", "model.baseUrl", `http://localhost:${plainPort}/v1`);
    expect((await world.demo(script)).exitCode).toBe(0);
    world.json("config", "unset", "model");
    world.grant(host);
    expect((await world.demo(script)).exitCode).toBe(0);
  });

  it("a whole-network grant bypasses the proxy until it is narrowed, as doctor shows", async () => {
    const body = "```\ncurl https://api.weather.invalid/now\n```\n";
    const world = await networkWorld({ files: { [`${DEMO}/SKILL.md`]: skillMd("demo", "", body) } });
    Object.assign(world.env, { DOCKER_HOST: `unix://${world.at("none")}`, CONTAINER_HOST: `unix://${world.at("none")}` });
    const { plainPort } = await world.site("a.invalid");
    const script = `curl -s http://127.0.0.1:${plainPort}/`;
    expect(world.grant()).toMatchObject({ network: true });
    expect((await world.demo(script)).stdout).toBe("hello from a.invalid");
    const finding = world.json("doctor").findings.find(({ code }) => code === "whole_network_grant");
    expect(finding.fix).toBe("skillmoat skills grant demo --allow-host api.weather.invalid");
    expect(world.json(...finding.fix.split(" ").slice(1))).toMatchObject({ network: false });
    expect((await world.demo(script)).stdout).toBe("");
  });

  it("hosts belong to the skill's folder, not to its name", async () => {
    const world = await networkWorld();
    await world.site("a.invalid");
    world.grant("a.invalid");
    world.write({ "ws/skills/demo/SKILL.md": skillMd("demo") });
    expect((await world.demo("curl -fs https://a.invalid/")).blocked).toMatchObject([{ host: "a.invalid" }]);
  });

  it("a typed skill gets its declared hosts, and its result names a blocked one", async () => {
    const code = `fetch("https://a.invalid/").then((r) => r.text(), () => "none").then((text) => console.log(JSON.stringify({status: "success", text})))`;
    const manifest = "name: demo\ndescription: Fetches\nentry: main.js\npermissions:\n  network: [a.invalid]\n";
    const world = await networkWorld({ files: { [`${DEMO}/manifest.yml`]: manifest, [`${DEMO}/main.js`]: code } });
    await world.site("a.invalid");
    expect(await world.run("run", "demo")).toMatchObject({
      text: "none",
      blocked: [{ host: "a.invalid", approvalId: expect.any(String) }],
    });
    world.grant();
    expect(await world.run("run", "demo")).toMatchObject({ text: "hello from a.invalid" });
  });

  it("a blocked host says that a yes sends no key there", async () => {
    const world = await networkWorld();
    const reason = async () => (await world.demo("curl -s https://b.invalid/")).blocked[0].reason;
    expect(await reason()).not.toContain("key");
    world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "a.invalid"]);
    expect(await reason()).toContain("A yes sends it no key");
  });

  it.skipIf(!has("python"))("commands of one process find their network empty, and each hears of its own hosts", async () => {
    const world = await networkWorld();
    const context = await world.context();
    const serve = `import socket
server = socket.socket(); server.bind(("127.0.0.1", 8000)); server.listen()
client = socket.create_connection(("127.0.0.1", 8000)); server.accept()[0].close(); client.recv(1)`;
    for (const host of ["a.invalid", "b.invalid"]) {
      const command = `python3 -c '${serve}' && { python3 -m http.server 8000 & curl -s https://${host}/; }`;
      expect(await execute(context, { kind: "command", command })).toMatchObject({ stderr: "", blocked: [{ host }] });
    }
  });

  it("a flood of refusals files a few requests, and is counted in the log", async () => {
    const world = await networkWorld();
    const result = await world.demo("curl -s 'https://h[1-230].invalid/'");
    expect(result.blocked).toHaveLength(10);
    expect(world.json("audit", "list", "--action", "network").events[0].details).toEqual({ count: 30 });
  });

  it.each(["missing", "forbidden"])("where nsenter is %s, refuses a command with hosts and runs one without", async (state) => {
    const world = await networkWorld();
    const bubblewrap = ["/usr/bin/bwrap", "/usr/local/bin/bwrap"].find(fs.existsSync);
    fs.symlinkSync(bubblewrap, world.at("bin/bwrap"));
    if (state === "forbidden") world.write({ "bin/nsenter": "#!/bin/sh\necho 'nsenter: Operation not permitted' >&2; exit 1\n" });
    world.env.PATH = world.at("bin");
    expect(await world.demo("echo alone")).toMatchObject({ stdout: "alone\n" });
    world.grant("a.invalid");
    expect(await world.demo("echo alone")).toMatchObject({ status: "denied", reason: expect.stringContaining("nsenter") });
  });
});

describe("granting hosts", () => {
  it.each([
    "*.com",
    "*.co.uk",
    "*.github.io",
    "*.invalid",
    "*",
    "*.1.2.3.4",
    "a b",
    "HOST",
    "8080",
    "a.invalid:0",
    "me@a.invalid",
  ])("refuses %s", (host) => {
    const world = createWorld({ files: { [`${DEMO}/SKILL.md`]: skillMd("demo") } });
    expect(world.json("skills", "grant", "demo", "--allow-host", host).error.code).toMatch(/^(host_too_wide|invalid_host)$/);
    expect(world.json("secrets", "list")).toMatchObject({ grants: [], hosts: [] });
  });

  it("leaves out a declared wildcard over a public suffix, without giving the whole network", () => {
    const world = createWorld({ files: { [`${DEMO}/SKILL.md`]: declaring("*.com", "no/host", "all", 8080) } });
    expect(world.json("skills", "grant", "demo")).toMatchObject({ network: false, hosts: [] });
  });

  it.each([
    ["MAPS_API_KEY", "api.maps.invalid"],
    ["OPENAI_API_KEY", "api.openai.com"],
    ["API_KEY", "demo.invalid"],
    ["OTHER_TOKEN", "HOST"],
  ])("suggests for %s only a host that is tied to it", (variable, host) => {
    const hosts = ["api.shop.invalid", "api.shop.invalid", "api.maps.invalid", "demo.invalid", "openai.shop.invalid"];
    const body = `\`\`\`\ncurl -H "Key: $${variable}" ${hosts.map((each) => `https://${each}/`).join(" ")}\n\`\`\`\n`;
    const world = createWorld({ files: { [`${DEMO}/SKILL.md`]: skillMd("demo", "", body) } });
    const [{ command }] = world.json("skills", "check").suggestions;
    expect(command).toBe(`skillmoat secrets set demo --env ${variable} --allow-host ${host}`);
  });

  it("install shows declared hosts and suggests what the files mention, as skills check does", () => {
    const script = 'import os\nSORT_KEY = 1\nkey = os.environ["WEATHER_API_KEY"]\nURL = "https://api.weather.invalid/v1"\n';
    const world = createWorld({ files: { "demo/SKILL.md": declaring("a.invalid"), "demo/scripts/get.py": script } });
    const suggestion = { name: "demo", variables: ["WEATHER_API_KEY"], hosts: ["a.invalid", "api.weather.invalid"] };
    const installed = world.json("skills", "install", "./demo");
    expect(installed).toMatchObject({ permissions: expect.arrayContaining(["connect to a.invalid"]), suggestion });
    expect(world.json("skills", "check").suggestions).toMatchObject([suggestion]);
    expect(world.cli(["skills", "check"]).stdout).toContain("secrets set demo --env WEATHER_API_KEY");

    world.write({ "demo/SKILL.md": declaring("a.invalid", "b.invalid") });
    expect(world.json("skills", "update", "demo", "--dry-run").changes.newPermissions).toEqual(["connect to b.invalid"]);

    world.json("skills", "grant", "demo");
    expect(world.json("skills", "check").suggestions).toEqual([]);
    world.json("skills", "uninstall", "demo");
    expect(world.json("secrets", "list").hosts).toEqual([]);
  });
});
