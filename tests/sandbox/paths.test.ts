// Where skills, drafts and the home appear in a sandbox, also where their real paths clash with the sandbox's own.
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { folderInSandbox } from "../../src/guard/sandbox/profile/skill-folders.js";
import { hasBubblewrap } from "../support/engines.js";
import { readTree } from "../support/temp.js";
import { skillMd } from "../support/world.js";
import { sandboxWorld, succeeding } from "./world.js";

const skillsIn = (folder, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${folder}/s${index}/SKILL.md`, skillMd(`s${index}`)]));

describe.skipIf(!hasBubblewrap)("paths in the sandbox", () => {
  it("give the model a skill's real path, which also works on the host", () => {
    const files = { "home/.skillmoat/skills/demo/SKILL.md": skillMd("demo", "", "echo {baseDir}/SKILL.md") };
    const world = sandboxWorld({ files });
    const { stdout } = world.sh(world.json("skills", "read", "demo").content.replace("echo", "ls"));
    expect(stdout).toBe(`${world.skill}/SKILL.md\n`);
    expect(world.json("skills", "prompt").prompt).toContain("/.skillmoat/skills/demo/SKILL.md<");
  });

  it("keep the home writable and its files hidden where skills lie right in it", () => {
    const world = sandboxWorld({ files: { ...skillsIn("home", 8), "home/note": "private", "home/app/a": "a" } });
    for (let index = 0; index < 8; index++) fs.symlinkSync(world.at(`home/s${index}`), `${world.stateDir}/skills/s${index}`);
    const attempts = ["cat ~/s7/SKILL.md", "touch ~/new", "touch ~/app/new", "ls ~/note", "ls /skills/*/note", "touch ~/s0/new"];
    expect(world.try("home/app", succeeding(...attempts)).stdout).toBe(`${attempts.slice(0, 3).join("\n")}\n`);
  });

  it("keep both paths of many skills that are mounted one by one", () => {
    const skills = Array.from({ length: 20 }, (_, index) => `s${index}`);
    const world = sandboxWorld({ files: skillsIn("ws/skills", 45), config: { agents: { defaults: { skills } } } });
    const at = (name) => [world.at("ws/skills", name), folderInSandbox(world.at("ws/skills", name))];
    const attempts = [...at("s19"), ...at("s20")].map((folder) => `cat ${folder}/SKILL.md`);
    expect(world.sh(succeeding(...attempts)).stdout).toBe(`${attempts.slice(0, 2).join("\n")}\n`);
  });

  it("show a draft whose real path is the scratch folder's", () => {
    const world = sandboxWorld({ files: { "app/a": "a" } });
    world.setConfig({ agents: { defaults: { sandbox: { docker: { workdir: world.at("app") } } } } });
    expect(world.try("app", "cat a; touch b")).toMatchObject({ stdout: "a", draft: { counts: { added: 1 } } });
  });

  it("show a skill below the scratch folder's path, and move a planted link out of its way", () => {
    const world = sandboxWorld({ files: { "ws/.agents/skills/own/SKILL.md": skillMd("own"), "target/": "" } });
    world.setConfig({ agents: { defaults: { sandbox: { mode: "all", docker: { workdir: world.workspace } } } } });
    expect(world.sh(`mv .agents moved && ln -s ${world.at("target")} .agents`).exitCode).toBe(0);
    const { stdout, stderr } = world.cli(["exec", "--", "ls", ".agents/skills/own"]);
    expect([stdout, stderr, readTree(world.at("target"))]).toEqual(["SKILL.md\n", expect.stringContaining("renamed"), {}]);
  });

  it("don't follow a link that a copied draft has in place of a guarded folder", () => {
    const files = { "app/.github/hooks/a": "", "secret/hooks/key": "s3cret" };
    const world = sandboxWorld({ files, config: { drafts: { method: "copy" } } });
    const sh = (script) => world.sh(script, "--folder", world.at("app"));
    expect(sh(`mv .github moved && ln -s ${world.at("secret")} .github`).exitCode).toBe(0);
    expect(sh("cat .github/hooks/key; echo ran").stdout).toBe("ran\n");
    expect(fs.readdirSync(world.at("secret"))).toEqual(["hooks"]);
  });

  it("have a spare home for an account whose own is a system folder", () => {
    const world = sandboxWorld();
    const env = { HOME: "/usr/sbin", SKILLMOAT_HOME: world.stateDir };
    expect(world.cli(["exec", "--command", "touch ~/a && echo ~"], { env }).stdout).toBe("/sandbox/home\n");
  });
});
