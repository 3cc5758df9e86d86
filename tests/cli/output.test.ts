import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, it } from "vitest";
import { cliFile, createWorld, skillMd } from "../support/world.js";

/** Its listing is several times what a pipe holds. */
function listThrough(redirection) {
  const skills = Array.from({ length: 500 }, (_, index) => [`ws/skills/s${index}/SKILL.md`, skillMd(`s${index}`)]);
  const world = createWorld({ files: Object.fromEntries(skills) });
  const script = `{ "$0" "$1" skills list --json; echo "exit $?" >&2; } ${redirection}`;
  return spawnSync("/bin/sh", ["-c", script, process.execPath, cliFile], { env: world.env, encoding: "utf8" });
}

it("gives a slow reader the whole output", () => {
  const { stdout, stderr } = listThrough(`| "$0" -e "setTimeout(() => process.stdin.pipe(process.stdout), 1000)"`);
  expect(stdout.length).toBeGreaterThan(2 * 65_536);
  expect(JSON.parse(stdout).skills.length).toBeGreaterThanOrEqual(500);
  expect(stderr).toBe("exit 0\n");
});

it("takes a reader that leaves for no fault", () => {
  expect(listThrough("| :").stderr).toBe("exit 0\n");
});

it.skipIf(!fs.existsSync("/dev/full"))("fails when the output can't be written", () => {
  expect(listThrough(">/dev/full").stderr).toMatch(/^error: .*\nexit 1\n$/);
});
