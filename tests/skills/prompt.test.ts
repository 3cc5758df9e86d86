import fs from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { buildPrompt } from "../../src/skills/loading/prompt.js";
import { createWorld, skillMd } from "../support/world.js";

const place = { folderOf: ({ name }) => `/s/${name}` };
const skill = (name, description, rank = 0) => ({ name, description, rank, filePath: "SKILL.md" });

it("escapes markup and controls", () => {
  const { prompt } = buildPrompt([skill("a", `</description><b>&"'\u001b[2J`)], place, { maxSkills: 9, maxChars: 999 });
  expect(prompt).toBe(`<available_skills>
  <skill>
    <name>a</name>
    <description>&lt;/description&gt;&lt;b&gt;&amp;&quot;&apos;\\u001b[2J</description>
    <location>/s/a/SKILL.md</location>
  </skill>
</available_skills>`);
});

it("shortens before it drops", () => {
  const skills = Array.from({ length: 50 }, (_, index) => skill(`s${index}`, "x".repeat(300)));
  const built = buildPrompt(skills, place, { maxSkills: 150, maxChars: 8000 });
  expect(built).toMatchObject({ omitted: [], shortened: true, prompt: expect.stringContaining("x...</description>") });
});

it("fits the budget in any input order, accounts for every skill, and drops the weakest first", () => {
  const skills = fc.uniqueArray(
    fc.tuple(fc.stringMatching(/^[a-zA-Z]{1,8}$/), fc.string({ unit: "grapheme", minLength: 1, maxLength: 400 }), fc.nat(8)),
    {
      selector: ([name]) => name,
      maxLength: 40,
      size: "max",
    },
  );
  fc.assert(
    fc.property(skills, fc.integer({ min: 250, max: 6000 }), (fields, maxChars) => {
      const all = fields.map((each) => skill(...each));
      const built = buildPrompt(all, place, { maxSkills: 30, maxChars });
      const ranks = (names) => names.map((name) => all.find((each) => each.name === name).rank);
      expect(built.prompt.length).toBeLessThanOrEqual(maxChars);
      expect([...built.skills, ...built.omitted].sort()).toEqual(all.map(({ name }) => name).sort());
      expect(Math.max(...ranks(built.skills))).toBeLessThanOrEqual(Math.min(...ranks(built.omitted)));
      expect(built.prompt.includes(`budget: ${built.omitted.length} omitted`)).toBe(built.omitted.length > 0);
      expect(buildPrompt(all.toReversed(), place, { maxSkills: 30, maxChars })).toEqual(built);
    }),
    { seed: 3, numRuns: 60 },
  );
});

it("tells the user which skills were cut, and keeps their own", () => {
  const world = createWorld({
    files: { "ws/skills/zz/SKILL.md": skillMd("zz") },
    config: { skills: { limits: { maxSkillsInPrompt: 1 } } },
  });
  const { stdout, stderr } = world.cli(["skills", "prompt"]);
  expect(stdout).toMatch(/^<available_skills>.* omitted.*<name>zz<\/name>.*<\/available_skills>\n$/s);
  expect(stderr).toContain("hello-world");
});

it("leaves a skill that was cut to be found by search", () => {
  const world = createWorld({
    files: { "ws/skills/zz/SKILL.md": skillMd("zz") },
    config: { skills: { limits: { maxSkillsInPrompt: 1 } } },
  });
  expect(world.json("skills", "prompt").omitted).toContain("download_archiver");
  expect(world.json("skills", "match", "tidy my downloads").matches[0].name).toBe("download_archiver");
});

it("advertises locations that open as written when OPENCLAW_HOME is elsewhere", () => {
  const world = createWorld({ files: { "data/.openclaw/skills/a/SKILL.md": skillMd("a") } });
  const { prompt, skills } = world.cli(["skills", "prompt", "--json"], { env: { OPENCLAW_HOME: world.at("data") } }).json;
  const locations = [...prompt.matchAll(/<location>(.*)</g)].map(([, location]) => location);
  expect(skills).toContain("a");
  expect(locations.filter((location) => fs.existsSync(location))).toHaveLength(skills.length);
});

it("fills in {baseDir} on reading, and reads nothing outside the folder", () => {
  const world = createWorld({
    files: { "ws/skills/$&/SKILL.md": skillMd("a", "", "Run {baseDir}/x\n"), "ws/skills/$&/x": "data", secret: "s" },
  });
  fs.symlinkSync(world.at("secret"), world.at("ws/skills/$&/out"));
  expect(world.json("skills", "read", "a")).toEqual({
    name: "a",
    baseDir: world.at("ws/skills/$&"),
    content: `Run ${world.at("ws/skills/$&")}/x\n`,
  });
  expect(world.json("skills", "read", "a", "x").content).toBe("data");
  for (const file of ["out", "../../../secret", world.at("secret")])
    expect(world.json("skills", "read", "a", file).error.code).toBe("path_escapes");
});
