import { execFileSync } from "node:child_process";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, it } from "vitest";
import { shellQuote } from "../../src/core/base/inert-text.js";
import { TERMINAL_CHINESE } from "../../src/doors/cli/chinese/catalog.js";
import { wantsChinese } from "../../src/doors/cli/language.js";
import { layOutTable } from "../../src/doors/cli/table.js";
import { wrap, wrapText } from "../../src/doors/cli/word-wrap.js";

const fragment = fc.constantFrom(
  " ",
  "  ",
  "word",
  "a/long/path/",
  "中文",
  "，",
  "（",
  "）",
  "`",
  "`skillmoat ",
  "'",
  "😀",
  "x".repeat(50),
);
const text = fc.array(fragment, { maxLength: 40, size: "max" }).map((parts) => parts.join(""));
const piece = fc.record({ text, style: fc.constantFrom(undefined, "red"), isCommand: fc.boolean() });
const width = fc.integer({ min: 30, max: 100 });
const plain = (lines) =>
  lines.map((pieces) =>
    pieces
      .map((each) => each.text)
      .join("")
      .trimEnd(),
  );
const ink = (words) => words.replace(/[ '\\]/g, "");

it("fits any line to the width and loses no character", () => {
  const holds = fc.property(fc.array(piece, { maxLength: 4 }), width, fc.nat(40), (pieces, columns, hang) => {
    const lines = plain(wrap(pieces, columns, hang));
    for (const line of lines) expect(stringWidth(line), line).toBeLessThanOrEqual(columns);
    expect(ink(lines.join(""))).toBe(ink(plain([pieces])[0]));
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});

it("fits any table to the width, and loses nothing that must be whole", () => {
  const rows = fc.array(fc.array(fc.record({ text }), { minLength: 1, maxLength: 4 }), { maxLength: 4 });
  const holds = fc.property(rows, width, fc.boolean(), (cells, columns, keepWhole) => {
    const lines = plain(layOutTable(cells, columns, { keepWhole, indent: 2 }));
    for (const line of lines) expect(stringWidth(line), line).toBeLessThanOrEqual(columns);
    if (keepWhole) expect(ink(lines.join(""))).toBe(ink(plain(cells).join("")));
  });
  fc.assert(holds, { seed: 1, numRuns: 300 });
});

it("wraps a command so that a shell reads the same words", () => {
  const words = [
    "%s\\n",
    "two words",
    "it's",
    `/${"long/".repeat(30)}`,
    "a long name/".repeat(12),
    "--flag",
    "项目 资料",
    ...Array(12).fill("more"),
  ];
  const lines = plain(wrap([{ text: ["printf", ...words].map(shellQuote).join(" "), isCommand: true }], 40, 2));
  expect(execFileSync("sh", ["-c", lines.join("\n")], { encoding: "utf8" })).toBe(`${words.slice(1).join("\n")}\n`);
});

it.each([
  ["at words", "one two three four five six seven", "one two three four\nfive six seven"],
  ["under a row's value, so that it forges no row", "  why  aaaa bbbb cccc folder x", "  why  aaaa bbbb\n       cccc folder x"],
  ["never before Chinese punctuation", "一二三四五六七八九十，十一", "一二三四五六七八九\n十，十一"],
])("breaks %s", (_how, before, after) => {
  expect(wrapText(before, 20)).toBe(after);
});

it.each([
  [{ LANG: "zh_CN.UTF-8" }, true],
  [{ LANG: "zh_TW.utf8" }, true],
  [{ LANG: "en_US.UTF-8", LANGUAGE: "zh_CN:en" }, true],
  [{ LANG: "en_US.UTF-8", SKILLMOAT_LANG: "zh" }, true],
  [{ LANG: "zh_CN.UTF-8", SKILLMOAT_LANG: "en" }, false],
  [{ LANG: "zh_CN.UTF-8", LC_ALL: "C" }, false],
  [{ LANG: "zh_CN.UTF-8", LC_MESSAGES: "en_US.UTF-8" }, false],
  [{ LANG: "zh_CN.GBK" }, false],
  [{}, false],
])("takes %j for Chinese: %s", (env, expected) => {
  expect(wantsChinese(env)).toBe(expected);
});

it("loses no value in the terminal's translations", () => {
  const gapsOf = (wording) => [...new Set(wording.match(/\{\d+\}/g))].sort();
  for (const [code, chinese] of Object.entries(TERMINAL_CHINESE)) expect(gapsOf(chinese), code).toEqual(gapsOf(code));
});
