import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { has } from "../support/parts.js";
import { createWorld, skillMd } from "../support/world.js";
import { connectClient } from "./client.js";

const SKILLS = Object.fromEntries(["a", "b", "c", "d"].map((name) => [`ws/skills/${name}/SKILL.md`, skillMd(name)]));
/** Long enough for the files' times to count as settled, so that the watcher's copy is used. */
const SETTLED_MS = 100;

test("a skill that changed unseen by the watch is judged as it is now", async () => {
  const world = createWorld({ files: SKILLS });
  await sleep(SETTLED_MS);
  const { call } = await connectClient(world);
  expect((await call("skill_read", { name: "a" })).content).toContain("Follow");
  // A folder's watch hears nothing of a write through a name that lies elsewhere.
  fs.linkSync(world.at("ws/skills/a/SKILL.md"), world.at("elsewhere"));
  fs.writeFileSync(world.at("elsewhere"), skillMd("a", "metadata: { openclaw: { requires: { bins: [absent] } } }"));
  fs.rmSync(world.at("elsewhere"));
  expect((await call("skill_read", { name: "a" })).error.code).toBe("skill_not_ready");
});

test.skipIf(!has("bubblewrap"))(
  "a session's next command sees neither a new file beside the skills nor a disabled skill",
  async () => {
    const world = createWorld({ files: SKILLS });
    await sleep(SETTLED_MS);
    const { call } = await connectClient(world);
    const seen = async () =>
      (await call("exec", { command: `grep -rl . ${world.at("ws/skills")} | sort` })).stdout.match(/(?<=skills\/)\w+/g);
    expect([await seen(), await seen()]).toEqual(Array(2).fill(["a", "b", "c", "d"]));
    world.write({ "ws/skills/notes.txt": "private" });
    expect(await seen()).toEqual(["a", "b", "c", "d"]);
    world.json("skills", "disable", "b");
    expect(await seen()).toEqual(["a", "c", "d"]);
  },
);
