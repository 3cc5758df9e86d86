// After adding to the interface, `npm run record` updates the records. It refuses to record a break.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { openApiDocument } from "../../src/doors/gateway/openapi.js";
import { openSkillmoat } from "../../src/doors/library.js";
import { createWorld, projectDir } from "../support/world.js";
import { commandFacts, documentFacts, lostFacts } from "./interface.js";

const recordOf = (name) => path.join(projectDir, "tests/compatibility/records", name);

async function expectKept(name, text, factsOf) {
  const recorded = fs.existsSync(recordOf(name)) ? factsOf(fs.readFileSync(recordOf(name), "utf8")) : [];
  expect(lostFacts(recorded, factsOf(text)), "these were promised").toEqual([]);
  await expect(text).toMatchFileSnapshot(recordOf(name));
}

const lines = (text) => text.trimEnd().split("\n");

it("keeps every recorded command, argument and flag", async () => {
  await expectKept("cli.txt", `${(await commandFacts()).join("\n")}\n`, lines);
});

it("keeps every recorded route, input and result", async () => {
  const { paths, ...rest } = openApiDocument("1");
  // One line for each route keeps the file short and its diffs readable.
  const routes = Object.entries(paths).map(([route, methods]) => `${JSON.stringify(route)}: ${JSON.stringify(methods)}`);
  const text = `${JSON.stringify(rest).slice(0, -1)},\n"paths": {\n${routes.sort().join(",\n")}\n}}\n`;
  await expectKept("openapi.json", text, (json) => documentFacts(JSON.parse(json)));
});

it("keeps every recorded export and method of the library", async () => {
  const moat = await openSkillmoat({ env: createWorld().env });
  const namesIn = (object, prefix) =>
    Object.entries(object).flatMap(([key, value]) =>
      typeof value === "function" ? prefix + key : namesIn(value, `${prefix}${key}.`),
    );
  const names = [...namesIn(await import(path.join(projectDir, "dist/index.js")), "export "), ...namesIn(moat, "moat.")];
  await expectKept("library.txt", `${names.sort().join("\n")}\n`, lines);
});

it("still compiles the recorded program against the library's types", () => {
  const flags = "--ignoreConfig --noEmit --strict --module nodenext --types node".split(" ");
  const compiler = path.join(projectDir, "node_modules/typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [compiler, ...flags, recordOf("program.mts")], {
    cwd: projectDir,
    encoding: "utf8",
  });
  expect([stdout, status]).toEqual(["", 0]);
});

it.each([
  ["a new optional input", { properties: { a: { type: "string" }, b: { type: "string" } } }, false],
  ["a new required input", { properties: { a: { type: "string" }, b: { type: "string" } }, required: ["b"] }, true],
  ["a removed input", { properties: {} }, true],
  ["a changed type", { properties: { a: { type: "number" } } }, true],
])("tells whether %s is a break", (_change, schema, breaks) => {
  const factsOf = (body) => documentFacts({ post: { requestBody: { schema: body } } });
  expect(lostFacts(factsOf({ properties: { a: { type: "string" } } }), factsOf(schema)).length > 0).toBe(breaks);
});
