import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import { parseSkill } from "../../src/skills/format/parse-skill.js";

const file = (name, content) => content && { name, bytes: Buffer.from(content) };
const parse = (instructions, manifest) =>
  parseSkill({ folderName: "folder", instructions: file("SKILL.md", instructions), manifest: file("manifest.yml", manifest) });
const header = (lines) => parse(`---\n${lines}\n---\nBody.\n`);
const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);

const CLEAN =
  "---\nname: 整理_files\ndescription: 整理下载目录\nmetadata:\n  openclaw:\n    requires:\n      bins: [jq]\n---\nBody.\n";

describe("SKILL.md as people save and type it", () => {
  it.each([
    ["a BOM", `\uFEFF${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["UTF-16 LE", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
    ["UTF-16 BE without a BOM", Buffer.from(CLEAN, "utf16le").swap16()],
    ["blank lines first", `\n  \n${CLEAN}`],
    ["tabs", CLEAN.replaceAll("  ", "\t")],
    ["no-break spaces", CLEAN.replaceAll("  ", "\u00A0\u00A0")],
    ["full-width colons", CLEAN.replace(/: ?/g, "：")],
    ["no space after colons", CLEAN.replaceAll(": ", ":")],
    ["capitalised keys", CLEAN.replace(/\b[a-z](?=[a-z]+:)/g, (letter) => letter.toUpperCase())],
    ["trailing spaces", CLEAN.replaceAll("\n", "  \n")],
  ])("reads a file with %s like a clean one", (_name, content) => {
    expect(parse(content)).toEqual(parse(CLEAN));
    expect(parse(content).definition).toMatchObject({ name: "整理_files", description: "整理下载目录", gates: { bins: ["jq"] } });
  });

  it.each([
    ["gbk", "整理"],
    ["gbk", "查询今天的天气预报"],
    ["gbk", "翻译"],
    ["shift_jis", "ファイルが見つかりません"],
    ["windows-1252", "café déjà vu"],
    ["windows-1252", "Résumé à côté, it’s “fine”"],
    ["big5", "整理下載資料夾裡的檔案"],
    ["shift_jis", "今日の天気を調べます"],
    ["euc-kr", "오늘의 날씨를 확인합니다"],
    ["windows-1251", "Показывает погоду на сегодня"],
    ["windows-1252", "Prépare un résumé des “réunions”"],
  ])("reads %s and says so", (encoding, description) => {
    const reading = parse(iconv.encode(`---\ndescription: ${description}\n---\n`, encoding));
    expect([reading.definition.description, codes(reading)]).toEqual([description, ["legacy_encoding"]]);
  });

  it.each([
    ["Sorts files. Use when: asked to tidy", "Sorts files. Use when: asked to tidy"],
    ['"Quoted" start', '"Quoted" start'],
    ["`gh` wrapper", "`gh` wrapper"],
    ["[beta] Sorts", "[beta] Sorts"],
    ["First: line\n  second line", "First: line second line"],
    ["|\n  Usage:x\n  说明：保留", "Usage:x\n说明：保留"],
    ["007", "007"],
  ])("keeps the description %j, and the gate after it", (written, meant) => {
    const { definition } = header(`description: ${written}\nmetadata: {"openclaw": {"requires": {"bins": ["jq"],},},}`);
    expect(definition).toMatchObject({ name: "folder", description: meant, gates: { bins: ["jq"] } });
  });

  it("names the line of what it can't recover", () => {
    const { definition, diagnostics } = parse("\n---\nname: a\ndescription: one\ndescription: two\n---\n");
    expect(definition).toBeUndefined();
    expect(diagnostics[0]).toMatchObject({ line: 5, message: expect.stringContaining('"description" is given twice') });
  });

  it("reports an unterminated header", () => {
    expect(parse("---\nname: a\ndescription: b\n").diagnostics[0].message).toContain("unterminated frontmatter");
  });

  it("loads a description of 1,025 characters with a warning", () => {
    const reading = header(`description: ${"字".repeat(1025)}`);
    expect([reading.definition.description.length, codes(reading)]).toEqual([1025, ["long_description"]]);
  });
});

describe("gates are never lost in silence", () => {
  it.each(["openclaw", "clawdbot", "clawdis", "moltbot", "clawdhub"])("gates under %s", (namespace) => {
    expect(header(`description: d\nmetadata: {${namespace}: {requires: {env: A, bins: "x, y"}}}`).definition.gates).toMatchObject(
      {
        env: ["A"],
        bins: ["x", "y"],
      },
    );
  });

  it.each([
    'metadata: {"openclaw": {"requires": {"bins": ["jq"]}}',
    `metadata: '{"openclaw": {"requires": '`,
    "metadata: {“openclaw”: {“requires”: {“bins”: [“jq”]}}}",
    "metadata: {openclaw: {requires: [jq]}}",
    "metadata: {openclaw: {requires: {bins: {jq: true}}}}",
    "metadata: {openclaw: [requires]}",
    "metadata:\n  - openclaw:\n      requires:\n        bins: [jq]",
    "  metadata:\n    openclaw:\n      requires:\n        bins: [jq]",
  ])("does not offer a skill with %j ungated", (lines) => {
    const { definition, diagnostics } = header(`description: d\n${lines}`);
    const isHeldBack = definition === undefined || definition.gates.unreadable !== undefined;
    expect(isHeldBack ? diagnostics.length : definition.gates.bins.length).toBeGreaterThan(0);
  });

  it("survives any one-character damage without dropping the gate unannounced", () => {
    const damage = fc.tuple(
      fc.integer({ min: CLEAN.indexOf("metadata"), max: CLEAN.lastIndexOf("\n---") - 1 }),
      fc.constantFrom(...`\t :[]{}"',-`, ""),
    );
    fc.assert(
      fc.property(damage, ([at, character]) => {
        const { definition, diagnostics } = parse(CLEAN.slice(0, at) + character + CLEAN.slice(at + 1));
        expect(definition?.gates.bins.length || diagnostics.length).toBeGreaterThan(0);
      }),
      { seed: 1, numRuns: 1500 },
    );
  });

  it("never throws, and gives a definition exactly when there is no error", () => {
    const piece = fc.constantFrom(
      "---\n",
      "name:",
      "description: ",
      "metadata:",
      "inputs:",
      "\n",
      "  ",
      "{",
      "}",
      "[",
      "&a ",
      "*a",
      "：",
      '"',
      "x",
      "- ",
      "|",
    );
    const text = fc.array(piece, { minLength: 1, maxLength: 40 }).map((pieces) => pieces.join(""));
    fc.assert(
      fc.property(text, text, (first, second) => {
        for (const { definition, diagnostics } of [parse(`---\n${first}\n---\n`), parse(undefined, second)]) {
          expect(definition === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
          expect(codes({ diagnostics })).not.toContain("internal_error");
        }
      }),
      { seed: 2, numRuns: 1000 },
    );
  });
});

describe("manifest.yml", () => {
  const manifest = (lines) => parse(undefined, `name: tool\ndescription: Does it\n${lines}\n`);

  it("needs only a name and a description", () => {
    expect(manifest("").definition.manifest).toEqual({
      inputs: {},
      outputs: {},
      effects: "self",
      permissions: { network: false },
      destructive: false,
      timeoutSeconds: 60,
    });
  });

  it("reads fields in each form, and a version as written", () => {
    const { definition } = manifest(
      "version: 1.10\ninputs:\n  a: int\n  b: {type: Boolean, default: yes}\n  c: {enum: [x, y]}\noutputs: [status]",
    );
    expect(definition.version).toBe("1.10");
    expect(definition.manifest.inputs).toMatchObject({
      a: { type: "integer" },
      b: { default: true },
      c: { type: "string", enum: ["x", "y"] },
    });
    expect(definition.manifest.outputs).toEqual({ status: { required: true } });
  });

  it.each([
    ["inputs:\n  a: {type: strng}", "strng"],
    ["inputs:\n  a: {type: integer, default: many}", "inputs.a.default"],
    ["effects: plna", "effects"],
    ["destructve: true", "destructve"],
    ["timeout: 1 minute", "timeout"],
  ])("refuses %j and names it", (lines, named) => {
    expect(manifest(lines)).toEqual({
      diagnostics: [expect.objectContaining({ severity: "error", message: expect.stringContaining(named) })],
    });
  });

  it("joins the gates of both files", () => {
    const { definition } = parse(CLEAN, "requires: {bins: [python3]}\nentry: main.py\n");
    expect(definition).toMatchObject({ name: "整理_files", gates: { bins: ["jq", "python3"] }, manifest: { entry: "main.py" } });
  });

  it("leaves another tool's manifest alone", () => {
    const reading = parse(CLEAN, "display_information:\n  name: A chat app\n");
    expect([reading.definition.manifest, codes(reading)]).toEqual([undefined, ["foreign_manifest"]]);
  });
});
