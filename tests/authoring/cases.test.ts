import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { expect, it } from "vitest";
import { ConfigSchema } from "../../src/core/config/schema.js";
import { FIELD_TYPES } from "../../src/skills/format/fields.js";
import { MANIFEST_KEYS } from "../../src/skills/format/manifest.js";
import { has } from "../support/parts.js";
import { typedSkill } from "../support/typed-skills.js";
import { cliFile, createWorld, projectDir, skillMd } from "../support/world.js";

it.skipIf(!has("bubblewrap", "python")).each([[[]], [["--typed"]], [["--typed", "--lang", "python"]]])(
  "makes a skill with %j whose tests and lint pass at once",
  (flags) => {
    const world = createWorld();
    expect(world.json("skills", "new", "整理_docs", ...flags)).toEqual({
      name: "整理_docs",
      path: world.at("ws/skills/整理_docs"),
    });
    const { status, json } = world.cli(["skills", "test", "整理_docs", "--json"]);
    expect([status, json.cases.filter(({ ok }) => !ok), json.passed]).toEqual([0, [], flags.length > 0 ? 5 : 2]);
    expect(world.json("skills", "lint", "整理_docs").findings).toEqual([]);
    expect([world.json("skills", "new", "整理_docs").error.code, world.json("runs", "list").runs]).toEqual(["skill_exists", []]);
  },
);

it("passes the archiver's own cases, whatever rules the user has set", () => {
  const world = createWorld({ config: { skills: { entries: { download_archiver: { config: { max_files: 1 } } } } } });
  const { cases } = world.json("skills", "test", "download_archiver");
  expect([cases.length > 9, cases.filter(({ ok }) => !ok)]).toEqual([true, []]);
});

const WRITE = 'fs.appendFileSync(path.join(input.target_dir, "log"), "x");';

it.skipIf(!has("bubblewrap")).each([
  ["a wrong output", "print({ n: 1 });", { expect: { output: { n: 2 } } }, "output.n: expected 2, got 1"],
  ["a wrong tree", "print({ n: 1 });", { files: ["a"], expect: { tree: ["b"] } }, "b is missing"],
  ["a log line on stdout", 'console.log("hi"); print({ n: 1 });', {}, "exactly one JSON object"],
  ["a failure of another shape", 'print({ status: "error" });', { expect: { output: { status: "error" } } }, "same shape"],
  ["a preview that writes", `try { ${WRITE} } catch { } print({ n: 1 });`, {}, "preview must change nothing, but it changed log"],
  ["a second run that writes", `if (!input.preview_only) ${WRITE} print({ n: 1 });`, { idempotent: true }, "second run"],
  [
    "a case aimed at the user's files",
    `${WRITE} print({ n: 1 });`,
    { inputs: { target_dir: "~" }, apply: true },
    "outside the test's folder",
  ],
])("fails %s", (_what, code, testCase, failure) => {
  const cases = JSON.stringify({ cases: [{ name: "c", inputs: { target_dir: "." }, ...testCase }] });
  const world = createWorld({ files: { ...typedSkill("t", code, "outputs: [n]"), "ws/skills/t/tests/cases.yml": cases } });
  fs.renameSync(world.at("ws/skills/t"), world.at("draft"));
  const { status, json } = world.cli(["skills", "test", "./draft", "--json"]);
  expect([status, json.failed, json.cases[0].failures[0]]).toEqual([1, 1, expect.stringContaining(failure)]);
  expect(fs.existsSync(world.at("home/log"))).toBe(false);
});

it("reports a request's rank, and the skill that beats it", () => {
  const requests = "requests:\n  finds: [tidy my downloads folder, plot the harvest]\n  misses: [harvest numbers]\n";
  const files = {
    "ws/skills/a/SKILL.md": skillMd("harvest", "", "Plots yields from a folder."),
    "ws/skills/a/tests/cases.yml": requests,
  };
  expect(createWorld({ files }).json("skills", "test", "harvest").cases).toMatchObject([
    { ok: false, beatenBy: expect.arrayContaining(["download_archiver"]) },
    { ok: true, rank: 1 },
    { ok: false, rank: 1 },
  ]);
});

it.skipIf(!has("bubblewrap", "python"))("runs the commands of the guide to writing skills", () => {
  const guide = fs.readFileSync(path.join(projectDir, "docs/writing-skills.md"), "utf8");
  const script = [...guide.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join("\n");
  const world = createWorld({ files: { "bin/skillmoat": `#!/bin/sh\nexec "${process.execPath}" "${cliFile}" "$@"\n` } });
  const { status, stdout, stderr } = spawnSync("sh", ["-euc", script], { cwd: world.root, env: world.env, encoding: "utf8" });
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/0 failed.*0 errors, 0 warnings.*"moved":1.*1 file restored/s);
});

it("publishes schemas that match the code", async () => {
  const closeObjects = ({ jsonSchema }) => (jsonSchema.properties ? { ...jsonSchema, additionalProperties: false } : undefined);
  const generated = toJsonSchema(ConfigSchema, { typeMode: "input", errorMode: "ignore", overrideSchema: closeObjects });
  // Skills may gate on any top-level key.
  const config = { title: "skillmoat config", ...generated, additionalProperties: true };
  await expect(`${JSON.stringify(config, null, 2)}\n`).toMatchFileSnapshot(path.join(projectDir, "schemas/config.schema.json"));
  const manifest = JSON.parse(fs.readFileSync(path.join(projectDir, "schemas/manifest.schema.json"), "utf8"));
  expect([Object.keys(manifest.properties).sort(), manifest.definitions.type.enum]).toEqual([
    MANIFEST_KEYS.toSorted(),
    FIELD_TYPES,
  ]);
});

it.skipIf(!has("bubblewrap"))("reads cases with a no-break space, a quoted number and empty keys", () => {
  const cases = 'cases:\n  - name:\u00A0first\n    files:\n    inputs: { target_dir: . }\nrequests:\n  top: "3"\n  finds:\n';
  const world = createWorld();
  world.cli(["skills", "new", "t", "--typed"]);
  world.write({ "ws/skills/t/tests/cases.yml": cases });
  expect(world.json("skills", "test", "t").cases).toMatchObject([{ name: "first", ok: true }]);
});

it.skipIf(!has("bubblewrap", "python"))("gives Python UTF-8 whatever the locale, also outside the sandbox", () => {
  const world = createWorld({ env: { LC_ALL: "C", LANG: "C", PYTHONUTF8: "0", PYTHONCOERCECLOCALE: "0" } });
  world.cli(["skills", "new", "t", "--typed", "--lang", "python"]);
  expect(world.json("skills", "test", "t", "--no-sandbox")).toMatchObject({ passed: 5, failed: 0 });
});
