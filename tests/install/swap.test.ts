import fs from "node:fs";
import { expect, test } from "vitest";
import { changeSkill, hashOfFolder } from "../../src/supply/install/change-skill.js";
import { skillMd } from "../support/world.js";
import { installWorld } from "./support.js";

// Kills the command just before its Nth rename.
const KILLER = `const fs = require("node:fs"), rename = fs.renameSync; let left = Number(process.env.KILL_AT);
fs.renameSync = (...args) => { if (--left === 0) process.kill(process.pid, "SIGKILL"); return rename(...args); };`;
const edition = (text) => ({ "src/SKILL.md": skillMd("notes", "", text), "src/more.md": text });
const file = (path, text) => ({ path, bytes: Buffer.from(text), executable: false });

test("a kill at any rename of an update leaves one whole version, which the lockfile matches", () => {
  const seen = [];
  for (let killAt = 1, status = null; status === null; killAt++) {
    const world = installWorld({ files: { ...edition("old"), "killer.cjs": KILLER } });
    world.json("skills", "install", "./src");
    world.write(edition("new"));
    ({ status } = world.cli(["skills", "update", "notes"], {
      env: { KILL_AT: killAt, NODE_OPTIONS: `--require ${world.at("killer.cjs")}` },
    }));
    expect(world.json("skills", "verify", "notes")).toMatchObject({ ok: true, integrity: { status: "intact" } });
    expect(Object.keys(world.skills())).toEqual(["notes/", "notes/SKILL.md", "notes/more.md"]);
    seen.push(world.read("ws/skills/notes/more.md"));
    if (seen.at(-1) === "new") world.json("skills", "rollback", "notes");
    expect(world.read("ws/skills/notes/more.md")).toBe("old");
  }
  expect(seen.join()).toMatch(/^(old,)+(new,){3,}new$/);
}, 120_000);

test("racing installs all reach the lockfile", async () => {
  const names = ["a", "b", "c", "d"];
  const world = installWorld({ files: Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillMd(name)])) });
  await Promise.all(names.map((name) => world.run("skills", "install", `./${name}`)));
  expect(Object.keys(world.lock())).toEqual(names);
});

test("a change to some files of a hand-written skill keeps the rest, has one winner, and rolls back", async () => {
  const world = installWorld({
    files: { "ws/skills/dir/SKILL.md": skillMd("mine"), "ws/skills/dir/.git/HEAD": "x", "ws/skills/dir/empty/": "" },
  });
  const [context, folder, before] = [await world.context(), world.at("ws/skills/dir"), world.skills()];
  const change = {
    name: "mine",
    folder,
    base: folder,
    bundle: { files: [file("a/b.md", "new")] },
    expectHash: hashOfFolder(folder),
    reason: "workshop:1",
  };
  const results = await Promise.allSettled([changeSkill(context, change), changeSkill(context, change)]);
  expect(results.map(({ reason }) => reason?.code).sort()).toEqual(["skill_changed", undefined]);
  expect(world.skills()).toEqual({ ...before, "dir/a/": "", "dir/a/b.md": "new" });
  world.json("skills", "rollback", "mine");
  expect(world.skills()).toEqual(before);
});

test("a created skill rolls back to nothing, and no write goes through a link", async () => {
  const world = installWorld({ files: { "outside/": "" } });
  const [context, folder] = [await world.context(), world.at("ws/skills/made")];
  await changeSkill(context, {
    name: "made",
    folder,
    bundle: { files: [file("SKILL.md", skillMd("made"))] },
    expectHash: null,
    reason: "workshop:1",
  });
  fs.symlinkSync(world.at("outside"), `${folder}/link`);
  const through = {
    name: "made",
    folder,
    base: folder,
    bundle: { files: [file("link/x", "")] },
    expectHash: hashOfFolder(folder),
    reason: "workshop:2",
  };
  await expect(changeSkill(context, through)).rejects.toMatchObject({ code: "path_escapes" });
  world.json("skills", "rollback", "made");
  expect([world.skills(), fs.readdirSync(world.at("outside"))]).toEqual([{}, []]);
});
