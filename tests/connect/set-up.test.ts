// All that `connect` writes beside the server's entry, and how it is checked and taken out.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { stableNodePath } from "../../src/agents/hosts/launcher.js";
import { cliFile, createWorld, skillMd } from "../support/world.js";

const THEIR_HOOKS =
  '{\n  "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "mine" }] }] }\n}\n';
const read = (world, file) => fs.readFileSync(world.at(file), "utf8");
const failing = (world, host) => world.json("connect", host, "--check").checks.flatMap(({ name, ok }) => (ok ? [] : name));
const staleFindings = (world) => world.json("doctor").findings.filter(({ code }) => code === "host_stale");

/** `doctor` probes container engines and clusters, so each points at nothing. */
function worldWith(files) {
  const world = createWorld({ files });
  const nothing = world.at("nothing");
  Object.assign(world.env, { DOCKER_HOST: `unix://${nothing}`, CONTAINER_HOST: `unix://${nothing}`, KUBECONFIG: nothing });
  return world;
}

function filesOutsideState(world) {
  const names = fs.readdirSync(world.root, { recursive: true }).filter((name) => !name.includes(".skillmoat"));
  const files = names.filter((name) => fs.statSync(world.at(name)).isFile());
  return Object.fromEntries(files.map((name) => [name, read(world, name)]));
}

/** Writes what Codex does when the person trusts the hooks. */
function trustInCodex(world, guardIndex) {
  const tableOf = (key) => `\n[hooks.state."${world.at("home/.codex/hooks.json")}:${key}:0"]\ntrusted_hash = "sha256:0"\n`;
  fs.appendFileSync(world.at("home/.codex/config.toml"), tableOf(`pre_tool_use:${guardIndex}`) + tableOf("session_start:0"));
}

describe.each([
  ["claude-code", ".claude/settings.local.json", THEIR_HOOKS, "home/.claude/skills"],
  ["codex", "home/.codex/hooks.json", THEIR_HOOKS, "home/.codex/skills"],
  ["gemini", "home/.gemini/settings.json", '{\n  // mine\n  "skills": { "disabled": ["theirs"] }\n}\n', "home/.gemini/skills"],
  ["openclaw", "home/.openclaw/openclaw.json", "{ plugins: { allow: ['mine'] } }\n", "home/.openclaw/skills"],
  ["opencode", "home/.config/opencode/opencode.jsonc", '{\n  // mine\n  "plugin": ["mine"]\n}\n', "home/.config/opencode/skills"],
])("%s", (host, hooksFile, original, skills) => {
  const prepared = () => worldWith({ [hooksFile]: original, [`${skills}/pdf-kit/SKILL.md`]: skillMd("pdf-kit") });
  const untilTrusted = host === "codex" ? ["trust"] : [];

  test("follows a skill's switch, and --remove gives every file back", () => {
    const world = prepared();
    const before = filesOutsideState(world);
    const isHidden = () =>
      Object.entries(filesOutsideState(world)).some(([name, text]) => !name.endsWith(".md") && text.includes("pdf-kit"));
    world.json("connect", host);
    const states = [isHidden()];
    for (const verb of ["disable", "enable", "disable"]) {
      world.json("skills", verb, "pdf-kit");
      states.push(isHidden());
    }
    expect(states).toEqual([false, true, false, true]);
    expect(failing(world, host)).toEqual(untilTrusted);
    world.json("connect", host, "--remove");
    expect(filesOutsideState(world)).toEqual(before);
    expect(failing(world, host)).toContain("server");
  });

  test("--check and doctor find a guard that was taken out, and change nothing", () => {
    const world = prepared();
    world.json("connect", host);
    world.write({ [hooksFile]: original });
    const before = filesOutsideState(world);
    expect(world.cli(["connect", host, "--check"]).status).toBe(1);
    expect(failing(world, host)).toContain("guard");
    expect(staleFindings(world)).toMatchObject([{ fix: expect.stringContaining(`skillmoat connect ${host}`) }]);
    expect(filesOutsideState(world)).toEqual(before);
    world.json("connect", host);
    expect(failing(world, host)).toEqual(untilTrusted);
  });
});

test("--remove keeps the person's later edits, and their own hooks", () => {
  const world = worldWith({ ".claude/settings.local.json": THEIR_HOOKS });
  world.json("connect", "claude-code");
  const settings = JSON.parse(read(world, ".claude/settings.local.json"));
  settings.permissions.allow.push("Bash(ls)");
  settings.hooks.SessionStart[0].hooks.push({ type: "command", command: "greet" });
  world.write({ ".claude/settings.local.json": JSON.stringify(settings) });
  world.json("connect", "claude-code", "--remove");
  expect(JSON.parse(read(world, ".claude/settings.local.json"))).toEqual({
    permissions: { allow: ["Bash(ls)"] },
    hooks: { ...JSON.parse(THEIR_HOOKS).hooks, SessionStart: [{ hooks: [{ type: "command", command: "greet" }] }] },
  });
});

test("a strict guard stays strict until it is loosened by name, and --no-guard takes it out", () => {
  const world = worldWith();
  const guardAfter = (...flags) => {
    const { guard } = world.json("connect", "gemini", ...flags);
    const command = JSON.parse(read(world, "home/.gemini/settings.json")).hooks.BeforeTool?.[0].hooks[0].command;
    return [guard, command?.includes("--strict")];
  };
  expect([["--strict"], [], ["--no-strict"], ["--no-guard"]].map((flags) => guardAfter(...flags))).toEqual([
    ["strict", true],
    ["strict", true],
    ["default", false],
    ["off", undefined],
  ]);
  expect(failing(world, "gemini")).toEqual([]);
  expect(world.cli(["connect", "gemini", "--strict", "--no-guard"]).status).toBe(2);
});

test("Codex's trust is the person's to give, and lapses with the hook that it was for", () => {
  const world = worldWith({ "home/.codex/hooks.json": THEIR_HOOKS });
  expect(world.json("connect", "codex").notes.join(" ")).toContain("trust skillmoat's hooks");
  trustInCodex(world, 1);
  world.json("connect", "codex");
  expect([failing(world, "codex"), staleFindings(world)]).toEqual([[], []]);
  world.json("connect", "codex", "--strict");
  expect(failing(world, "codex")).toEqual(["trust"]);
  trustInCodex(world, 1);
  world.json("connect", "codex", "--remove");
  expect(read(world, "home/.codex/config.toml").trim()).toBe("");
});

test("a moved Node, hooks that are switched off, and an earlier release's entry are stale", () => {
  const earlier = { mcpServers: { skillmoat: { command: process.execPath, args: [cliFile, "mcp"] } } };
  const world = worldWith({ ".mcp.json": JSON.stringify(earlier) });
  expect(staleFindings(world)).toHaveLength(1);
  world.json("connect", "claude-code");
  expect(staleFindings(world)).toEqual([]);
  world.write({ "home/.claude/settings.json": '{"disableAllHooks": true}' });
  expect(failing(world, "claude-code")).toEqual(["config"]);
  for (const file of [".mcp.json", ".claude/settings.local.json", "home/.skillmoat/hosts.json"])
    world.write({ [file]: read(world, file).replaceAll(process.execPath, world.at("gone/node")) });
  expect(failing(world, "claude-code")).toEqual(["program", "config"]);
});

test("one file that can't be edited leaves all of them as they were", () => {
  const world = worldWith({ ".claude/settings.local.json": '{"hooks": {"PreToolUse": "mine"}}' });
  const { error } = world.json("connect", "claude-code");
  expect(error.message).toContain(
    `${path.join(".claude", "settings.local.json")} was left as it is: hooks.PreToolUse is not a list`,
  );
  expect(fs.existsSync(world.at(".mcp.json"))).toBe(false);
});

test("a skill that the person switched off in the host stays off, and their install policy stays", () => {
  const original = { skills: { entries: { kit: { enabled: false } } }, security: { installPolicy: { enabled: false } } };
  const world = worldWith({
    "home/.openclaw/openclaw.json": JSON.stringify(original),
    "home/.openclaw/skills/kit/SKILL.md": skillMd("kit"),
  });
  expect(world.json("connect", "openclaw").notes.join(" ")).toContain("installPolicy stays");
  world.json("skills", "enable", "kit");
  expect(JSON.parse(read(world, "home/.openclaw/openclaw.json"))).toMatchObject(original);
});

test("Homebrew's Node is named by the path that outlives an upgrade", () => {
  expect(stableNodePath("/opt/homebrew/Cellar/node@22/22.1.0/bin/node")).toBe("/opt/homebrew/opt/node@22/bin/node");
});

test("--remove keeps a file that was there and empty", () => {
  const world = worldWith({ ".mcp.json": "" });
  world.json("connect", "claude-code");
  world.json("connect", "claude-code", "--remove");
  expect([JSON.parse(read(world, ".mcp.json")), fs.existsSync(world.at(".claude"))]).toEqual([{}, false]);
});

test.each([
  ["codex", "gemini"],
  ["gemini", "codex"],
])("a broken config of %s does not keep a skill on in %s", (broken, sound) => {
  const settings = { codex: "home/.codex/config.toml", gemini: "home/.gemini/settings.json" };
  const world = worldWith({ "home/.agents/skills/pdf-kit/SKILL.md": skillMd("pdf-kit") });
  for (const host of ["codex", "gemini"]) world.json("connect", host);
  world.write({ [settings[broken]]: "{[ broken" });
  expect(world.cli(["skills", "disable", "pdf-kit"]).stderr).toContain("may still offer skills that are off");
  expect(read(world, settings[sound])).toContain("pdf-kit");
});

test("names the hooks that it adds, and shows their commands only in a dry run", () => {
  const world = worldWith({});
  const connect = (...flags) => world.cli(["connect", "claude-code", "--scope", "user", ...flags]).stdout;
  expect(connect("--dry-run")).toMatch(/^\+hooks\.PreToolUse = .* hook claude-code/m);
  expect(connect()).toContain("+hooks.PreToolUse = …\n");
});
