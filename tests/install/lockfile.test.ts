import fs from "node:fs";
import { expect, it } from "vitest";
import { readLockfile, writeLockEntry } from "../../src/supply/install/lockfile.js";
import { createWorld } from "../support/world.js";
import { zipOf } from "../support/zip.js";

it("records the paths of an archive made on Windows with forward slashes, and never an empty hash", () => {
  const archive = zipOf({ "a\\SKILL.md": "---\nname: a\ndescription: About a\n---\n", "a\\scripts\\run.txt": "x" });
  const world = createWorld({ files: { "a.zip": archive } });
  world.cli(["skills", "install", "a.zip"]);
  const file = world.at("ws/skillmoat.lock.json");
  const [before, { a }] = [fs.readFileSync(file, "utf8"), readLockfile(file)];
  expect(Object.keys(a.files)).toEqual(["SKILL.md", "scripts/run.txt"]);
  expect(() => writeLockEntry(file, "a", { ...a, hash: "" })).toThrow();
  expect(fs.readFileSync(file, "utf8")).toBe(before);
});
