// What can be told of Windows without running it. tests/windows has the rest.
import fc from "fast-check";
import { expect, it } from "vitest";
import { slashedPath } from "../../src/core/base/paths.js";
import { windowsLaunch } from "../../src/core/base/windows-command.js";
import { plainWords } from "../../src/guard/rules/command-setup.js";
import { createWorld } from "../support/world.js";

const TEXT = fc.string({ unit: fc.constantFrom(..."ab \t\"'\\&|<>^%!()$;=\n"), maxLength: 12 });
const SEEDED = { seed: 1, numRuns: 5000 };

it.each([
  ['git commit -m "a & b"', ["git", "commit", "-m", "a & b"]],
  ['"C:\\Program Files\\x.exe"  --out="a b" ""', ["C:\\Program Files\\x.exe", "--out=a b", ""]],
  ...["a & b", "a 'b'", "a %X%", 'a "%X%"', 'a "b', 'a "b\\" c"', 'a "b""c"', "a\nb", "a ^b"].map((text) => [text, undefined]),
])("the plain words of %s", (text, words) => {
  expect(plainWords(text)).toEqual(words);
});

it("plain text has nothing outside its quotes that cmd.exe acts on", () => {
  const isInert = (text) => plainWords(text) === undefined || !/["&|<>^%!()\n]/.test(text.trim().replace(/"[^"%!\n]*"/g, ""));
  fc.assert(fc.property(TEXT, isInert), SEEDED);
});

it("a batch file's command line has no operator outside quotes, and no variable", () => {
  const check = (argument) => {
    const launch = () => windowsLaunch(["C:\\a b\\x.CMD", argument], "C:\\").args.at(-1).slice(1, -1);
    if (/["%!\n]/.test(argument)) expect(launch).toThrow("batch file");
    else expect(launch().replace(/"[^"]*"/g, "")).toMatch(/^ [ab\\]*$/);
  };
  fc.assert(fc.property(TEXT, check), SEEDED);
  expect(() => windowsLaunch(["C:\\x.cmd"], "\\\\server\\share")).toThrow("network folder");
});

it("a path has one spelling on Windows, and is left alone elsewhere", () => {
  const spellings = ["c:\\a\\..\\.b", "/c/a/../.b", "\\\\?\\c:\\a\\..\\.b", "c:/a. /../.b."];
  expect(spellings.map((word) => slashedPath(word, "win32"))).toEqual(spellings.map(() => "c:/a/../.b"));
  expect(spellings.map((word) => slashedPath(word, "linux"))).toEqual(spellings);
});

it("a strict guard never lets bash's reading of PowerShell text admit it", () => {
  const world = createWorld();
  world.cli(["approvals", "allowlist", "add", "echo"]);
  function decisionOf(tool) {
    const event = {
      hook_event_name: "PreToolUse",
      cwd: world.workspace,
      tool_name: tool,
      tool_input: { command: "echo a\\;whoami" },
    };
    const { stdout } = world.cli(["hook", "claude-code", "--strict"], { input: JSON.stringify(event) });
    return JSON.parse(stdout).hookSpecificOutput?.permissionDecision;
  }
  expect(["Bash", "PowerShell"].map(decisionOf)).toEqual([undefined, "deny"]);
});
