import { describe, expect, it } from "vitest";
import { parseArguments } from "../../src/doors/cli/arguments.js";
import { bindPositionals, parseFor } from "../../src/doors/cli/command.js";
import { findCommand } from "../../src/doors/cli/commands/index.js";

const FLAGS = [
  { key: "target_dir", type: "string" },
  { key: "message", type: "string", short: "m" },
  { key: "_x", type: "string" },
  { key: "n", type: "number" },
  { key: "tag", type: "list" },
  { key: "dry", type: "boolean" },
  { key: "noSandbox", type: "boolean" },
];

describe("released forms", () => {
  it.each([
    [["--target-dir=a=b"], { target_dir: "a=b" }],
    [["--target_dir", "a", "--targetDir", "b"], { target_dir: "b" }],
    [["--target-dir="], { target_dir: "" }],
    [["--target-dir=--x"], { target_dir: "--x" }],
    [["--_x", "1"], { _x: "1" }],
    [["-m=hello"], { message: "hello" }],
    [["-m", "-m"], { message: "-m" }],
    [["-m", "--dry=a b"], { message: "--dry=a b" }],
    [["--n", "-3"], { n: -3 }],
    [["--tag", "a", "--tag=b"], { tag: ["a", "b"] }],
    [["--dry", "--no-dry"], { dry: false }],
    [["--dry", "FALSE"], { dry: false }],
    [["--dry=yes"], { dry: true }],
    [["--no-sandbox"], { noSandbox: true }],
    [["--no-sandbox=false"], { noSandbox: false }],
  ])("reads %j", (words, flags) => {
    expect(parseArguments(words, FLAGS, "")).toEqual({ flags, operands: [], afterDashes: [] });
  });

  it("keeps other words in their order, those with a leading dash too", () => {
    expect(parseArguments(["a", "- item", "--dry", "no", "-5x", "--tag", "t", "-", "--", "--n", "--"], FLAGS, "")).toEqual({
      flags: { dry: true, tag: ["t"] },
      operands: ["a", "- item", "no", "-5x", "-"],
      afterDashes: ["--n", "--"],
    });
  });

  it.each([
    [["--message"], "--message needs a value."],
    [["--message", "--dry"], "--message needs a value."],
    [["--message", "--", "a"], "--message needs a value."],
    [["--n", "many"], '--n takes a number, not "many".'],
    [["--dry=maybe"], '--dry takes true or false, not "maybe".'],
    [["-message"], "-message is not an option here."],
    [["--no-message"], "--no-message is not an option here."],
  ])("refuses %j", (words, message) => {
    expect(() => parseArguments(words, FLAGS, "")).toThrow(expect.objectContaining({ code: "bad_usage", message }));
  });
});

describe("several hosts after one --allow-host", () => {
  async function read(name, line) {
    const command = await findCommand(name.split(" "));
    const parsed = parseFor(command, line.split(" "), "");
    return [parsed.flags.allowHost, Object.values(bindPositionals(command, parsed)).flat().join(" ")];
  }

  it.each([
    ["skills grant", "notes --allow-host a.invalid b.invalid --json", ["a.invalid", "b.invalid"], "notes"],
    ["skills grant", "--allow-host a.invalid my.notes", ["a.invalid"], "my.notes"],
    ["try", "--allow-host a.invalid *.b.invalid localhost -- curl x", ["a.invalid", "*.b.invalid", "localhost"], "curl x"],
    ["wrap", "--allow-host a.invalid b.invalid --apply -- agent", ["a.invalid", "b.invalid"], "agent"],
    ["try", "--allow-host a.invalid curl b.invalid", ["a.invalid"], "curl b.invalid"],
    ["try", "--allow-host a.invalid ./run.sh -- -v", ["a.invalid"], "./run.sh -v"],
    ["try", "--allow-host a.invalid git checkout -- a.txt", ["a.invalid"], "git checkout a.txt"],
  ])("%s %s", async (name, line, hosts, rest) => {
    expect(await read(name, line)).toEqual([hosts, rest]);
  });

  it("never takes a stray word of `secrets set` for a host", async () => {
    await expect(read("secrets set", "notes --allow-host a.invalid my.secret")).rejects.toThrow("takes no secret");
  });
});
