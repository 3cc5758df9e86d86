import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import readline from "node:readline";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createWorld, skillMd } from "./world.mjs";

const HOOKS = {
  "claude-code": { file: "ws/.claude/settings.local.json", event: "PreToolUse", shellTool: "PowerShell" },
  codex: { file: "home/.codex/hooks.json", event: "PreToolUse", shellTool: "Bash" },
  gemini: { file: "home/.gemini/settings.json", event: "BeforeTool", shellTool: "run_shell_command" },
};

/** Wine has no PowerShell, so this starts what the command names. tests/connect/powershell.test.ts runs the text itself. */
function runHook(world, agentHost, eventName, fields) {
  const { command } = JSON.parse(world.read(HOOKS[agentHost].file)).hooks[eventName][0].hooks[0];
  const [, node, script] = /^& '(.*?)' '(.*?)'/.exec(command);
  assert.equal(node, process.execPath);
  const input = JSON.stringify({ hook_event_name: eventName, session_id: "s", cwd: world.at("ws"), ...fields });
  return world.node([script], { input });
}

function objectionTo(world, agentHost, tool, input) {
  const { status, stderr, json } = runHook(world, agentHost, HOOKS[agentHost].event, { tool_name: tool, tool_input: input });
  assert.equal(status, 0, stderr);
  return json.reason ?? json.hookSpecificOutput?.permissionDecisionReason;
}

for (const [agentHost, { file, shellTool }] of Object.entries(HOOKS)) {
  test(`${agentHost} is connected with a guard that reads its shell as PowerShell`, (t) => {
    const world = createWorld(t, { files: { "home/.ssh/id_rsa": "key" } });
    const onCommand = (command) => objectionTo(world, agentHost, shellTool, { command });
    assert.equal(world.json("connect", agentHost).guard, "default");
    assert.equal(onCommand("Get-ChildItem src | Select-Object Name"), undefined);
    assert.match(onCommand("type $env:USERPROFILE\\.ssh\\id_rsa"), /credentials/);
    const failed = world.json("connect", agentHost, "--check").checks.filter(({ ok, name }) => !ok && name !== "trust");
    assert.deepEqual(failed, []);
    world.cli(["connect", agentHost, "--remove"]);
    assert.ok(!world.has(file) || !world.read(file).includes("host-plugins"));
  });
}

test("the guard knows Windows' paths, Git Bash's, and what it can't parse", (t) => {
  const world = createWorld(t, { files: { "ws/skills/notes/SKILL.md": skillMd("notes", "").replace("Does", "整理") } });
  const objection = (tool, input) => objectionTo(world, "claude-code", tool, input);
  world.cli(["connect", "claude-code"]);
  const started = runHook(world, "claude-code", "SessionStart", {});
  assert.match(started.json.hookSpecificOutput.additionalContext, /整理/);
  assert.match(started.stdout, /^[ -~]+\s*$/);

  assert.match(objection("Write", { file_path: world.at("ws/other/.Claude/settings.json") }), /may not change/);
  const state = world
    .at("home/.skillmoat")
    .replaceAll("\\", "/")
    .replace(/^(\w):/, "/$1");
  assert.match(objection("Bash", { command: `cat '${state}/hosts.json'` }), /skillmoat's state/);
  assert.match(objection("PowerShell", { command: "& skillmoat.cmd approvals resolve x allow-once" }), /as the user/);
  assert.match(objection("PowerShell", { command: "claude.exe mcp remove skillmoat" }), /user's authority/);
  world.cli(["approvals", "denylist", "add", "curl"]);
  assert.match(objection("PowerShell", { command: "& ('cu' + 'rl') a.invalid" }), /needs the user's approval/);
  assert.equal(objection("Bash", { command: "ls src" }), undefined);
});

test("a guard that has gone blocks the call", (t) => {
  const world = createWorld(t);
  world.cli(["connect", "gemini"]);
  const [plugin] = fs.readdirSync(world.at("home/.skillmoat/host-plugins"));
  const settings = `home/.skillmoat/host-plugins/${plugin}/hook.json`;
  world.write({ [settings]: world.read(settings).replace("cli.cjs", "gone.cjs") });
  assert.equal(runHook(world, "gemini", "BeforeTool", { tool_name: "read_file", tool_input: {} }).status, 2);
});

test("OpenCode's plugin calls the guard", (t) => {
  const world = createWorld(t);
  const { file } = world.json("connect", "opencode");
  const [address] = JSON.parse(fs.readFileSync(file, "utf8")).plugin;
  const call = { cwd: world.at("ws"), tool_name: "read", tool_input: { filePath: world.at("home/.ssh/id_rsa") } };
  const script = "import(process.argv[1]).then((hook) => hook.objectionTo(JSON.parse(process.argv[2]))).then(console.log)";
  assert.ok(address.startsWith(pathToFileURL(world.at("home")).href));
  assert.match(world.node(["-e", script, new URL("call-hook.js", address).href, JSON.stringify(call)]).stdout, /credentials/);
});

test("the MCP server starts as its entry says, and runs an allowed command", async (t) => {
  const world = createWorld(t);
  world.cli(["approvals", "allowlist", "add", "node"]);
  const { file } = world.json("connect", "cursor");
  const { command, args, env } = JSON.parse(fs.readFileSync(file, "utf8")).mcpServers.skillmoat;
  const server = spawn(command, args, {
    cwd: world.at("ws"),
    env: { USERPROFILE: world.at("home"), Path: world.env.Path, ...env },
  });
  const lines = readline.createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  async function request(id, method, params) {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    let reply;
    while (reply?.id !== id) reply = JSON.parse((await lines.next()).value);
    return reply.result;
  }
  try {
    const clientInfo = { name: "cursor", version: "1" };
    const { instructions } = await request(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    assert.match(instructions, /cmd\.exe/);
    const result = await request(2, "tools/call", { name: "exec", arguments: { command: "node --version", host: true } });
    assert.equal(result.structuredContent.stdout?.trim(), process.version, JSON.stringify(result));
  } finally {
    server.stdin.end();
    await once(server, "exit");
  }
});
