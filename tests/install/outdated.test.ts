import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { skillsOutdated } from "../../src/operations/install/operations.js";
import { invoke } from "../../src/operations/invoke.js";
import { has } from "../support/parts.js";
import { skillMd } from "../support/world.js";
import { installWorld, registryWorld } from "./support.js";

const outdated = async (world) => invoke(await world.context(), skillsOutdated, {});

test("names a registry's newer version, and changes nothing", async () => {
  const { hub, world } = await registryWorld();
  await world.run("skills", "install", "notes");
  expect(await outdated(world)).toEqual({ skills: [], checked: 1, errors: [] });
  await hub.publish("notes", "1.1.0");
  expect((await outdated(world)).skills).toMatchObject([{ name: "notes", installed: "1.0.0", latest: "1.1.0" }]);
  expect(world.lock().notes.version).toBe("1.0.0");
});

test.skipIf(!has("git"))("names only the skills that a new commit touched, despite a source that is gone", async () => {
  const files = { "kit/a/SKILL.md": skillMd("a"), "kit/b/SKILL.md": skillMd("b"), "c/SKILL.md": skillMd("c") };
  const world = installWorld({ files: { ...files, "home/.gitconfig": "[user]\nname = t\nemail = t@test.invalid\n" } });
  const git = (...args) => execFileSync("git", args, { cwd: world.at("kit"), env: world.env, encoding: "utf8" }).trim();
  const commit = () => {
    git("add", ".");
    git("commit", "-qm", "change");
    return git("rev-parse", "HEAD").slice(0, 7);
  };
  git("init", "-q");
  const installed = commit();
  for (const source of ["./c", "git:./kit"]) await world.run("skills", "install", source, "--all");
  world.write({ "kit/b/notes.md": "more" });
  const latest = commit();
  fs.rmSync(world.at("c"), { recursive: true });
  expect(await outdated(world)).toMatchObject({
    skills: [{ name: "b", installed, latest }],
    errors: [{ name: "c", error: { code: "source_not_found" } }],
  });
});
