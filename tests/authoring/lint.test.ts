import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { lintSkill } from "../../src/supply/authoring/lint.js";
import { overlapFinder } from "../../src/supply/authoring/overlap.js";
import { ON_SAMPLE_SKILLS } from "../support/parts.js";
import { createWorld, projectDir, sharedDir } from "../support/world.js";

const GOOD = "Converts CSV files to Excel workbooks with typed columns. Use it when the user asks for a spreadsheet.";
const NEIGHBOURS = [{ name: "weather", description: "查询任意城市未来七天的天气预报和空气质量。当用户询问天气时使用。" }];

function lint(files, strict = false) {
  const bundle = {
    files: Object.entries(files).map(([file, text]) => ({ path: file, bytes: Buffer.from(text), executable: false })),
  };
  const findings = lintSkill(bundle, "csv-tools", { strict, maxFileBytes: 256_000, similarSkillOf: overlapFinder(NEIGHBOURS) });
  expect(findings.every(({ fix }) => fix.length > 0)).toBe(true);
  return findings.map(({ rule, severity, line }) => `${severity === "error" ? "error " : ""}${rule}:${line}`);
}

const md = ({ description = GOOD, header = "", body = "Steps." }) => ({
  "SKILL.md": `---\nname: csv-tools\ndescription: ${description}\n${header}\n---\n${body}\n`,
});
const typed = (manifest, code) => ({ "manifest.yml": `name: t\ndescription: ${GOOD}\n${manifest}\n`, "src/main.py": code });
const fenced = (code) => `\`\`\`bash\n${code}\n\`\`\``;

it.each([
  [md({ description: "整理文件" }), ["description-vague:3", "description-no-when:3"]],
  [md({ description: "Converts CSV files to Excel workbooks with typed columns." }), ["description-no-when:3"]],
  [md({ description: "查询任意城市未来七天的天气预报和空气质量。当用户问天气时使用。" }), ["description-overlap:3"]],
  [md({ description: "Use it when the user wants a post in the #general channel" }), ["description-cut:3"]],
  [md({ body: "Run /Users/someone/tools/a.py" }), ["absolute-path:6"]],
  [md({ body: "See [it](references/api.md).\nRun {baseDir}/go.sh." }), ["missing-file:6", "missing-file:7"]],
  [md({ header: "homepgae: https://a.invalid" }), ["unknown-key:4"]],
  [md({ header: "requires: { bins: [jq] }" }), ["misplaced-gate:4"]],
  [md({ header: "metadata: { openclaw: { require: { bins: [jq] } } }" }), ["unknown-key:4"]],
  [md({ header: "metadata: { openclaw: { requires: [jq] } }" }), ["error unreadable-gates:4"]],
  [md({ body: fenced('cat a |\n  jq ".$API_TOKEN"') }), ["undeclared-program:8", "undeclared-variable:8"]],
  [md({ header: "metadata: { a: &a { bins: [jq] }, openclaw: { requires: { <<: *a } } }" }), ["error unreadable-gates:4"]],
  [md({ header: "metadata: { a: &a { os: [win32] }, openclaw: { <<: *a } }" }), ["error unreadable-gates:4"]],
  [
    md({ body: "Open /Users/someone\nor C:/Users/someone/a\nor /opt/tools/a.sh\nand /opt/tools/a.sh" }),
    [6, 7, 8].map((line) => `absolute-path:${line}`),
  ],
  [
    md({ body: fenced("cat <file> --sort hot|new|top\nls [a | b]\nsessions_spawn task\nnpm i -g x\nopenclaw status\nnpm test") }),
    ["undeclared-program:12"],
  ],
  [md({ body: `${fenced("SOCKET=/tmp/a")}\n${fenced('echo "$SOCKET $API_TOKEN"')}` }), ["undeclared-variable:10"]],
  [md({ header: "description: again" }), ["error invalid-frontmatter:4"]],
  [typed("inputs: { target_dir: path }", 'os.rename(a, os.environ["SOME_KEY"])'), ["no-preview:3", "undeclared-variable:1"]],
  [typed("inputs:\n  preview_only: { default: false }", ""), ["no-preview:4"]],
  [typed("entry: src/gone.py", ""), ["error missing-file:3"]],
  [typed("entry: [python3, -u, src/gone.py]", ""), ["error missing-file:3"]],
  [{ "manifest.yml": `name: t\ndescription: ${GOOD}\n`, "tests/cases.yml": "" }, ["error missing-file:1"]],
  [{ ...typed("", ""), "tests/test_main.py": "" }, ["tests-not-run:1"]],
  [md({ body: "Run ~/.claude/skills/csv-tools/go.sh" }), ["install-path:6"]],
])("finds the fault of case %#", (files, expected) => {
  expect(lint(files)).toEqual(expected);
});

it("finds an overlap exactly where comparing every pair does", () => {
  const words = fc.uniqueArray(fc.constantFrom(..."abcdefghijkl".split("").map((letter) => letter.repeat(3))), { minLength: 1 });
  fc.assert(
    fc.property(words, fc.array(words), (own, others) => {
      const overlaps = (other) => (2 * own.filter((word) => other.includes(word)).length) / (own.length + other.length) >= 0.7;
      const find = overlapFinder(others.map((other, index) => ({ name: `${index}`, description: other.join(" ") })));
      const found = find({ name: "own", description: own.join(" ") });
      expect(found === undefined ? !others.some(overlaps) : overlaps(others[found])).toBe(true);
    }),
    { seed: 13, numRuns: 500 },
  );
});

it.each([
  md({ body: 'Keep it in $HOME/.config/skills/a, ~/skills/b, ~/opt/c, ${HOME}/mnt/d or "$HOME"/srv/e.' }),
  md({ body: fenced("umask 077\nulimit -n 64\npushd a\nshopt -s nullglob\nreadlink b") }),
  typed("entry: [python3, src/main.py, --out, result.json]", ""),
  md({ description: "把 CSV 文件转换成带格式的 Excel 工作簿。当用户需要表格时使用。" }),
  md({ description: '"Use it when the user wants a post in the #general channel"' }),
  {
    ...md({ body: "Run {baseDir}/scripts/a.sh, see https://a.invalid/home/x/scripts/b.sh and /usr/bin/env." }),
    "scripts/a.sh": "f() { :; }\nf",
  },
  md({
    header: "metadata: { openclaw: { requires: { bins: [jq], env: [TOKEN] } } }",
    body: fenced('OUT=a; jq "$TOKEN $OUT $HOME ${OPTIONAL:-x}"'),
  }),
  typed("inputs:\n  target_dir: path\n  preview_only: { default: true }", 'os.rename(a, os.environ.get("LEVEL", "1"))'),
])("passes the look-alike %#", (files) => {
  expect(lint(files)).toEqual([]);
});

it("adds the specification only when strict", () => {
  const files = { "SKILL.md": `---\nname: CSV_tools\ndescription: ${GOOD}\nversion: 1\n---\n` };
  expect([lint(files), lint(md({}), true)]).toEqual([[], []]);
  expect(lint(files, true)).toEqual(["error spec-name:2", "error spec-name:2", "error spec-key:4"]);
});

it("has nothing to say about the bundled skills", () => {
  expect(createWorld().json("skills", "lint", path.join(projectDir, "skills")).findings).toEqual([]);
});

it("raises no error on a real skill that loads", ON_SAMPLE_SKILLS, () => {
  const corpus = fs.readFileSync(path.join(sharedDir, "data/skills.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  const world = createWorld({
    files: Object.fromEntries(corpus.map(({ folder, file, text }) => [`ws/skills/${folder}/${file}`, text])),
  });
  const loaded = new Set(world.json("skills", "list").skills.map((skill) => path.basename(skill.path)));
  const { status, json } = world.cli(["skills", "lint", "ws/skills", "--json"]);
  expect([status, json.skills]).toEqual([1, corpus.length]);
  expect(json.findings.filter(({ severity, file }) => severity === "error" && loaded.has(path.dirname(file)))).toEqual([]);
});

it("names the tests that `skills test` does not run", () => {
  const files = { "a/SKILL.md": md({})["SKILL.md"], "a/tests/test_a.py": "", "a/src/a.test.js": "", "a/tests/data.py": "" };
  const world = createWorld({ files });
  expect(world.json("skills", "test", "./a").error.message).toContain("src/a.test.js, tests/test_a.py.");
  world.write({ "a/tests/cases.yml": "requests: { finds: [convert csv to excel] }" });
  expect(world.json("skills", "test", "./a")).toMatchObject({ passed: 1, notRun: ["src/a.test.js", "tests/test_a.py"] });
});
