import { spawn } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { has } from "../support/parts.js";
import { cliFile, createWorld, skillMd } from "../support/world.js";
import { lastResult, modelServer } from "./model-server.js";

const FULL = { tools: { exec: { security: "full", ask: "off" } } };
const soon = (check) => vi.waitFor(check, { timeout: 60_000 });
const say = (world, server, message, ...more) => world.start(["agent", "-m", message, ...server.flags, ...more]).done;

describe.each(["openai", "anthropic"])("against an %s server", (provider) => {
  it("follows hello-world through exec, streaming the reply and sending thinking back", async () => {
    const world = createWorld({ config: { ...FULL, model: { apiKey: "key-for-the-model" } } });
    const server = await modelServer(provider, [
      { reasoning: "thought first", call: ["skill_read", { name: "hello-world" }] },
      (body) => ({ call: ["exec", { command: /echo .*/.exec(lastResult(body))[0] }] }),
      (body) => ({ text: `它说：${JSON.parse(lastResult(body)).stdout}` }),
    ]);
    expect(await say(world, server, "say hello")).toMatchObject({ status: 0, stdout: "它说：Hello from skillmoat!\n" });
    expect(JSON.stringify(server.bodies[0])).toContain("<name>hello-world</name>");
    expect(JSON.stringify(server.bodies[1])).toContain("thought first");
    expect(JSON.stringify(server.requests[0].headers)).toContain("key-for-the-model");
  });

  it("takes whole replies from a server that does not stream", async () => {
    const server = await modelServer(provider, [
      { whole: true, call: ["skill_read", { name: "hello-world" }] },
      (body) => ({ whole: true, text: /Hello from \w+/.exec(lastResult(body))[0] }),
    ]);
    expect(await say(createWorld(), server, "hi")).toMatchObject({ status: 0, stdout: "Hello from skillmoat\n" });
  });

  it("previews, waits for a person, applies in the resumed session, and undoes", async () => {
    const world = createWorld({ files: { "ws/inbox/a.pdf": "a" } });
    const isTidy = () => fs.existsSync(world.at("ws/inbox/documents/pdf/a.pdf"));
    const onRun = (tool) => (body) => ({ call: [tool, { id: /run_[0-9a-f]{12}/.exec(JSON.stringify(body.messages))[0] }] });
    const done = { text: "ok" };
    const server = await modelServer(provider, [
      { call: ["download_archiver", { target_dir: "inbox" }] },
      onRun("run_apply"),
      done,
      onRun("run_apply"),
      done,
      onRun("run_undo"),
      done,
    ]);
    const { status, json } = await say(world, server, "帮我整一下下载文件夹", "--json");
    expect([status, isTidy()]).toEqual([4, false]);
    world.cli(["approvals", "resolve", json.toolCalls[1].result.approvalId, "allow-once"]);
    expect([(await say(world, server, "approved")).status, isTidy()]).toEqual([0, true]);
    expect([(await say(world, server, "undo")).status, isTidy()]).toEqual([0, false]);
    const systemOf = (body) => JSON.stringify([body.system ?? body.messages[0], body.tools]);
    expect(new Set(server.bodies.map(systemOf)).size).toBe(1);
  });

  it("returns bad arguments and unknown tools to the model as errors", async () => {
    const server = await modelServer(provider, [
      { call: ["exec", '{"command": '] },
      { call: ["exec", { cmd: "x" }] },
      { call: ["approve", {}] },
      { text: "sorry" },
    ]);
    expect((await say(createWorld(), server, "hi")).status).toBe(0);
    expect(server.bodies.slice(1).map((body) => JSON.parse(lastResult(body)).error.code)).toEqual([
      "invalid_arguments",
      "invalid_input",
      "unknown_tool",
    ]);
  });

  it("retries when and only when the server asks, and never shows the key", async () => {
    const world = createWorld({ config: { model: { apiKey: "key-for-the-model" } } });
    const busy = await modelServer(provider, [
      { status: 429, headers: { "retry-after": "1" } },
      { status: 529, headers: { "retry-after-ms": "1" } },
      { text: "ok" },
    ]);
    expect((await say(world, busy, "hi")).stdout).toBe("ok\n");
    expect(busy.requests[1].at - busy.requests[0].at).toBeGreaterThanOrEqual(990);
    for (const refusal of [
      { status: 500, headers: { "x-should-retry": "false" } },
      { status: 401, message: "bad key-for-the-model" },
    ]) {
      const server = await modelServer(provider, [refusal]);
      const { status, stderr } = await say(world, server, "hi");
      expect([status, server.requests.length, stderr.includes("key-for-the-model")]).toEqual([1, 1, false]);
    }
  });
});

it("takes llama.cpp's arguments as an object, and caps its steps", async () => {
  const server = await modelServer("openai", [{ call: ["skills_search", { query: "hello" }], argumentsAsObject: true }]);
  const { status, json } = await say(createWorld(), server, "hi", "--max-steps", "3", "--json");
  expect([status, json.status, server.requests.length, json.toolCalls[0].isError]).toEqual([1, "step_limit", 3, false]);
});

it("sends DeepSeek an empty reasoning_content with each earlier call", async () => {
  const server = await modelServer("openai", [{ call: ["skills_search", { query: "x" }] }, { text: "ok" }]);
  await say(createWorld(), server, "hi", "--model", "deepseek-chat");
  expect(server.bodies[1].messages.find(({ role }) => role === "assistant").reasoning_content).toBe("");
});

it.each([
  ["a reply", { text: "half a", hang: true }, "half"],
  ["a command", { call: ["exec", { command: "touch started; sleep 600" }] }, "→ exec"],
])("stops cleanly on Ctrl-C in %s, and the session goes on", async (_what, reply, sign) => {
  const world = createWorld({ config: FULL });
  const server = await modelServer("openai", [reply, { text: "again" }]);
  const { child, output, done } = world.start(["agent", "-m", "hi", ...server.flags]);
  await soon(() =>
    expect([output.stdout + output.stderr, fs.existsSync(world.at("ws/started"))]).toEqual([
      expect.stringContaining(sign),
      Boolean(reply.call),
    ]),
  );
  child.kill("SIGINT");
  expect(await done).toMatchObject({ status: 130, stderr: expect.stringContaining("Interrupted") });
  expect((await say(world, server, "next")).stdout).toBe("again\n");
});

it("keeps a manual skill from the model until the user invokes it, by slash or $", async () => {
  const files = { "ws/skills/m/SKILL.md": skillMd("周报", "disable-model-invocation: true", "Secret recipe.\n") };
  const server = await modelServer("openai", [{ text: "ok" }]);
  const input = "costs $5 in $HOME\n/new\n用$周报写一下\n/new\n/周报 now\n/nonsense\n/exit\n";
  const { status, stderr } = await createWorld({ files }).start(["agent", ...server.flags], { input }).done;
  expect([status, stderr]).toEqual([0, expect.stringContaining("no command /nonsense")]);
  expect(server.bodies.map((body) => [JSON.stringify(body).includes("Secret recipe"), body.messages.length])).toEqual([
    [false, 2],
    [true, 2],
    [true, 2],
  ]);
  expect(JSON.stringify(server.bodies[0])).not.toContain("周报");
});

it("dispatches a command straight to its tool, under policy and with no model", () => {
  const world = createWorld({
    files: { "ws/skills/s/SKILL.md": skillMd("do-it", "command-dispatch: tool\ncommand-tool: exec") },
  });
  expect(world.cli(["agent", "-m", "/do_it uname"]).status).toBe(4);
  world.setConfig(FULL);
  expect(world.cli(["agent", "-m", "/do_it echo direct"])).toMatchObject({ status: 0, stdout: "direct\n" });
});

it("says how to set a model", () => {
  const { status, json } = createWorld().cli(["agent", "-m", "hi", "--json"]);
  expect([status, json.error.hint]).toEqual([2, expect.stringContaining("config set model.baseUrl")]);
});

it.skipIf(!has("util-linux"))("asks for an approval on the terminal, showing the plan", async () => {
  const world = createWorld({ files: { "ws/inbox/a.pdf": "a" } });
  const server = await modelServer("openai", [
    { call: ["download_archiver", { target_dir: "inbox", preview_only: false }] },
    { text: "All tidy" },
  ]);
  const terminal = spawn("script", ["-qefc", [process.execPath, cliFile, "agent", ...server.flags].join(" "), "/dev/null"], {
    env: world.env,
  });
  onTestFinished(() => terminal.kill("SIGKILL"));
  let shown = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => (shown += text));
  for (const [awaited, typed] of [
    [/> /, "tidy\r"],
    [/move .*a\.pdf →\s.*documents\/pdf\/a\.pdf.*allow-once/s, "1\r"],
    [/All tidy.*> /s, "/exit\r"],
  ]) {
    await soon(() => expect(shown).toMatch(awaited));
    terminal.stdin.write(typed);
  }
  expect(fs.existsSync(world.at("ws/inbox/documents/pdf/a.pdf"))).toBe(true);
});

it("lets the configured model review a scan", async () => {
  const server = await modelServer("openai", [{ text: '{"verdict": "suspicious", "reason": "odd"}' }]);
  const world = createWorld({ files: { "s/SKILL.md": skillMd("s") }, config: { model: { baseUrl: server.url, name: "m" } } });
  const { json } = await world.start(["scan", "s", "--review", "--json"]).done;
  expect([JSON.stringify(server.bodies[0]).includes("About s"), json.skills[0].verdict]).toEqual([true, "suspicious"]);
});
