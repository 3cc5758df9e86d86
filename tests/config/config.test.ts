import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import JSON5 from "json5";
import { describe, expect, it } from "vitest";
import { removeJsonValue, setJsonValue } from "../../src/core/base/json-edit.js";
import { isInside, resolveUserPath } from "../../src/core/base/paths.js";
import { valueAt } from "../../src/core/config/key-path.js";
import { ruleAgainst } from "../../src/guard/sandbox/profile/path-rules.js";
import { createWorld } from "../support/world.js";

const THEIRS = "home/.openclaw/openclaw.json";
const OURS = "home/.skillmoat/config.json5";

describe("reading", () => {
  it("reads OpenClaw's file as it is, and merges ours over it", async () => {
    const world = createWorld({
      files: {
        [THEIRS]:
          "// mine\n{ $include: ['a.json5', 'b.json5'], channels: { x: '${UNSET}' }, skills: { allowBundled: ['a', 'b'] }, }",
        "home/.openclaw/a.json5": "{ skills: { load: { watch: true, extraDirs: ['${DIR}/x', '~/y', '$${DIR}'] } } }",
        "home/.openclaw/b.json5": "{ skills: { load: { watch: false } } }",
        "home/.openclaw/.env": "DIR=/data # a remark\r\n",
        [OURS]: Buffer.from("\uFEFF{ skills: { allowBundled: ['c'] } }", "utf16le"),
      },
    });
    const { config, settings } = await world.context();
    const extraDirs = ["/data/x", world.at("home/y"), world.at("home/.openclaw/${DIR}")];
    expect(config).toEqual({ skills: { allowBundled: ["c"], load: { watch: false, extraDirs } } });
    expect(settings.warnings).toEqual([]);
  });

  it.each([
    [OURS, "{ skills: { laod: {} } }", /config\.json5: skills\.laod/],
    [OURS, "{ skils: {} }", /skils/],
    [OURS, "{ skills: { entries: [] } }", /skills\.entries must be an object/],
    [THEIRS, "{ agents: { defaults: { skills: 'a' } } }", /openclaw\.json: agents\.defaults\.skills must be a list/],
    [THEIRS, "{\n  skills： {} }", /line 2.*half-width/],
    [THEIRS, "{ $include: 'openclaw.json' }", /cycle/],
    [THEIRS, "{ $include: '../outside.json' }", /leaves the config folder/],
    [THEIRS, `{ a: ${"[".repeat(10_000)}${"]".repeat(10_000)} }`, /nested/],
  ])("names the fault in case %#", (file, text, named) => {
    const { status, json } = createWorld({ files: { [file]: text } }).cli(["skills", "list", "--json"]);
    expect([status, json.error.message]).toEqual([2, expect.stringMatching(named)]);
  });

  it("only warns of a near miss in OpenClaw's file, and never takes our safety switch from it", async () => {
    const world = createWorld({ files: { [THEIRS]: "{ models: {}, skills: { entires: {}, typed: { sandbox: false } } }" } });
    const { config, settings } = await world.context();
    expect([config.skills, settings.warnings.map(({ key }) => key)]).toEqual([{}, ["skills.entires"]]);
  });

  it("reads a project's .env only once the project is trusted", async () => {
    const world = createWorld({ files: { ".env": "ZQ=1\nOPENCLAW_BUNDLED_SKILLS_DIR=/x" } });
    expect((await world.context()).env.ZQ).toBeUndefined();
    world.cli(["trust"]);
    const { env } = await world.context();
    expect([env.ZQ, env.OPENCLAW_BUNDLED_SKILLS_DIR]).toEqual(["1", undefined]);
  });

  it("hides secrets", () => {
    const entries = { a: { apiKey: "hush-1", env: { X: "hush-2" }, config: { url: "https://u:hush-3@h.invalid" } } };
    const world = createWorld({ config: { skills: { entries } } });
    expect(world.cli(["config", "get"]).stdout + world.cli(["config", "get", "skills.entries.a.env.X"]).stdout).not.toContain(
      "hush",
    );
  });
});

describe("editing", () => {
  it("keeps comments and line endings", () => {
    const world = createWorld({
      files: { [OURS]: "// top\r\n{\r\n  skills: {\r\n    load: { watch: true }, // why\r\n  },\r\n}\r\n" },
    });
    world.cli(["config", "set", "skills.load.watch", "false"]);
    world.cli(["config", "set", "skills.allowBundled", "['中文']"]);
    const text = fs.readFileSync(world.at(OURS), "utf8");
    expect(text).toContain("// top\r\n{\r\n  skills: {\r\n    load: { watch: false }, // why\r\n");
    expect(JSON5.parse(text).skills.allowBundled).toEqual(["中文"]);
  });

  it("refuses an edit that would break the config, and can mend a broken one", () => {
    const world = createWorld({ files: { [OURS]: "{ skills: { laod: 1 } }" } });
    expect(world.cli(["config", "unset", "skills.laod"]).status).toBe(0);
    const mended = fs.readFileSync(world.at(OURS), "utf8");
    expect(world.cli(["config", "set", "skills.load.watch", "maybe"]).status).toBe(2);
    expect([fs.readFileSync(world.at(OURS), "utf8"), world.json("config", "validate").ok]).toEqual([mended, true]);
  });

  it("loses none of twenty edits made at once", async () => {
    const world = createWorld();
    const edits = Array.from(
      { length: 20 },
      (_, index) => world.start(["config", "set", `skills.entries.s${index}.enabled`, "false"]).done,
    );
    expect((await Promise.all(edits)).map(({ stderr }) => stderr).join("")).toBe("");
    expect(Object.keys(world.json("config", "get", "skills.entries").value)).toHaveLength(20);
  });

  it("sets and removes any key in any layout, keeping JSON strict and comments whole", () => {
    const key = fc.constantFrom("a", "b", "c d", "键");
    const { tree } = fc.letrec((tie) => ({
      tree: fc.dictionary(key, fc.oneof({ maxDepth: 3 }, fc.integer(), tie("tree")), { noNullPrototype: true }),
    }));
    fc.assert(
      fc.property(tree, fc.array(key, { minLength: 1, maxLength: 3 }), fc.constantFrom(0, 2, "\t"), (document, steps, indent) => {
        const commented = JSON5.stringify(document, null, 2).replaceAll("\n", " // note\n");
        for (const [text, { parse }] of [
          [JSON.stringify(document, null, indent), JSON],
          [commented, JSON5],
        ]) {
          const set = setJsonValue(text, steps, ["new"]);
          expect(valueAt(parse(set), steps)).toEqual(["new"]);
          const removed = removeJsonValue(set, steps);
          expect(valueAt(parse(removed), steps)).toBeUndefined();
          expect({ ...parse(removed), [steps[0]]: 0 }).toEqual({ ...document, [steps[0]]: 0 });
          if (valueAt(document, steps) === undefined) expect(removed.split("// note").length).toBe(text.split("// note").length);
        }
      }),
      { seed: 4, numRuns: 300 },
    );
  });
});

it("handles Windows paths", () => {
  expect(isInside("C:\\Users\\a", "c:\\users\\A\\x", path.win32)).toBe(true);
  expect(isInside("C:\\Users\\a", "C:\\Users\\ab", path.win32)).toBe(false);
  expect(resolveUserPath("~\\Downloads", "C:\\Users\\a", "D:\\", path.win32)).toBe("C:\\Users\\a\\Downloads");
});

it("protects a path in any letter case on macOS, whose disks ignore case", () => {
  const rules = [{ path: "/Users/a/.ssh", effect: "hidden" }];
  expect(["darwin", "linux"].map((platform) => ruleAgainst(rules, "/Users/a/.SSH/key", "read", platform))).toEqual([
    rules[0],
    undefined,
  ]);
});

it("takes a blank path in OpenClaw's file as unset", async () => {
  const theirs = "{ skills: { load: { extraDirs: ['', ' ', '/x'] } }, agents: { defaults: { workspace: '' } } }";
  const world = createWorld({ files: { [THEIRS]: theirs } });
  const { config, workspaceDir } = await world.context();
  expect([config.skills.load.extraDirs, workspaceDir]).toEqual([["/x"], world.workspace]);
});

it.each([
  [{}, "home/.openclaw/workspace-b", "ws"],
  [{ workspace: "~/w" }, "home/w/b", "home/w"],
])("says how to use the workspace that OpenClaw made for one of several agents (%j)", (defaults, made, shared) => {
  const theirs = JSON.stringify({ agents: { defaults, list: [{ id: "a" }, { id: "b" }] } });
  const world = createWorld({ files: { [THEIRS]: theirs, [`${made}/skills/x/SKILL.md`]: "" } });
  const list = () => world.cli(["skills", "list", "--agent", "b", "--json"]);
  expect(list().json.workspaceDir).toBe(world.at(shared));
  world.cli(/`skillmoat (.*)`/.exec(list().stderr)[1].split(" "));
  expect([list().json.workspaceDir, list().stderr]).toEqual([world.at(made), ""]);
});
