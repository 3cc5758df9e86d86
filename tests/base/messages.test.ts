import fs from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { invalid } from "../../src/core/base/errors.js";
import { english, inertLines, joined, msg, quantity, translate } from "../../src/core/base/message.js";
import { CHINESE } from "../../src/core/messages/chinese.js";
import { TERMINAL_CHINESE } from "../../src/doors/cli/chinese/catalog.js";
import { loadAllCommands } from "../../src/doors/cli/commands/index.js";
import { forPerson } from "../../src/doors/cli/language.js";
import { PAGES_IN_CHINESE } from "../../src/hub/pages/chinese.js";
import { createWorld } from "../support/world.js";

const gapsOf = (text) => [...new Set(text.match(/\{\d+\}/g))].sort();
const onChineseTerminal = (text) => forPerson(text, TERMINAL_CHINESE, "/home/me");

it("reads in English as the plain template would, whatever its values hold", () => {
  const value = fc.oneof(fc.string(), fc.constantFrom("{0}", "{1}", "$&", "constructor"));
  fc.assert(
    fc.property(value, value, (a, b) => english(msg`x ${a} y ${msg`(${b})`}`) === `x ${a} y (${b})`),
    { seed: 1 },
  );
});

it("translates wording at every depth but never a value, and falls back to English", () => {
  expect(translate(msg`let ${"clean"} ${joined([quantity(2, "file"), "none"])}`, CHINESE)).toBe("让 clean 2 个文件、none");
  expect(translate(msg`Nobody wrote this: ${quantity(1, "file")}`, CHINESE)).toBe("Nobody wrote this: 1 个文件");
  expect(translate("constructor", CHINESE)).toBe("constructor");
});

it("keeps each value on its own line", () => {
  expect(english(inertLines([msg`a ${msg`${"1\nb 2"}`}`, "c\r"]))).toBe("a 1\\nb 2\nc\\r");
});

it("loses no value in any translation", () => {
  for (const [code, chinese] of Object.entries({ ...TERMINAL_CHINESE, ...PAGES_IN_CHINESE }))
    expect(gapsOf(chinese), code).toEqual(gapsOf(code));
});

it("takes a noun for a count only after a number", () => {
  expect(onChineseTerminal("2 requests")).toBe("2 个请求");
  expect(onChineseTerminal("Nobody wrote these requests")).toBe("Nobody wrote these requests");
});

it.each([
  "Left as it is: it was edited after the run. Its earlier version is /a.",
  "https://r.invalid refused a@1. It says: 不行",
  "warning: the scan found a in b line 1. There is no run 1.",
  "The project is not in the draft: / is the home folder, or holds it.",
  "Progress could not be sent: EPIPE",
])("leaves no English words in %j", (text) => {
  expect(onChineseTerminal(text)).not.toMatch(/[a-z]+ [a-z]+/i);
});

it("has Chinese for the help of every command, argument and flag", async () => {
  const texts = (await loadAllCommands()).flatMap(({ summary, positionals, flags }) => [
    summary,
    ...[...positionals, ...flags].filter(({ help, choices }) => help && help !== choices?.join(", ")).map(({ help }) => help),
  ]);
  expect(texts.filter((text) => !/\p{Script=Han}/u.test(onChineseTerminal(text)))).toEqual([]);
});

it("keeps an address's password out of an error's values", () => {
  const error = invalid("x", msg`${"https://me:hunter2@host.invalid"} does not exist.`, "Check the path.");
  expect(JSON.stringify(error.withTexts())).not.toContain("hunter2");
});

it("describes a request whole in Chinese, with the same English as before", () => {
  const world = createWorld();
  const { description, texts } = world.json("approvals", "show", world.json("exec", "--command", "id > out").approvalId);
  expect(english(texts.description)).toBe(description);
  expect(translate(texts.description, CHINESE)).toMatch(
    /^智能体 main 想在本机上运行一条命令。.*会写入文件；`id` 不在允许列表中。/s,
  );
});

it("has Chinese for every reason that the archiver's page gives for leaving a file", () => {
  const page = fs.readFileSync(new URL("../../skills/download_archiver/README.md", import.meta.url), "utf8");
  const rows = page.slice(page.indexOf("| `reason` |")).split("\n\n")[0].split("\n").slice(2);
  const reasons = rows.flatMap((row) => row.split("|")[1].match(/\w+/g)).map((reason) => reason.replaceAll("_", " "));
  expect(reasons).toContain("partial download");
  expect(reasons.filter((reason) => !Object.hasOwn(CHINESE, reason))).toEqual([]);
});
