import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { tempDir, writeFiles } from "../support/temp.js";
import { projectDir } from "../support/world.js";

const PACKED = [
  "export const [a, b] = [x, y];",
  "[x, y] = [y, x];",
  "export const [c] = x ? [y] : [];",
  "export const d = x ? 1 : y ? 2 : 3;",
  "export const e = { ...(x && { x }) };",
  "export const f = { y, ...(x ? { x } : {}) };",
  "export const j = { ...x, ...y, ...x };",
  "y(1, ...[x, 2]);",
  'export const i = [y, ...(x ? ["-x"] : [])];',
];
const PLAIN = ['export const [g, h] = x.split(" ");', "export const k = [y, ...x];"];

it("has the linter refuse packed statements, and only those", () => {
  const project = writeFiles(tempDir(), { "src/sample.ts": [...PACKED, ...PLAIN].join("\n") });
  for (const name of ["biome.json", "scripts/lint"])
    fs.cpSync(path.join(projectDir, name), path.join(project, name), { recursive: true });
  const biome = path.join(projectDir, "node_modules/@biomejs/biome/bin/biome");
  const { stdout } = spawnSync(process.execPath, [biome, "lint", "--vcs-enabled=false", "--reporter=github", "src"], {
    cwd: project,
    encoding: "utf8",
  });
  const lines = [...stdout.matchAll(/^::error .*?,line=(\d+)/gm)].map((match) => Number(match[1]));
  expect(lines.sort()).toEqual(PACKED.map((_line, index) => index + 1));
});

it("catches an import circle, also through a type or a lazy import", () => {
  const source = writeFiles(tempDir(), {
    "core/base/a.ts": 'import type { B } from "./b.js";\n',
    "core/base/b.ts": 'await import("./c.js");\n',
    "core/base/c.ts": 'import {\n  a,\n} from "./a.js";\n',
    "core/base/d.ts": 'import { a } from "./a.js";\nimport { b } from "./b.js";\n',
  });
  const script = path.join(projectDir, "scripts/check-layers.mjs");
  const { status, stderr } = spawnSync(process.execPath, [script, source], { encoding: "utf8" });
  expect([status, stderr]).toEqual([1, "import circle: core/base/a.ts -> core/base/b.ts -> core/base/c.ts -> core/base/a.ts\n"]);
});
