import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { has } from "../support/parts.js";
import { tempDir, writeFiles } from "../support/temp.js";
import { withFaults } from "../support/world.js";
import { age, describeTree, draftWorld } from "./world.js";

const POINTS = Number(process.env.FAULT_POINTS ?? 5);
const FILES = { edited: "old", deleted: "gone", moved: "moves", mode: "m", "dir/a": "in", "dir/sub/b": "deep", swap: "file" };
const SCRIPT = `echo new >edited; rm deleted; mkdir to; mv moved to/; chmod 700 mode; rm -r dir; echo flat >dir; rm swap; mkdir swap
  echo x >swap/x; ln -sfn mode link; mkdir -p n/m; echo y >n/m/y; chmod 555 n/m`;

function prepared(world, project) {
  writeFiles(project, FILES);
  fs.symlinkSync("edited", `${project}/link`);
  age(project);
  onTestFinished(() => void execFileSync("chmod", ["-R", "u+w", project]));
  return { before: describeTree(project, true), draft: () => world.try(SCRIPT, "--folder", project).draft.id };
}

describe.skipIf(!hasBubblewrap).each([
  ["on the state's disk", (world) => world.project, {}],
  ["on the state's disk without renameat2", (world) => world.project, { NO_RENAMEAT2: "1" }],
  ["on another disk", () => tempDir("/dev/shm"), {}],
  ["on another disk without hard links", () => tempDir("/dev/shm"), { NO_HARD_LINKS: "1" }],
])("a folder %s", (_where, folderOf, faults) => {
  it.each(["apply", "undo"])("comes back exactly after %s is killed at seeded points", { timeout: POINTS * 20_000 }, (killed) => {
    const world = draftWorld();
    const project = folderOf(world);
    const { before, draft } = prepared(world, project);
    function round(fault) {
      const id = draft();
      const applying = world.cli(["apply", id], withFaults(killed === "apply" ? { ...faults, ...fault } : faults));
      const result = killed === "apply" ? applying : world.cli(["undo", id], withFaults({ ...faults, ...fault }));
      const { status, errors = [], error } = world.cli(["--json", "undo", id], withFaults(faults)).json;
      expect([status ?? error.code, errors, describeTree(project, true)], JSON.stringify(fault)).toEqual([
        expect.stringMatching(/^(success|nothing_to_undo)$/),
        [],
        before,
      ]);
      return result;
    }
    const count = Number(/changes: (\d+)/.exec(round({ COUNT_CHANGES: "1" }).stderr)[1]);
    const all = Array.from({ length: count }, (_, index) => index + 1);
    const [points] = fc.sample(
      fc.shuffledSubarray(all, { minLength: Math.min(POINTS, count), maxLength: Math.min(POINTS, count) }),
      { seed: 12, numRuns: 1 },
    );
    for (const point of points) expect(round({ KILL_AT: `${point}` }).status).toBeNull();
  });
});

describe.skipIf(!hasBubblewrap || !has("root"))("a full disk", () => {
  function onSmallDisk(folder, size, work) {
    fs.mkdirSync(folder, { recursive: true });
    execFileSync("mount", ["-t", "tmpfs", "-o", `size=${size}`, "none", folder]);
    try {
      work();
    } finally {
      execFileSync("umount", [folder]);
    }
  }

  it("under the folder leaves it as it was, and the same draft applies once there is room", () => {
    const world = draftWorld();
    onSmallDisk(world.project, "1m", () => {
      world.write({ "home/p/a": "old", "home/p/gone": "g" });
      const before = describeTree(world.project);
      const { id } = world.try("echo new >a; rm gone; head -c 2000000 /dev/zero >z").draft;
      expect([world.run("apply", id).json.error.code, describeTree(world.project)]).toEqual(["disk_full", before]);
      execFileSync("mount", ["-o", "remount,size=4m", world.project]);
      expect([world.json("apply", id).status, world.json("undo").status, describeTree(world.project)]).toEqual([
        "success",
        "success",
        before,
      ]);
    });
  });

  it.each([0, 60_000, 200_000])("under the state, with %i bytes free, loses nothing", (free) => {
    const world = draftWorld({ a: "old", big: "x".repeat(400_000) });
    world.env.SKILLMOAT_HOME = world.at("disk/state");
    onSmallDisk(world.at("disk"), "8m", () => {
      const before = describeTree(world.project);
      const { id } = world.try("echo new >a; echo short >big").draft;
      const { bavail, bsize } = fs.statfsSync(world.at("disk"));
      fs.writeFileSync(world.at("disk/filler"), Buffer.alloc(bavail * bsize - free));
      expect(world.run("apply", id).status).toBe(1);
      fs.rmSync(world.at("disk/filler"));
      world.run("undo", id);
      expect(describeTree(world.project)).toEqual(before);
    });
  });
});
