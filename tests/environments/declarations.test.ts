import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readDeclaredPackages } from "../../src/skills/format/declared-packages.js";
import { installLinesIn } from "../../src/skills/format/install-lines.js";
import { packageNameOf } from "../../src/skills/format/package-specs.js";
import { parseNpmrc } from "../../src/supply/environments/npm-settings.js";
import { parsePipConfig } from "../../src/supply/environments/python-settings.js";
import { tempDir, writeFiles } from "../support/temp.js";
import { skillWorld } from "./support.js";

const declaredIn = (files) => readDeclaredPackages(writeFiles(tempDir(), files), []);
const REQUIREMENTS = "# Needs\nPillow >= 10, <12  # images\nrich[jupyter]==13.* \\\n  ; python_version > '3.8'\n-r more.txt\n";

test.each([
  ["plain", REQUIREMENTS],
  ["BOM and CRLF", `\uFEFF${REQUIREMENTS.replaceAll("\n", "\r\n")}`],
  ["UTF-16, as PowerShell writes it", Buffer.from(`\uFEFF${REQUIREMENTS}`, "utf16le")],
])("reads requirements: %s", (_name, text) => {
  expect(declaredIn({ "scripts/Requirements.txt": text, "scripts/more.txt": "six\n-r Requirements.txt" })).toMatchObject({
    pip: ["Pillow >= 10, <12", "rich[jupyter]==13.* ; python_version > '3.8'", "six"],
    leftOut: [],
  });
});

test("leaves out addresses, paths and options, and says so without their passwords", () => {
  const lines = [
    "-e .",
    "--index-url https://me:hush@x.invalid",
    "git+https://x.invalid/a",
    "a @ file:///a",
    "a; os_name=='x' --pre",
    "-r ../../x",
    "-r .env",
  ];
  const { pip, npm, leftOut } = declaredIn({
    ".env": "KEY=hush",
    "requirements.txt": lines.join("\n"),
    "pyproject.toml": '[project]\ndependencies = ["own_one", "six"]\n[tool.uv.sources]\nown-one = { path = "." }',
    "package.json": JSON.stringify({
      dependencies: { a: "github:x/y", b: "x/y", c: "workspace:*", d: ">=1 <3" },
      devDependencies: { e: "1" },
    }),
    "assets/package.json": '{"dependencies":{"sample":"1"}}',
    "broken.py": "# /// script\n# dependencies = [\n# ///\n",
  });
  expect([pip, npm, leftOut.length]).toEqual([["six"], ["d@>=1 <3"], lines.length + 5]);
  expect(leftOut.join()).not.toContain("hush");
});

test("no accepted spec can be read as an option, an address or a path", () => {
  const pieces = [
    "a",
    "b1",
    "-",
    "--pre",
    " ",
    "@",
    "/",
    ":",
    ".",
    "..",
    "==",
    "1",
    ";",
    "\n",
    "[x]",
    ".whl",
    ".tgz",
    "$",
    "#",
    "\\",
  ];
  const specs = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => `a${parts.join("")}`);
  const property = fc.property(specs, (spec) => {
    if (packageNameOf("pip", spec)) expect(spec).not.toMatch(/[@/:\n$#\\]| -|^[^;]*\.(whl|tgz)$/);
    if (packageNameOf("npm", spec)) expect(spec).not.toMatch(/[/:\n$#\\]|@\.|\.tgz$/);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test("finds the packages of install lines", () => {
  const text = 'python3 -m pip install -U -r x.txt "a[b]>=1" c 2>&1 && uv add d; `npm i -D @e/f@2 ./g` # h\nnpm init';
  expect(installLinesIn(text)).toEqual([
    { manager: "pip", specs: ["a[b]>=1", "c"] },
    { manager: "pip", specs: ["d"] },
    { manager: "npm", specs: ["@e/f@2"] },
  ]);
});

test("reads the person's pip and npm settings", () => {
  const config =
    "[install]\r\nIndex_URL: 'http://b.invalid' # mine\r\n; note\r\n[global]\r\nindex-url = a\r\nfind-links =\r\n  x\r\n  y\r\n[list]\r\ncert = z";
  expect(parsePipConfig(config)).toEqual({ "index-url": "http://b.invalid", "find-links": " x y" });
  expect(parseNpmrc(`# a=b\r\n//r.invalid/:_authToken = \${TOKEN} ; mine\r\nca="a\\nb"`, { TOKEN: "t#1" })).toEqual([
    ["//r.invalid/:_authToken", "t#1"],
    ["ca", "a\nb"],
  ]);
});

test("a warm listing sees a script gain a declaration, and opens no database", async () => {
  const world = skillWorld({ "scripts/x.py": "print(1)\n", "package.json": '{"type":"module"}' });
  // Files that changed just now are not cached.
  await sleep(50);
  expect([world.status(), world.status()]).toEqual(["none", "none"]);
  world.write({ "ws/skills/tool/scripts/x.py": '# /// script\n# dependencies = ["six"]\n# ///\n' });
  expect(world.status()).toBe("missing");
  expect(world.cli(["skills", "list"]).stdout).toMatch(/tool +needs packages/);
  expect(fs.existsSync(world.at("home/.skillmoat/skillmoat.db"))).toBe(false);
});
