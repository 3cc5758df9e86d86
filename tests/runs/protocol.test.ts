import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { has } from "../support/parts.js";
import { readTree } from "../support/temp.js";
import { typedSkill } from "../support/typed-skills.js";
import { createWorld } from "../support/world.js";

describe("inputs", () => {
  const INPUTS = `inputs:
  name: { type: string, required: true, description: Who to greet }
  count: { type: integer, default: 2, min: 1, max: 5 }
  loud: { type: boolean, default: false }
  tags: { type: array }
  mode: { type: string, enum: [a, b] }
  out_dir: { type: string }`;
  const echoWorld = () => createWorld({ files: typedSkill("echo", "print({ got: input });", INPUTS) });

  it.skipIf(!has("bubblewrap"))("coerces flags, and lays them over --input, config and defaults", () => {
    const world = echoWorld();
    world.setConfig({ skills: { entries: { echo: { config: { mode: "b", count: "3", unrelated: 1 } } } } });
    const { json } = world.cli(["run", "echo", "--input", "-", "--name", "007", "--loud", "--tags", "x,y", "--out-dir", "ws"], {
      input: '{"name": "lost"}',
    });
    expect(json.got).toEqual({ name: "007", count: 3, loud: true, tags: ["x", "y"], mode: "b", out_dir: world.workspace });
  });

  it.each([
    [[], "needs the input name"],
    [["--name", "x", "--count", "many"], "count must be a whole number"],
    [["--name", "x", "--count", "9"], "at most 5"],
    [["--name", "x", "--mode", "c"], "one of: a, b"],
    [["--nmae", "x"], "--nmae"],
    [["--input", '{"name": "x", "cuont": 1}'], "cuont"],
    [["--input", "{"], "not valid JSON"],
  ])("never starts the skill on %j", (flags, cause) => {
    const world = echoWorld();
    const { status, json } = world.cli(["run", "echo", ...flags]);
    expect([status, json.error.message, world.json("runs", "list").runs]).toEqual([2, expect.stringContaining(cause), []]);
  });

  it("builds help from the manifest", () => {
    expect(echoWorld().cli(["run", "echo", "--help"]).stdout).toMatch(
      /About echo.*--name NAME +Who to greet \(string, required\)/s,
    );
  });
});

it.skipIf(!has("bubblewrap", "python")).each([
  ["src/only.py", 'import json, sys\nprint(json.dumps({"ok": json.load(sys.stdin) == {}}))'],
  ["main.sh", `cat >/dev/null; echo '{"ok": true}'`],
  ["src/main.js", "console.log(JSON.stringify({ ok: true }));"],
])("finds and runs %s", (file, code) => {
  const world = createWorld({
    files: { "ws/skills/t/manifest.yaml": "name: t\ndescription: d", [`ws/skills/t/${file}`]: code },
    env: { PATH: "/usr/bin:/bin" },
  });
  expect(world.json("run", "t").ok).toBe(true);
});

it.skipIf(!has("bubblewrap")).each([
  ["logs on stdout", 'console.log("Starting up"); print({});', "", "invalid_output", "Starting up"],
  ["prints nothing", "", "", "no_output", "nothing"],
  ["crashes", 'throw new TypeError("no such thing");', "", "crashed", "TypeError: no such thing"],
  ["hangs", "setInterval(() => 0, 99);", "timeout: 1", "timeout", "timed out after 1 s"],
  ["floods", 'const go = () => process.stdout.write("x".repeat(1e6), go); go();', "", "output_too_large", "64 MiB"],
  ["leaves out an output", "print({ a: 1 });", "outputs: [a, b]", "invalid_output", '"b"'],
  ["mistypes an output", 'print({ a: "1" });', "outputs: { a: integer }", "invalid_output", "whole number"],
  ["gives no plan", "print({});", "effects: plan", "invalid_plan", "items"],
])("names the cause when a skill %s", (_what, code, manifest, reason, cause) => {
  const { status, json } = createWorld({ files: typedSkill("t", code, manifest) }).cli(["run", "t"]);
  expect([status, json]).toMatchObject([
    1,
    { status: "error", errors: [{ reason, message: expect.stringContaining(cause) }], run: { status: "failed" } },
  ]);
});

it.skipIf(!has("bubblewrap", "ps")).each([[[]], [["--no-sandbox"]]])(
  "leaves no process behind after a time-out (%j)",
  (flags) => {
    const seconds = `${100_000 + process.pid}.${flags.length}`;
    const code = `require("node:child_process").spawn("sleep", ["${seconds}"], { stdio: "inherit" }).on("spawn", () => console.error("spawned"));`;
    const world = createWorld({ files: typedSkill("t", code, "timeout: 3") });
    const { errors, run } = world.json("run", "t", ...flags);
    expect([errors[0].reason, world.json("runs", "show", run.id).stderr]).toEqual(["timeout", "spawned\n"]);
    expect(execFileSync("ps", ["-eo", "args"], { encoding: "utf8" })).not.toContain(`sleep ${seconds}`);
  },
);

it.skipIf(!has("bubblewrap"))("keeps time, inputs, result and log, up to the retention limit", () => {
  const world = createWorld({
    files: typedSkill("t", 'console.error("a log line"); print({ answer: 42 });'),
    config: { runs: { keepCount: 2 } },
  });
  const ids = [1, 2, 3].map(() => world.json("run", "t", "--target_dir", "ws").run.id);
  expect(world.json("runs", "list").runs.map(({ id }) => id)).toEqual([ids[2], ids[1]]);
  expect(world.json("runs", "show", ids[2])).toMatchObject({
    startedAt: expect.stringMatching(/^\d{4}-/),
    inputs: { target_dir: world.workspace },
    result: { answer: 42 },
    stderr: "a log line\n",
  });
});

describe.skipIf(!has("bubblewrap"))("a skill that makes its own changes", () => {
  const MOVER = `const [source, target] = ["a", "sub/a"].map((name) => path.join(input.target_dir, name));
if (!input.preview_only) { fs.mkdirSync(path.dirname(target)); fs.renameSync(source, target); }
print({ status: "success", items: [{ source, target, action: input.preview_only ? "planned" : "moved" }, ...EXTRA] });`;
  const moverWorld = (extra = "[]", manifest = "") =>
    createWorld({ files: { ...typedSkill("t", MOVER.replace("EXTRA", extra), manifest), "d/a": "a", outside: "o" } });

  it.each([
    ["in a draft, with an exact undo", [], "exact"],
    ["unconfined, with a best-effort undo", ["--no-sandbox"], "best_effort"],
  ])("is applied from its preview %s", (_how, flags, undo) => {
    const world = moverWorld();
    const { id } = world.json("run", "t", "--target_dir", "d").run;
    expect(world.json("apply", id, ...flags).run).toMatchObject({ status: "applied", undo });
    expect(readTree(world.at("d"))).toEqual({ "sub/": "", "sub/a": "a" });
    expect(world.json("undo")).toMatchObject({ restored: 1, bestEffort: undo !== "exact" });
    expect(readTree(world.at("d"))).toEqual({ a: "a" });
  });

  const movesInTurn = (pairs, ...flags) => {
    const code = `const items = ${JSON.stringify(pairs)}.map((pair) => pair.map((name) => path.join(input.target_dir, name)));
print({ items: items.map(([source, target]) => (fs.renameSync(source, target), { source, target, action: "moved" })) });`;
    const world = createWorld({ files: { ...typedSkill("t", code), "d/a": "1", "d/b": "22", "d/sub/": "" } });
    expect(world.cli(["run", "t", "--target_dir", "d", "--apply", ...flags]).status).toBe(0);
    return world;
  };

  it.each([[[]], [["--no-sandbox"]]])("has a swap through a passing name undone, with %j", (flags) => {
    const world = movesInTurn(
      [
        ["a", "tmp"],
        ["b", "a"],
        ["tmp", "b"],
      ],
      ...flags,
    );
    expect(world.json("undo").status).toBe("success");
    expect(readTree(world.at("d"))).toEqual({ a: "1", b: "22", "sub/": "" });
  });

  it("has a folder that it moved unconfined named by undo as left", () => {
    const world = movesInTurn(
      [
        ["a", "c"],
        ["sub", "moved"],
      ],
      "--no-sandbox",
    );
    expect(world.json("undo")).toMatchObject({ restored: 1, errors: [{ file: world.at("d/moved"), reason: "not_a_file" }] });
    expect(readTree(world.at("d"))).toEqual({ a: "1", b: "22", "moved/": "" });
  });

  it("may rename a folder in a draft, which an overlay alone would refuse", () => {
    const world = movesInTurn([["sub", "moved"]]);
    expect(readTree(world.at("d"))).toEqual({ a: "1", b: "22", "moved/": "" });
    expect([world.json("undo").status, readTree(world.at("d"))]).toEqual(["success", { a: "1", b: "22", "sub/": "" }]);
  });

  it("is not applied once its code has changed", () => {
    const world = moverWorld();
    const { id } = world.json("run", "t", "--target_dir", "d").run;
    fs.appendFileSync(world.at("ws/skills/t/main.cjs"), "\n");
    expect([world.cli(["apply", id]).status, readTree(world.at("d"))]).toEqual([3, { a: "a" }]);
  });

  it("can't make undo move a file from outside its inputs", () => {
    const world = moverWorld(
      '[{ source: input.target_dir + "/loot", target: input.target_dir + "/../outside", action: "moved" }]',
    );
    expect(world.json("run", "t", "--target_dir", "d", "--apply").errors).toMatchObject([{ reason: "outside_inputs" }]);
    world.cli(["undo"]);
    expect([readTree(world.at("d")), fs.existsSync(world.at("outside"))]).toEqual([{ a: "a" }, true]);
  });

  it("needs --allow-destructive when it is marked so", () => {
    const world = moverWorld("[]", "destructive: true");
    const apply = (...flags) => world.cli(["run", "t", "--target_dir", "d", "--apply", ...flags]).status;
    expect([apply(), readTree(world.at("d"))]).toEqual([3, { a: "a" }]);
    expect(apply("--allow-destructive")).toBe(0);
  });
});

it.skipIf(!has("bubblewrap"))("spells inputs in help as the manifest does, and reaches those named like its own options", () => {
  const world = createWorld({
    files: {
      "ws/skills/t/manifest.yml": "name: t\ndescription: d\ninputs: { max_size: integer, input: string, session: string }\n",
      "ws/skills/t/main.cjs": 'console.log(require("fs").readFileSync(0, "utf8"));',
    },
  });
  expect(world.cli(["run", "t", "--help"]).stdout).toMatch(/--max_size.*only\s+way\s+to\s+give\s+session/s);
  expect(world.json("run", "t", "--input", "some text")).toMatchObject({ input: "some text" });
  expect(world.json("run", "t", "--input", '{"session": "s"}')).toMatchObject({ session: "s" });
});
