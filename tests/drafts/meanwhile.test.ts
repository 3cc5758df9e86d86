// What the person, and other callers, do while a draft is open.
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../src/core/base/find-program.js";
import { hashFile } from "../../src/runs/changes/entry.js";
import { copyExclusively, haveSameBytes } from "../../src/runs/changes/transfer.js";
import { hasBubblewrap } from "../support/engines.js";
import { draftWorld } from "./world.js";

const hasGit = findProgram("git", process.env) !== undefined;

describe.skipIf(!hasBubblewrap).each(["auto", "copy"])("by the method %s", (method) => {
  const worldWith = (files, more) => draftWorld(files, { config: { drafts: { method } }, more });

  /** Returns the apply's exit code. */
  async function applyAfter(world, script, meanwhile) {
    const running = world.start(["try", "--folder", world.project, "--command", `${script}; echo ready; sleep 2`]);
    await expect.poll(() => running.output.stdout, { timeout: 30_000, interval: 10 }).toBe("ready\n");
    meanwhile();
    await running.done;
    return world.run("apply", world.json("runs", "list").runs[0].id).status;
  }

  it.each([
    ["into one that the command removed", "rm -rf build", "build/photos"],
    ["in place of one that it removed", "rm -rf build", "build"],
    ["in place of one whose file it changed", "echo new >build/p.jpg", "build"],
  ])("a folder that is moved %s is not overwritten", async (_where, script, target) => {
    const world = worldWith({ "build/p.jpg": "built" }, { "home/photos/p.jpg": "photo" });
    const status = await applyAfter(world, script, () => {
      if (target === "build") fs.renameSync(world.file("build"), world.at("home/aside"));
      fs.renameSync(world.at("home/photos"), world.file(target));
    });
    expect([status, world.tree()[`${target}/p.jpg`]]).toEqual([3, "photo"]);
  });

  it("files that are saved beside the command's are no conflict", async () => {
    const world = worldWith({ "src/a": "a" });
    const save = () => world.write({ "home/p/mine": "m", "home/p/src/mine": "m" });
    expect([await applyAfter(world, "echo new >src/a", save), world.tree()["src/a"]]).toEqual([0, "new\n"]);
  });

  it("a file that a command only touched shows the person's later edits", () => {
    const world = worldWith({ f: "1", "sub/g": "1", "gone/h": "1", "again/i": "1" });
    world.exec("touch f sub/g gone/h; rm -r again; mkdir again; printf 1 >again/i", "--folder", ".");
    world.write({ "home/p/f": "2", "home/p/sub/g": "3" });
    fs.utimesSync(world.file("again/i"), 1000, 1000);
    fs.rmSync(world.file("gone"), { recursive: true });
    expect(world.exec("cat f sub/g again/i; ls")).toMatchObject({ stdout: "231again\nf\nsub\n", draft: { changes: [] } });
  });

  it.skipIf(!hasGit)("`git status` in a draft doesn't hide the person's later commit", () => {
    const world = worldWith({ a: "1" });
    for (const args of ["init -q", "add a", "commit -qm First"]) world.git(...args.split(" "));
    fs.utimesSync(world.file("a"), 1000, 1000);
    world.exec("git status", "--folder", ".");
    world.write({ "home/p/mine": "m" });
    for (const args of ["add mine", "commit -qm Mine"]) world.git(...args.split(" "));
    const { stdout, draft } = world.exec(
      "git status -s; echo 2 >a; git -c user.name=A -c user.email=a@example.invalid commit -qam Agent",
    );
    expect([stdout, world.run("apply", draft.id).status, world.git("ls-files")]).toEqual(["", 0, "a\nmine\n"]);
  });
});

it.each([
  ["copied", (file) => copyExclusively(file, `${file}.copy`, "run")],
  ["hashed", hashFile],
  ["compared", (file) => haveSameBytes(file, file)],
])("other calls go on while a large file is %s", async (_how, work) => {
  const world = draftWorld({ large: Buffer.alloc(16 * 1024 * 1024, 1) });
  let turns = 0;
  let timer;
  const count = () => {
    turns++;
    timer = setImmediate(count);
  };
  count();
  await work(world.file("large"));
  clearImmediate(timer);
  expect(turns).toBeGreaterThan(8);
});
