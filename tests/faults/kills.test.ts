// FAULT_POINTS is the number of kills in all. `npm run faults` uses 200.
import fs from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { readTree, writeFiles } from "../support/temp.js";
import { createWorld, skillMd, withFaults } from "../support/world.js";

const KILLS_EACH = Number(process.env.FAULT_POINTS ?? 15) / 5;
const DOWNLOADS = Object.fromEntries(
  Array.from({ length: 24 }, (_, index) => [`${index}.${["pdf", "png", "zip", "xyz"][index % 4]}`, `${index}`]),
);
const versionOf = (label) => ({
  "SKILL.md": skillMd("notes", "", label),
  ...Object.fromEntries(Array.from({ length: 8 }, (_, index) => [`references/${index}.md`, `${label} ${index}`])),
});
const filesIn = (folder) =>
  fs.existsSync(folder) ? Object.fromEntries(Object.entries(readTree(folder)).filter(([name]) => !name.endsWith("/"))) : {};

function tidying(world, victim) {
  const folder = writeFiles(world.at("d"), DOWNLOADS);
  const { id } = world.json("run", "download_archiver", "--target_dir", folder, ...(victim === "undo" ? ["--apply"] : [])).run;
  return {
    command: [victim, id],
    check() {
      expect(new Set(Object.values(filesIn(folder))).size).toBeGreaterThanOrEqual(24);
      world.cli(["undo", id]);
      expect(readTree(folder)).toEqual(DOWNLOADS);
    },
  };
}

/** The next command finds one version whole, and repeating the work ends at the new one. */
function changing(world, command, before) {
  const folder = world.at("ws/skills/notes");
  return {
    command,
    check() {
      expect(world.json("skills", "list").problems).toEqual([]);
      expect([before, versionOf("new")]).toContainEqual(filesIn(folder));
      world.cli(command);
      expect([filesIn(folder), fs.readdirSync(world.at("ws/skills"))]).toEqual([versionOf("new"), ["notes"]]);
    },
  };
}

const SCENES = {
  apply: (world) => tidying(world, "apply"),
  undo: (world) => tidying(world, "undo"),
  install: (world) => changing(world, ["skills", "install", writeFiles(world.at("notes"), versionOf("new"))], {}),
  update(world) {
    world.cli(["skills", "install", writeFiles(world.at("notes"), versionOf("old"))]);
    writeFiles(world.at("notes"), versionOf("new"));
    return changing(world, ["skills", "update", "notes"], versionOf("old"));
  },
  "Workshop apply"(world) {
    writeFiles(world.at("ws/skills/notes"), versionOf("old"));
    const { id } = world.json(
      "skills",
      "workshop",
      "propose-update",
      "notes",
      "--proposal-dir",
      writeFiles(world.at("draft"), versionOf("new")),
    );
    return changing(world, ["skills", "workshop", "apply", id], versionOf("old"));
  },
};

it.each(Object.keys(SCENES))("loses nothing when %s is killed at seeded points", { timeout: 60_000 * KILLS_EACH }, (name) => {
  const play = (faults) => {
    const world = createWorld();
    const { command, check } = SCENES[name](world);
    const ended = world.cli(command, withFaults(faults));
    check();
    expect(world.cli(["audit", "verify"]).status).toBe(0);
    return ended;
  };
  const changes = Number(/changes: (\d+)/.exec(play({ COUNT_CHANGES: "1" }).stderr)[1]);
  // The last few are left out, since a cache write or two may not happen again.
  const points = Array.from({ length: changes - 4 }, (_, index) => index + 1);
  const count = Math.min(KILLS_EACH, points.length);
  for (const point of fc.sample(fc.shuffledSubarray(points, { minLength: count, maxLength: count }), {
    seed: 6,
    numRuns: 1,
  })[0]) {
    expect([point, play({ KILL_AT: `${point}` }).status]).toEqual([point, null]);
  }
  console.log(`${name}: killed at ${count} of ${changes} changes`);
});
