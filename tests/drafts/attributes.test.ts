import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { tempDir, writeFiles } from "../support/temp.js";
import { describeTree, draftWorld } from "./world.js";

const xattr = await import("@napi-rs/xattr").catch(() => undefined);

describe.skipIf(!hasBubblewrap).each(["auto", "copy"])("by the method %s", (method) => {
  const worldWith = (files) => draftWorld(files, { config: { drafts: { method } } });

  it.each([
    ["the state's disk", (world) => world.project],
    ["another disk", () => tempDir("/dev/shm")],
  ])("undo on %s gives back every bit of a mode, and times to the microsecond", (_where, folderOf) => {
    const world = worldWith();
    const project = folderOf(world);
    const names = Array.from({ length: 20 }, (_, index) => `shared/f${index}`);
    writeFiles(project, { ...Object.fromEntries(names.map((name) => [name, name])), "shared/plain/": "", "sticky/": "" });
    for (const [name, mode] of Object.entries({ shared: 0o2775, sticky: 0o1777, "shared/f0": 0o2755 }))
      fs.chmodSync(`${project}/${name}`, mode);
    for (const [index, name] of [...names, "shared/plain", "shared", "sticky", "."].entries())
      execFileSync("touch", ["-d", `@1600000000.${123457 + index * 1013}`, `${project}/${name}`]);
    const before = describeTree(project, true);
    world.try("rm -r shared sticky", "--folder", project, "--apply", "--allow-destructive");
    expect([fs.readdirSync(project), world.json("undo").status, describeTree(project, true)]).toEqual([[], "success", before]);
  });

  it.skipIf(!xattr)("extended attributes outlast an edit and an undone removal, and an overlay adds none", () => {
    const world = worldWith({ edited: "e", moved: "m", "folder/": "" });
    for (const name of ["edited", "folder"]) xattr.setAttributeSync(world.file(name), "user.tag", "red");
    const names = (name) => xattr.listAttributesSync(world.file(name)).filter((each) => each.startsWith("user."));
    world.try(
      "echo more >>edited; echo more >>moved; mv moved new; chmod 444 new edited; rmdir folder",
      "--apply",
      "--allow-destructive",
    );
    expect([names("edited"), names("new"), fs.statSync(world.file("edited")).mode & 0o777]).toEqual([["user.tag"], [], 0o444]);
    expect([world.json("undo").status, `${xattr.getAttributeSync(world.file("folder"), "user.tag")}`]).toEqual([
      "success",
      "red",
    ]);
  });
});
