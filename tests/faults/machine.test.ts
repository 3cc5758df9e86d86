import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { has } from "../support/parts.js";
import { readTree, tempDir, writeFiles } from "../support/temp.js";
import { asOrdinaryUser, PROPOSER } from "../support/typed-skills.js";
import { createWorld, skillMd } from "../support/world.js";

const TIDY = ["run", "download_archiver", "--target_dir", "d", "--apply", "--json"];
const FILES = { "d/a.pdf": "a", "d/b.png": "b" };

/** A real file system of a few megabytes, or a skip where this user may not mount one. */
function smallDisk(skip) {
  const folder = tempDir();
  if (!has("root")) skip();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]);
  onTestFinished(() => execFileSync("umount", [folder]));
  const filler = `${folder}/filler`;
  return {
    folder,
    fill: () => expect(() => fs.writeFileSync(filler, Buffer.alloc(5_000_000))).toThrow(/ENOSPC/),
    free: () => fs.rmSync(filler),
  };
}

describe("a full disk", () => {
  it("under the state moves no file, keeps the config, and is explained", ({ skip }) => {
    const { folder, fill, free } = smallDisk(skip);
    const world = createWorld({ files: FILES, env: { SKILLMOAT_HOME: `${folder}/state` } });
    world.cli(["config", "set", "runs.keepCount", "7"]);
    fill();
    for (const command of [TIDY, ["config", "set", "runs.keepCount", "8", "--json"]]) {
      expect(world.cli(command)).toMatchObject({ status: 1, json: { error: { hint: expect.stringMatching(/free/i) } } });
    }
    expect([readTree(world.at("d")), world.cli(["skills", "list"]).status]).toEqual([{ "a.pdf": "a", "b.png": "b" }, 0]);
    free();
    expect([world.cli(TIDY).json.moved, world.json("config", "get", "runs.keepCount").value]).toEqual([2, 7]);
  });

  it("under a step's target fails that step alone, and leaves no part of the file", ({ skip }) => {
    const { folder } = smallDisk(skip);
    const world = createWorld({ files: { ...PROPOSER, "d/big": "x".repeat(5_000_000), "d/small": "s" } });
    const items = ["big", "small"].map((source) => ({ source, target: `${folder}/${source}` }));
    const { errors } = world.json(
      "run",
      "proposer",
      "--apply",
      "--input",
      JSON.stringify({ target_dir: "d", other_dir: folder, items }),
    );
    expect([errors[0].reason, readTree(folder), fs.statSync(world.at("d/big")).size]).toEqual([
      "disk_full",
      { small: "s" },
      5_000_000,
    ]);
  });

  it("under the workspace keeps a skill's old version", ({ skip }) => {
    const { folder, fill, free } = smallDisk(skip);
    const world = createWorld({
      files: { "notes/SKILL.md": skillMd("notes", "", "old") },
      env: { OPENCLAW_WORKSPACE_DIR: folder },
    });
    world.cli(["skills", "install", "./notes"]);
    world.write({ "notes/SKILL.md": skillMd("notes", "", "new") });
    fill();
    expect(world.cli(["skills", "update", "notes", "--json"])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("disk_full"),
    });
    expect(world.json("skills", "read", "notes").content).toBe("old");
    free();
    world.cli(["skills", "update", "notes"]);
    expect(world.json("skills", "read", "notes").content).toBe("new");
  });
});

it("with a read-only state folder still lists skills, and changes no file that it could not journal", () => {
  const world = createWorld({ files: FILES });
  asOrdinaryUser(world, ["runs", "list"]);
  execFileSync("chmod", ["-R", "a-w", world.stateDir]);
  onTestFinished(() => execFileSync("chmod", ["-R", "u+w", world.stateDir]));
  expect(asOrdinaryUser(world, ["skills", "list", "--json"]).json.skills.length).toBeGreaterThan(0);
  expect(asOrdinaryUser(world, TIDY).json.error).toMatchObject({
    code: "permission_denied",
    hint: expect.stringContaining("SKILLMOAT_HOME"),
  });
  expect(readTree(world.at("d"))).toEqual({ "a.pdf": "a", "b.png": "b" });
});

it.each([
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["zeroed", (bytes) => Buffer.alloc(bytes.length)],
  ["scrambled", (bytes) => bytes.map((byte, index) => (index % 97 === 96 ? 255 - byte : byte))],
])("answers the same from caches that were %s", async (_how, damage) => {
  const world = createWorld({ files: { "ws/skills/a/SKILL.md": skillMd("harvest") } });
  await sleep(60);
  const answers = () => [world.json("skills", "list"), world.json("skills", "match", "tidy the harvest")];
  const before = answers();
  const caches = fs.readdirSync(`${world.stateDir}/cache`).map((name) => `${world.stateDir}/cache/${name}`);
  expect(caches.length).toBeGreaterThan(2);
  for (const file of caches) fs.writeFileSync(file, damage(fs.readFileSync(file)));
  expect(answers()).toEqual(before);
});

it("explains a damaged database, and leaves it as it is", () => {
  const world = createWorld({ files: { ...FILES, "home/.skillmoat/skillmoat.db": "not a database ".repeat(500) } });
  expect(world.cli(TIDY).json.error.code).toBe("store_corrupt");
  expect(fs.readFileSync(`${world.stateDir}/skillmoat.db`, "utf8")).toBe("not a database ".repeat(500));
});

it("lets twenty processes start at once on a new store without a lock error", async () => {
  const world = createWorld({ config: { tools: { exec: { mode: "full" } } } });
  const commandOf = (index) =>
    index % 2
      ? ["exec", "--", "true"]
      : ["run", "download_archiver", "--apply", "--target_dir", writeFiles(world.at(`d${index}`), { "a.pdf": "" })];
  const ended = await Promise.all(Array.from({ length: 20 }, (_, index) => world.start(commandOf(index), { input: "" }).done));
  expect(ended.filter(({ status }) => status !== 0)).toEqual([]);
  expect([world.json("runs", "list").runs.length, world.json("audit", "verify").ok]).toEqual([10, true]);
});
