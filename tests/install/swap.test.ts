import fs from "node:fs";
import { expect, test } from "vitest";
import { openSession } from "../../src/agents/sessions/session.js";
import { removeTree } from "../../src/core/base/remove-tree.js";
import { changeSkill, hashOfFolder } from "../../src/supply/install/change-skill.js";
import { asOrdinaryUser } from "../support/typed-skills.js";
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

/** Kills a command at each rename in turn, until one leaves `folder` missing. */
function killBetweenRenames(makeWorld, args, folder) {
  for (let killAt = 1; killAt < 20; killAt++) {
    const world = makeWorld();
    world.cli(args(world), { env: { KILL_AT: killAt, NODE_OPTIONS: `--require ${world.at("killer.cjs")}` } });
    if (!fs.existsSync(world.at(folder))) return world;
  }
  throw new Error("No kill fell between the renames.");
}

function halfUpdated() {
  const makeWorld = () => {
    const world = installWorld({ files: { ...edition("old"), "other/SKILL.md": skillMd("other"), "killer.cjs": KILLER } });
    world.json("skills", "install", "./src");
    world.write(edition("new"));
    return world;
  };
  return killBetweenRenames(makeWorld, () => ["skills", "update", "notes"], "ws/skills/notes");
}

test("a session that opens after a kill between the renames has the skill", async () => {
  const world = halfUpdated();
  await world.context();
  const session = await openSession(world.runtime, {
    principal: { kind: "agent", agentId: "main" },
    interaction: { notice: (text) => world.notices.push(text) },
  });
  expect((await session.snapshot()).skills).toContain("notes");
  session.close();
  expect(world.read("ws/skills/notes/more.md")).toBe("new");
});

test("a linked skill, which is swapped outside every root, is recovered by a load too", () => {
  const makeWorld = () => {
    const world = installWorld({ files: { ...edition("old"), "body.md": "Do it anew.\n", "killer.cjs": KILLER } });
    world.json("skills", "link", "./src");
    return world;
  };
  const apply = (world) => [
    "skills",
    "workshop",
    "apply",
    world.json("skills", "workshop", "propose-update", "notes", "--proposal", "body.md").id,
  ];
  expect(killBetweenRenames(makeWorld, apply, "src").json("skills", "read", "notes").content).toBe("Do it anew.\n");
});

test("a recovery that fails is that skill's problem, and goes through once its cause is mended", () => {
  const world = halfUpdated();
  const lock = world.read("ws/skillmoat.lock.json");
  world.write({ "ws/skillmoat.lock.json": "<<<<<<< ours\n" });
  expect(world.json("skills", "list").problems).toMatchObject([
    { path: world.at("ws/skills/notes"), code: "unfinished_change", message: expect.stringContaining("merge conflict") },
  ]);
  expect(world.json("skills", "install", "./other", "--global").status).toBe("installed");
  world.write({ "ws/skillmoat.lock.json": lock });
  expect(world.json("skills", "list").problems).toEqual([]);
  expect(world.json("skills", "verify", "notes").integrity.status).toBe("intact");
});

test("a read-only subfolder fails only the proposal that writes in it", () => {
  const world = installWorld({
    files: {
      "ws/skills/mine/SKILL.md": skillMd("mine"),
      "ws/skills/mine/references/a.md": "old",
      "draft/references/a.md": "new",
      "body.md": "Anew.\n",
    },
  });
  fs.chmodSync(world.at("ws/skills/mine/references"), 0o555);
  const run = (...args) => asOrdinaryUser(world, ["--json", "skills", ...args]);
  const propose = (...args) => run("workshop", "propose-update", "mine", ...args).json.id;
  try {
    expect(run("workshop", "apply", propose("--proposal-dir", "draft")).json.error.code).toBe("permission_denied");
    expect(run("list").json.problems).toEqual([]);
    expect(fs.readdirSync(world.at("ws/skills"))).toEqual(["mine"]);
    expect(run("workshop", "apply", propose("--proposal", "body.md")).json.status).toBe("applied");
    expect(world.read("ws/skills/mine/references/a.md")).toBe("old");
  } finally {
    removeTree(world.root);
  }
});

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
