import { describe, expect, it } from "vitest";
import { programCandidates } from "../../src/core/base/find-program.js";
import { createWorld, skillMd } from "../support/world.js";

const gated = (block) => ({ "ws/skills/a/SKILL.md": skillMd("a", `metadata: ${JSON.stringify({ openclaw: block })}`) });

describe("each gate holds back with its fix, and opens once it is met", () => {
  it.each([
    ["bins", { requires: { bins: ["zq"] } }, "Searched: PATH", { "bin/zq": "#!" }, {}],
    ["anyBins", { requires: { anyBins: ["zp", "zq"] } }, "Install it", { "bin/zq": "#!" }, {}],
    ["env", { requires: { env: ["ZQ"] } }, "skills.entries.a.env.ZQ", { "home/.openclaw/.env": "export ZQ='v'" }, {}],
    [
      "env",
      { requires: { env: ["ZQ"] }, primaryEnv: "ZQ", skillKey: "k" },
      "k.apiKey",
      {},
      { skills: { entries: { k: { apiKey: "v" } } } },
    ],
    [
      "config",
      { requires: { config: ["browser.headless"] } },
      "config set browser.headless true",
      {},
      { browser: { headless: true } },
    ],
    ["os", { os: ["plan9"], always: true }, "node", gated({ os: [process.platform.toUpperCase()] }), {}],
  ])("%s %j", (gate, block, fix, files, config) => {
    const world = createWorld({ files: gated(block) });
    expect(world.json("skills", "check").notReady).toMatchObject([
      { name: "a", obstacles: [{ gate, fix: expect.stringContaining(fix) }] },
    ]);
    expect(world.cli(["skills", "read", "a"]).status).toBe(3);
    expect(world.json("skills", "list", "--eligible").skills.map(({ name }) => name)).not.toContain("a");
    world.write(files);
    world.setConfig(config);
    expect(world.json("skills", "info", "a")).toMatchObject({ eligible: true, modelVisible: true, obstacles: [] });
  });
});

it("takes a reference to an unset variable for no value", () => {
  const world = createWorld({
    files: gated({ requires: { env: ["A", "B"] }, primaryEnv: "A" }),
    config: { skills: { entries: { a: { apiKey: "${UNSET}", env: { B: "${UNSET}" } } } } },
  });
  expect(world.json("skills", "info", "a").missing.env).toEqual(["A", "B"]);
});

it("disables and enables under the skill's key", () => {
  const world = createWorld({ files: gated({ skillKey: "a.b" }) });
  world.cli(["skills", "disable", "a"]);
  expect(world.json("config", "get", 'skills.entries["a.b"].enabled').value).toBe(false);
  expect(world.json("skills", "info", "a")).toMatchObject({ disabled: true, eligible: false });
  world.cli(["skills", "enable", "a"]);
  expect(world.json("skills", "info", "a").eligible).toBe(true);
});

it("applies allowBundled to bundled skills alone", () => {
  const world = createWorld({ files: gated({}), config: { skills: { allowBundled: ["hello-world"] } } });
  const blocked = world.json("skills", "list").skills.filter(({ blockedByAllowlist }) => blockedByAllowlist);
  expect(blocked.map(({ name }) => name)).toContain("download_archiver");
  expect(world.json("skills", "prompt").skills).toEqual(["a", "hello-world"]);
});

it("honours PATHEXT on Windows", () => {
  const env = { Path: "C:\\tools;relative", PATHEXT: ".EXE;.CMD" };
  expect(programCandidates("gh", env, "win32")).toEqual(["C:\\tools\\gh.exe", "C:\\tools\\gh.cmd"]);
  expect(programCandidates("gh.EXE", env, "win32")).toEqual(["C:\\tools\\gh.EXE"]);
});

describe("agent allowlists", () => {
  const agents = { inherits: {}, own: { skills: ["b"] }, locked: { skills: [] } };
  const files = { "ws/skills/a/SKILL.md": skillMd("a"), "ws/skills/b/SKILL.md": skillMd("b") };

  it.each([{ entries: agents }, { list: Object.entries(agents).map(([id, agent]) => ({ id, ...agent })) }])(
    "in the spelling %#",
    (roster) => {
      const world = createWorld({ files, config: { agents: { defaults: { skills: ["a"] }, ...roster } } });
      const visible = (agent) => world.json("skills", "prompt", "--agent", agent).skills;
      expect(["inherits", "unknown", "own", "locked"].map(visible)).toEqual([["a"], ["a"], ["b"], []]);
      expect(world.cli(["skills", "prompt", "--agent", "locked"]).stdout).toBe("");
      expect(world.json("skills", "check", "--agent", "locked").allowlist).toEqual([]);
      expect(world.cli(["skills", "read", "a", "--agent", "own"]).status).toBe(3);
    },
  );

  it("keeps OpenClaw's list in force when our file adds entries", () => {
    const inherited = JSON.stringify({ agents: { list: [{ id: "Locked", skills: [] }] } });
    const world = createWorld({
      files: { ...files, "home/.openclaw/openclaw.json": inherited },
      config: { agents: { entries: { other: {} } } },
    });
    expect(world.json("skills", "prompt", "--agent", "locked").skills).toEqual([]);
  });
});
