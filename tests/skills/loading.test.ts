import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { ON_SAMPLE_SKILLS } from "../support/parts.js";
import { createWorld, sharedDir, skillMd } from "../support/world.js";

const row = (listing, name) => listing.skills.find((skill) => skill.name === name);
const problemCodes = ({ problems }) => Object.fromEntries(problems.map((problem) => [path.basename(problem.path), problem.code]));

describe("roots", () => {
  it("lets the stronger root win, down all nine", () => {
    const roots = {
      "ws/skills": "openclaw-workspace",
      "ws/.agents/skills": "agents-skills-project",
      "home/.agents/skills": "agents-skills-personal",
      "home/.skillmoat/skills": "skillmoat-managed",
      "home/.openclaw/skills": "openclaw-managed",
      "home/.openclaw/agents/main/agent/workshop-skills": "openclaw-workshop",
      ours: "skillmoat-bundled",
      "openclaw/skills": "openclaw-bundled",
      extra: "openclaw-extra",
    };
    const files = Object.fromEntries(Object.keys(roots).map((root) => [`${root}/x/SKILL.md`, skillMd("hello-world")]));
    const world = createWorld({ files: { ...files, "openclaw/package.json": "{}", "openclaw/openclaw.mjs": "#!" } });
    fs.symlinkSync(world.at("openclaw/openclaw.mjs"), world.at("bin/openclaw"));
    world.setConfig({ skills: { load: { extraDirs: [world.at("extra")] } } });
    for (const [index, [root, source]] of Object.entries(roots).slice(0, 7).entries()) {
      const info = world.json("skills", "info", "hello-world");
      expect([info.source, info.shadows.length]).toEqual([source, 8 - index]);
      expect(info.shadows.slice(-2)).toEqual([world.at("openclaw/skills/x"), world.at("extra/x")]);
      fs.rmSync(world.at(root), { recursive: true });
    }
  });

  it("loads the current folder's skills only once it is trusted, and says so before", () => {
    const world = createWorld({ files: { "project/skills/a/SKILL.md": skillMd("a"), "project/deep/": "" } });
    const list = (cwd) => world.cli(["skill", "list", "--json"], { cwd: world.at(cwd) });
    expect(row(list("project").json, "a")).toBeUndefined();
    expect(list("project").stderr).toContain(`skillmoat trust ${world.at("project")}`);
    world.cli(["trust"], { cwd: world.at("project") });
    expect(list("project/deep").json).toMatchObject({ workspaceDir: world.at("project") });
    expect(list("project").stderr).toBe("");
    world.cli(["trust", "project", "--remove"]);
    expect(row(list("project").json, "a")).toBeUndefined();
  });

  it("reports what lies too deep, is misnamed, or passes a configured limit", () => {
    const world = createWorld({
      files: {
        "ws/skills/team/notes/SKILL.md": skillMd("notes"),
        "ws/skills/1/2/3/4/5/6/deep/SKILL.md": skillMd("deep"),
        "ws/skills/notepad/SKILL.md.txt": skillMd("notepad"),
        "ws/skills/x/SKILL.md": skillMd("x"),
        "ws/skills/y/SKILL.md": skillMd("y"),
      },
      config: { skills: { limits: { maxSkillsLoadedPerSource: 2 } } },
    });
    const listing = world.json("skills", "list");
    expect(row(listing, "notes").path).toBe(world.at("ws/skills/team/notes"));
    expect(problemCodes(listing)).toMatchObject({ deep: "too_deep", notepad: "misnamed_file", y: "too_many_skills" });
  });
});

describe("links", () => {
  const linkedWorld = () => {
    const world = createWorld({ files: { "ws/other/a/SKILL.md": skillMd("a"), "ws/skills/": "" } });
    fs.symlinkSync(world.at("ws/other/a"), world.at("ws/skills/a"));
    return world;
  };

  it("refuses a link out of the root with the fix, and follows it once the target is trusted", () => {
    const world = linkedWorld();
    expect(world.json("skills", "list").problems).toMatchObject([
      { path: world.at("ws/skills/a"), code: "link_escapes", hint: expect.stringContaining("allowSymlinkTargets") },
    ]);
    world.setConfig({ skills: { load: { allowSymlinkTargets: [world.at("ws/other")] } } });
    expect(world.json("skills", "info", "a")).toMatchObject({ path: world.at("ws/skills/a"), baseDir: world.at("ws/other/a") });
  });

  it("gives the same reason for a refused link in `skills check` as in the listing", () => {
    const world = linkedWorld();
    const [{ message, hint }] = world.json("skills", "list").problems;
    const { status, stdout } = world.cli(["skills", "check"]);
    expect([status, stdout.includes(message), stdout.includes(hint)]).toEqual([1, true, true]);
  });

  it.each(["~", "~/Projects"])("warns about trusting all of %s", (target) => {
    const world = createWorld({ config: { skills: { load: { allowSymlinkTargets: [target] } } } });
    expect(world.json("skills", "list").problems).toMatchObject([{ severity: "warning", code: "wide_link_target" }]);
  });

  it("refuses a SKILL.md that links out of its folder, or is a hard link", () => {
    const world = createWorld({
      files: { "soft.md": skillMd("soft"), "hard.md": skillMd("hard"), "ws/skills/soft/": "", "ws/skills/hard/": "" },
    });
    fs.symlinkSync(world.at("soft.md"), world.at("ws/skills/soft/SKILL.md"));
    fs.linkSync(world.at("hard.md"), world.at("ws/skills/hard/SKILL.md"));
    expect(problemCodes(world.json("skills", "list"))).toEqual({ soft: "file_link_escapes", hard: "hard_link" });
    expect(world.json("skills", "list").problems.find(({ code }) => code === "file_link_escapes").hint).toContain(
      "Link the whole folder",
    );
  });

  it("registers a folder in place, and never replaces another", () => {
    const world = createWorld({ files: { "one/SKILL.md": skillMd("a"), "two/SKILL.md": skillMd("a") } });
    expect(world.cli(["skills", "link", "one"]).status).toBe(0);
    expect(world.json("skills", "link", "two").error.code).toBe("skill_exists");
    expect(world.json("skills", "info", "a")).toMatchObject({ source: "skillmoat-managed", baseDir: world.at("one") });
  });
});

it("loads the rest beside every kind of bad skill", () => {
  const aliases = [..."bcdefghij"].map((name, index) => `${name}: &${name} [${`*${"abcdefghi"[index]},`.repeat(9)}]`).join("\n");
  const world = createWorld({
    files: {
      "ws/skills/good/SKILL.md": skillMd("good"),
      "ws/skills/huge/SKILL.md": skillMd("huge"),
      "ws/skills/nested/SKILL.md": skillMd("nested", `metadata: ${"[".repeat(10_000)}${"]".repeat(10_000)}`),
      "ws/skills/bomb/SKILL.md": skillMd("bomb", `a: &a [x]\n${aliases}`),
      "ws/skills/unclosed/SKILL.md": "---\nname: unclosed\ndescription: Never ends\n",
      "ws/skills/fifo/": "",
      "ws/skills/group/": "",
    },
  });
  fs.truncateSync(world.at("ws/skills/huge/SKILL.md"), 50_000_000);
  execFileSync("mkfifo", [world.at("ws/skills/fifo/SKILL.md")]);
  fs.symlinkSync("self", world.at("ws/skills/self"));
  fs.symlinkSync("..", world.at("ws/skills/group/up"));
  const listing = world.cli(["skills", "list", "--json"]);
  expect([listing.status, row(listing.json, "good").eligible]).toEqual([0, true]);
  expect(problemCodes(listing.json)).toEqual({
    huge: "file_too_large",
    nested: "invalid_frontmatter",
    bomb: "invalid_frontmatter",
    unclosed: "unterminated_frontmatter",
    fifo: "not_a_file",
    self: "link_loop",
    up: "link_loop",
  });
  expect(world.cli(["skills", "check"]).status).toBe(1);
});

describe("the cache", () => {
  async function warmWorld() {
    const world = createWorld({ files: { "ws/skills/a/SKILL.md": skillMd("a") } });
    fs.utimesSync(world.at("ws/skills/a/SKILL.md"), 1000, 1000);
    await sleep(60);
    world.cli(["skills", "list"]);
    const cacheFiles = fs.readdirSync(world.at("home/.skillmoat/cache")).map((name) => world.at("home/.skillmoat/cache", name));
    expect(cacheFiles.some((file) => fs.readFileSync(file, "utf8").includes("About a"))).toBe(true);
    return { world, cacheFiles };
  }

  it("sees an edit that keeps size and modification time", async () => {
    const { world } = await warmWorld();
    fs.writeFileSync(world.at("ws/skills/a/SKILL.md"), skillMd("a").replace("About", "Among"));
    fs.utimesSync(world.at("ws/skills/a/SKILL.md"), 1000, 1000);
    expect(world.json("skills", "info", "a").description).toBe("Among a");
  });

  it("gives exactly what a fresh reading gives", async () => {
    const header = "user-invocable: no\nmetadata: {openclaw: {skillKey: k, emoji: 🧪, os: plan9, requires: {env: [A], pip: b}}}";
    const files = {
      "ws/skills/a/skill.md": skillMd("a", header),
      "ws/skills/b/manifest.yml": "name: b\ndescription: d",
      "ws/skills/c/SKILL.md": "",
    };
    const world = createWorld({ files });
    await sleep(60);
    for (const args of [["list"], ["info", "a"], ["info", "b"]]) {
      fs.rmSync(world.at("home/.skillmoat/cache"), { recursive: true, force: true });
      expect(world.json("skills", ...args)).toEqual(world.json("skills", ...args));
    }
  });

  it("sees a manifest arrive and a skill go", async () => {
    const { world } = await warmWorld();
    world.write({ "ws/skills/a/manifest.yml": "entry: main.js\n" });
    expect(world.json("skills", "info", "a").kind).toBe("typed");
    fs.rmSync(world.at("ws/skills/a"), { recursive: true });
    expect(row(world.json("skills", "list"), "a")).toBeUndefined();
  });

  it.each(["", "{", "null", '{"folders":[1]}'])("rebuilds itself from %j", async (damage) => {
    const { world, cacheFiles } = await warmWorld();
    for (const file of cacheFiles) fs.writeFileSync(file, damage);
    expect(world.json("skills", "info", "a").description).toBe("About a");
  });
});

it("accounts for every real skill, and reads what OpenClaw read", ON_SAMPLE_SKILLS, () => {
  const corpus = fs.readFileSync(path.join(sharedDir, "data/skills.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  const world = createWorld({
    files: Object.fromEntries(corpus.map(({ folder, file, text }) => [`ws/skills/${folder}/${file}`, text])),
  });
  const { skills, problems } = world.json("skills", "list");
  for (const { folder, openclaw } of corpus) {
    const at = (entry) => entry.path === world.at("ws/skills", folder);
    if (openclaw) expect(skills.find(at)).toMatchObject(openclaw);
    else expect(skills.some(at) || problems.some(at), folder).toBe(true);
  }
});

it("says that another tool's manifest hides the skills below it", () => {
  const files = { "ws/skills/group/manifest.yml": "packages: [a]\n", "ws/skills/group/a/SKILL.md": skillMd("a") };
  const { problems } = createWorld({ files }).json("skills", "list");
  expect(problems.find(({ code }) => code === "missing_name").hint).toContain("subfolders are not loaded");
});
