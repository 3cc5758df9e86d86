import fs from "node:fs";
import { expect, test } from "vitest";
import { has } from "../support/parts.js";
import { createWorld, skillMd } from "../support/world.js";

const sourcesIn = ({ skills }) =>
  Object.fromEntries(skills.filter(({ bundled }) => !bundled).map((row) => [row.name, row.source]));

test("hosts' folders and enabled plugins load, below every other root", () => {
  const world = createWorld();
  const installed = (name) => [{ scope: "user", installPath: world.at("plugins", name) }];
  const plugins = { "kit@shop": installed("kit"), "off@shop": installed("off") };
  world.write({
    "home/.claude/skills/a/SKILL.md": skillMd("a"),
    "home/.claude/skills/both/SKILL.md": skillMd("both"),
    "home/.openclaw/skills/both/SKILL.md": skillMd("both"),
    "home/.claude/plugins/installed_plugins.json": JSON.stringify({ version: 2, plugins }),
    "home/.claude/settings.json": '\uFEFF{"enabledPlugins": {"kit@shop": true, "off@shop": false}}\r\n',
    "plugins/kit/skills/b/SKILL.md": skillMd("b"),
    "plugins/off/skills/switched-off/SKILL.md": skillMd("switched-off"),
    "home/.codex/skills/c/SKILL.md": skillMd("c"),
    "home/.codex/skills/.system/built-in/SKILL.md": skillMd("built-in"),
    "home/.codex/plugins/cache/shop/kit/1.9.0/skills/old/SKILL.md": skillMd("old"),
    "home/.codex/plugins/cache/shop/kit/1.10.0/skills/d/SKILL.md": skillMd("d"),
    "home/.gemini/skills/e/SKILL.md": skillMd("e"),
    "home/.gemini/extensions/kit/skills/f/SKILL.md": skillMd("f"),
    "home/.config/opencode/skills/g/SKILL.md": skillMd("g"),
  });
  const list = world.json("skills", "list");
  expect(list.problems).toEqual([]);
  expect(sourcesIn(list)).toEqual({
    a: "claude-code-personal",
    b: "claude-code-plugin",
    both: "openclaw-managed",
    c: "codex-personal",
    d: "codex-plugin",
    e: "gemini-personal",
    f: "gemini-plugin",
    g: "opencode-personal",
  });
});

test("a project's folders load only once it is trusted, and their links stay inside it", () => {
  const world = createWorld({
    files: {
      "project/.claude/skills/own/SKILL.md": skillMd("own"),
      "project/shared/linked/SKILL.md": skillMd("linked"),
      "outside/SKILL.md": skillMd("outside"),
    },
  });
  fs.symlinkSync("../../shared/linked", world.at("project/.claude/skills/linked"));
  fs.symlinkSync(world.at("outside"), world.at("project/.claude/skills/outside"));
  const list = () => world.cli(["skills", "list", "--json"], { cwd: world.at("project") });
  const untrusted = list();
  expect(sourcesIn(untrusted.json)).toEqual({});
  expect(untrusted.stderr).toContain("skillmoat trust");
  world.json("trust", world.at("project"));
  expect(sourcesIn(list().json)).toEqual({ own: "claude-code-project", linked: "claude-code-project" });
  expect(list().json.problems).toMatchObject([{ code: "link_escapes" }]);
});

test("damaged plugin records cost only the plugins", () => {
  const files = {
    "home/.claude/plugins/installed_plugins.json": '{"plugins": {',
    "home/.claude/skills/a/SKILL.md": skillMd("a"),
  };
  expect(sourcesIn(createWorld({ files }).json("skills", "list"))).toEqual({ a: "claude-code-personal" });
});

test.skipIf(!has("bubblewrap"))("a host's skill runs in the sandbox, which still hides the login beside it", () => {
  const world = createWorld({
    files: {
      "home/.codex/skills/kit/SKILL.md": skillMd("kit"),
      "home/.codex/skills/kit/run.sh": "echo ran",
      "home/.codex/auth.json": "the login",
    },
  });
  const command = `sh ${world.at("home/.codex/skills/kit/run.sh")}; cat ${world.at("home/.codex/auth.json")}`;
  const result = world.json("exec", "--session", "other", "--skill", "kit", "--command", command);
  expect(result).toMatchObject({ where: "sandbox", stdout: "ran\n" });
});
