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
];
const PLAIN = ['export const [g, h] = x.split(" ");', 'export const i = [y, ...(x ? ["-x"] : [])];'];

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
