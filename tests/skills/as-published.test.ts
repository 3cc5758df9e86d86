import fc from "fast-check";
import { expect, test } from "vitest";
import { coerceText, fieldProblem } from "../../src/skills/format/fields.js";
import { parseSkill } from "../../src/skills/format/parse-skill.js";
import { createWorld, skillMd } from "../support/world.js";

const file = (name, text) => ({ name, bytes: Buffer.from(text) });
const parse = (text) => parseSkill({ folderName: "x", instructions: file("SKILL.md", text) });
const parseManifest = (text) => parseSkill({ folderName: "x", manifest: file("manifest.yml", text) });
const rowOf = (world, name) => world.json("skills", "list").skills.find((skill) => skill.name === name);

test("JSON5 comments anywhere in metadata leave its gates as they are", () => {
  const tokens = ["{", '"openclaw":', "{", "requires:", "{", "bins:", "[", "'absent'", "]", "}", "}", "}"];
  const gap = fc.constantFrom("", " ", "\n  ", " // note\n  ", "\n  // why: it's needed\n  ", " /* note */ ");
  fc.assert(
    fc.property(fc.array(gap, { minLength: tokens.length, maxLength: tokens.length }), (gaps) => {
      const metadata = tokens.map((token, index) => gaps[index] + token).join("");
      expect(parse(skillMd("x", `metadata: ${metadata}`)).definition?.gates.bins).toEqual(["absent"]);
    }),
    { seed: 13, numRuns: 500 },
  );
});

test.each([
  "metadata: {\n  // note\n  openclaw: { requires: { bins: [absent] } } }",
  "metadata: { openclaw: {\n  // note\n  requires: { bins: [absent] } } }",
  "metadata: { openclaw: { requires: { /* note */ bins: [absent] } } }",
  "metadata: { openclaw: { os:darwin } }",
  'metadata: "os: darwin"',
])("gates that are neither JSON5 nor YAML keep the skill from being offered: %s", (header) => {
  const { definition } = parse(skillMd("x", header));
  expect(definition === undefined || definition.gates.unreadable !== undefined).toBe(true);
});

test("a description that a # cuts short is a warning", () => {
  const codes = (reading) => reading.diagnostics.map(({ code }) => code);
  expect(codes(parse("---\ndescription: Posts to the #releases channel.\n---\n"))).toEqual(["description_cut"]);
  expect(codes(parse("---\ndescription: Posts notes\n  to the #releases channel.\n---\n"))).toEqual(["description_cut"]);
  expect(codes(parseManifest("name: x\ndescription: Closes issue #1\n"))).toEqual(["description_cut"]);
  expect(codes(parse('---\ndescription: "Posts to #releases in C#"\n---\n'))).toEqual([]);
});

test("comments may come before the header, and faults keep their line", () => {
  expect(parse(`<!-- generated -->\n\n<!-- by\n---\na tool -->\n${skillMd("y")}`).definition.name).toBe("y");
  expect(parse("<!-- generated -->\n---\nname: a\nname: b\n---\n").diagnostics).toMatchObject([{ line: 4 }]);
});

test.each([
  ["name: x\ndescription: y\ninputs:\n  count:\n\ttype: integer\n", /line 5: .*tab/],
  ["```yaml\nname: x\ndescription: y\n```\n", /code fence/],
  ["Here it is:\n\n```yaml\nname: x\ndescription: y\n```\n", /line 3: .*code fence/],
  ["name: x\ndescription: y\n~~~\n", /code fence/],
])("a manifest's slip is named: %j", (text, cause) => {
  expect(parseManifest(text).diagnostics).toMatchObject([{ severity: "error", message: expect.stringMatching(cause) }]);
});

test("tabs with one meaning read as meant, and a fenced SKILL.md is named as such", () => {
  const { inputs } = parseManifest("name: x\ndescription: y\ninputs:\n\tcount:\n\t\ttype: integer\n").definition.manifest;
  expect(inputs.count.type).toBe("integer");
  expect(parse(`\`\`\`markdown\n${skillMd("x")}\`\`\`\n`).diagnostics[0].message).toContain("code fence");
});

test("full-width commas and digits are read, and misplaced quotes are named", () => {
  expect(coerceText({ type: "array" }, "a，b、c, d")).toEqual(["a", "b", "c", "d"]);
  expect(coerceText({ type: "integer" }, "１２")).toBe(12);
  expect(fieldProblem({ type: "integer" }, "1200")).toMatch(/"1200" is text.*1200 without quotes/);
  expect(fieldProblem({ type: "array", items: "boolean" }, [true, "false"])).toContain("false without quotes");
  expect(fieldProblem({ type: "string" }, 7)).toContain("put it in quotes");
  expect(fieldProblem({ type: "integer" }, "many")).toBe("must be a whole number");
});

test("when_to_use reaches the prompt and search, and Codex's policy hides a skill from the model", () => {
  const world = createWorld({
    files: {
      "ws/skills/a/SKILL.md": skillMd("a", "when_to_use: The user mentions a zeppelin"),
      "ws/skills/b/SKILL.md": skillMd("b"),
      "ws/skills/b/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    },
  });
  expect(world.json("skills", "prompt").prompt).toContain("About a - The user mentions a zeppelin");
  expect(world.json("skills", "match", "zeppelin").matches[0].name).toBe("a");
  expect(rowOf(world, "b")).toMatchObject({ modelVisible: false, commandVisible: true });
  world.write({ "ws/skills/b/agents/openai.yaml": "policy:\n  allow_implicit_invocation: true\n" });
  expect(rowOf(world, "b").modelVisible).toBe(true);
  world.write({ "ws/skills/b/agents/openai.yaml": "policy: [\n  allow_implicit_invocation: true\n" });
  expect(rowOf(world, "b").modelVisible).toBe(false);
});

test("a skill in a dot folder is a problem, whose fix loads it", () => {
  const world = createWorld({
    files: { "ws/skills/.curated/a/SKILL.md": skillMd("a"), "ws/skills/.git/x/SKILL.md": skillMd("x") },
  });
  expect(world.json("skills", "list").problems).toMatchObject([
    { path: world.at("ws/skills/.curated/a"), code: "hidden_folder", hint: expect.stringContaining("extraDirs") },
  ]);
  world.setConfig({ skills: { load: { extraDirs: [world.at("ws/skills/.curated")] } } });
  expect(rowOf(world, "a").eligible).toBe(true);
  expect(world.json("skills", "list").problems).toEqual([]);
});

test("in a trusted project the agent's own skills stay, below the project's", () => {
  const world = createWorld({
    files: {
      "kept/SKILL.md": skillMd("kept"),
      "ws/skills/both/SKILL.md": skillMd("both"),
      "project/.agents/skills/both/SKILL.md": skillMd("both"),
    },
  });
  world.json("skills", "install", "./kept");
  const inProject = (...args) => world.cli(["--json", ...args], { cwd: world.at("project") }).json;
  inProject("trust", ".");
  expect(inProject("skills", "info", "kept").path).toBe(world.at("ws/skills/kept"));
  expect(inProject("skills", "info", "both")).toMatchObject({
    source: "agents-skills-project",
    shadows: [world.at("ws/skills/both")],
  });
  expect(inProject("skills", "info", "kept", "--workspace", ".").error.code).toBe("skill_not_found");
  expect(inProject("skills", "uninstall", "kept").path).toBe(world.at("ws/skills/kept"));
});

test("a name that nearly matches an agent or a skill gets a warning", () => {
  const world = createWorld({
    files: { "ws/skills/memo-pad/SKILL.md": skillMd("memo-pad") },
    config: {
      agents: { entries: { "locked-down": { skills: ["memopad"] } } },
      skills: { entries: { "mmo-pad": {}, elsewhere: {} } },
    },
  });
  const warnings = (...args) => world.cli(args).stderr;
  expect(warnings("skills", "list", "--agent", "lockeddown")).toMatch(/"lockeddown".*Did you mean "locked-down"/);
  expect(warnings("skills", "list", "--agent", "locked-down")).toMatch(/"memopad" in agents.*Did you mean "memo-pad"/);
  expect(warnings("skills", "list", "--agent", "writer")).toMatch(/^[^\n]*skills.entries.mmo-pad .*Did you mean "memo-pad"\?\n$/);
  expect(world.json("config", "validate").warnings).toMatchObject([{ key: "skills.entries.mmo-pad" }]);
  expect(warnings("config", "set", "skills.entries.memo-pd.enabled", "false")).toMatch(/^[^\n]*memo-pd .*"memo-pad"\?\n$/);
});
