import fs from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import JSON5 from "json5";
import * as toml from "smol-toml";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/operations/connect/operations.js";
import { invoke } from "../../src/operations/invoke.js";
import { cliFile, createWorld } from "../support/world.js";

const JSON_CONFIG =
  '{\n    // mine\n    "mcpServers": {\n        "other": { "command": "x", "env": { "TOKEN": "t0ps3cret" } }\n    }\n}\n';
const TOML_CONFIG = '# mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\nenv = { TOKEN = "t0ps3cret" }\n';
const OPENCLAW_CONFIG = "{\n  // mine\n  mcp: { servers: { other: { command: 'x', env: { TOKEN: 't0ps3cret' } } } },\n}\n";
const mcpServers = (text) => JSON5.parse(text).mcpServers;

describe.each([
  ["claude-code", ".mcp.json", JSON_CONFIG, mcpServers],
  ["codex", "home/.codex/config.toml", TOML_CONFIG, (text) => toml.parse(text).mcp_servers],
  ["cursor", "home/.cursor/mcp.json", JSON_CONFIG, mcpServers],
  ["gemini", "home/.gemini/settings.json", JSON_CONFIG, mcpServers],
  ["openclaw", "home/.openclaw/openclaw.json", OPENCLAW_CONFIG, (text) => JSON5.parse(text).mcp.servers],
])("%s", (host, file, original, serversIn) => {
  const read = (world) => fs.readFileSync(world.at(file), "utf8");

  test("adds its entry beside the others, once, and gives the same bytes back", () => {
    const world = createWorld({ files: { [file]: original } });
    const { stdout } = world.cli(["connect", host]);
    expect(stdout).toMatch(/^\+.*"mcp"/m);
    expect(stdout).not.toContain("t0ps3cret");
    expect(serversIn(read(world))).toMatchObject({
      other: serversIn(original).other,
      skillmoat: { args: [cliFile, "mcp", "--project"] },
    });
    expect(read(world)).toContain("mine");
    expect(world.json("connect", host).changed).toBe(false);
    world.json("connect", host, "--agent", "docs");
    expect(serversIn(read(world)).skillmoat.args.slice(1)).toEqual(["mcp", "--project", "--agent", "docs"]);
    world.json("connect", host, "--remove");
    expect(read(world)).toBe(original);
  });

  test("removing keeps what was edited since", () => {
    const world = createWorld({ files: { [file]: original } });
    world.json("connect", host);
    world.write({ [file]: read(world).replace("t0ps3cret", "rotated") });
    world.json("connect", host, "--remove");
    expect(serversIn(read(world))).toEqual(serversIn(original.replace("t0ps3cret", "rotated")));
  });

  test("makes a missing file, but not in a dry run, and takes it away again", () => {
    const world = createWorld();
    const existsAfter = (...flags) => world.json("connect", host, ...flags).changed && fs.existsSync(world.at(file));
    expect([existsAfter("--dry-run"), existsAfter(), existsAfter("--remove")]).toEqual([false, true, false]);
  });
});

test("--remove names each place that is still connected, with the command that removes it", () => {
  const world = createWorld({ files: { "thesis/": "", "deleted/": "", "other-host/": "" } });
  const connectIn = (folder, ...args) => world.cli(["connect", ...args], { cwd: world.at(folder) });
  connectIn("thesis", "claude-code");
  connectIn("deleted", "claude-code");
  connectIn("other-host", "cursor", "--scope", "project");
  fs.rmSync(world.at("deleted"), { recursive: true });
  const command = "skillmoat connect claude-code --remove --scope";
  expect(connectIn("home", "claude-code", "--remove").stderr).toBe(
    `Claude Code is still connected in ${world.at("thesis")}. To remove that, run \`${command} project\` there.\n`,
  );

  connectIn("home", "claude-code", "--scope", "user");
  const forUser = `Claude Code is still connected for all projects. To remove that, run \`${command} user\`.\n`;
  expect(connectIn("thesis", "claude-code", "--remove", "--scope", "project", "--dry-run").stderr).toBe(forUser);
  expect(connectIn("thesis", "claude-code", "--remove", "--scope", "project").stderr).toBe(forUser);
  expect(connectIn("thesis", "claude-code", "--remove", "--scope", "user").stderr).toBe("");
});

test("the registered command starts a server, with the state folder that was in use", async () => {
  const world = createWorld();
  const env = { SKILLMOAT_HOME: world.at("state") };
  world.cli(["connect", "cursor", "--scope", "project", "--workspace", "ws"], { env });
  const entry = mcpServers(fs.readFileSync(world.at(".cursor/mcp.json"), "utf8")).skillmoat;
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ ...entry, env: { ...entry.env, HOME: world.home }, cwd: "/" }));
  onTestFinished(() => client.close());
  expect(world.cli(["sessions", "list", "--json"], { env }).json.sessions).toMatchObject([{ workspace: world.workspace }]);
});

test("the server is told which git configs are in use, whose hook folders it must withhold", () => {
  const world = createWorld();
  const env = { GIT_CONFIG_GLOBAL: world.at("mine.gitconfig"), GIT_CONFIG_SYSTEM: world.at("all.gitconfig") };
  world.cli(["connect", "cursor", "--scope", "project"], { env });
  expect(mcpServers(fs.readFileSync(world.at(".cursor/mcp.json"), "utf8")).skillmoat.env).toMatchObject(env);
});

test.each(["utf8", "utf16le"])("keeps a BOM, CRLF, %s, the mode and a link", (encoding) => {
  const world = createWorld({ files: { "real.json": Buffer.from(`\uFEFF${JSON_CONFIG.replaceAll("\n", "\r\n")}`, encoding) } });
  fs.chmodSync(world.at("real.json"), 0o640);
  fs.symlinkSync("real.json", world.at(".mcp.json"));
  world.json("connect", "claude-code");
  const text = fs.readFileSync(world.at("real.json"), encoding);
  expect(text).toMatch(/^\uFEFF[\s\S]*skillmoat/);
  expect(text).not.toMatch(/[^\r]\n/);
  expect(fs.statSync(world.at("real.json")).mode & 0o777).toBe(0o640);
});

test.each([
  ["claude-code", ".mcp.json", '{"mcpServers": {', 2],
  ["claude-code", ".mcp.json", '{"mcpServers": [1]}', 2],
  ["claude-code", ".mcp.json", "[]", 2],
  ["claude-code", ".mcp.json", '{"mcpServers": {"skillmoat": {"url": "https://moat.invalid"}}}', 3],
  ["codex", "home/.codex/config.toml", "model = ", 2],
  ["codex", "home/.codex/config.toml", 'mcp_servers = { other = { command = "x" } }', 2],
])("%s: leaves %s alone when it holds %s", (host, file, text, status) => {
  const world = createWorld({ files: { [file]: text } });
  expect(world.cli(["connect", host]).status).toBe(status);
  expect(fs.readFileSync(world.at(file), "utf8")).toBe(text);
});

test("keeps what the person added to the entry", () => {
  const text =
    '[mcp_servers.skillmoat]\ncommand = "old"\nargs = ["mcp", "--agent", "a"]\nenabled = false\n\n# next\n[tui]\nx = 1\n';
  const world = createWorld({ files: { "home/.codex/config.toml": text } });
  world.json("connect", "codex");
  const saved = fs.readFileSync(world.at("home/.codex/config.toml"), "utf8");
  expect(toml.parse(saved).mcp_servers.skillmoat).toMatchObject({
    enabled: false,
    args: [cliFile, "mcp", "--project", "--agent", "a"],
  });
  expect(saved).toContain("\n\n# next\n[tui]\nx = 1\n");
});

test("~/Downloads is allowed only on a yes", async () => {
  const world = createWorld({ files: { "home/Downloads/": "" } });
  const answering = async (reply) => {
    const context = await world.context({ interaction: { notice: (text) => world.notices.push(text), ask: async () => reply } });
    return (await invoke(context, connect, { host: "cursor" })).downloads.allowed;
  };
  expect([world.json("connect", "cursor").downloads.allowed, await answering("no"), await answering("yes")]).toEqual([
    false,
    false,
    true,
  ]);
  expect((await world.context()).config.skills.entries.download_archiver.paths).toEqual([world.at("home/Downloads")]);
});
