// YAML as people type it. A slip whose meaning is plain is mended; anything else is a fault with its line.
import { CORE_SCHEMA, FAILSAFE_SCHEMA, loadAll, type Schema, YAMLException } from "js-yaml";
import { messageOf } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { isRecord } from "../../core/base/records.js";

export type YamlReading = { value: unknown } | { fault: string; line: number };

const MAX_DEPTH = 64;
const MAX_ALIASES = 100;
const MAX_EXPANDED_SIZE = 4_000_000;
const MAX_MENDED_LINES = 5000;

/** Keys that hold prose, so brackets and quotes in them are just characters. */
const PROSE_KEY = /^(name|description|summary|read_when|when[_-]to[_-]use|argument-hint|compatibility|title|label)$/i;
/** Keys under which a value that can't be parsed must never pass as text. */
const STRUCTURE_KEY = /^(metadata|requires|inputs|outputs|permissions|openclaw|clawdbot|clawdis|moltbot|clawdhub)$/i;
/** Top-level keys whose value is text even when it looks like a number: `version: 1.10`, `name: 007`. */
const VERBATIM_KEY = /^(name|description|version)$/i;
// Ranges stand in for Unicode letters, whose class takes milliseconds to compile.
const ENTRY = /^( *)([A-Za-z_À-ӿぁ-힣][\w/.À-ӿぁ-힣-]{0,100})[ \t]*(?:：|:(?!\/\/))[ \t]*(.*)$/;

/** A bracket, or a JSON5 comment before one. */
const OPENS_FLOW = /^\s*([{[]|\/[/*])/;
const FENCE = /^(```|~~~)/;
/** The first is the one that counts where all agree. */
const TAB_WIDTHS = [2, 4, 8] as const;

export function parseYaml(text: string): YamlReading {
  const lines = text.split("\n");
  const reading = FENCE.test(text.trimStart()) ? undefined : parseIndented(text, lines);
  if (reading !== undefined && "value" in reading && typeof reading.value !== "string") return reading;
  const fence = lines.findIndex((line) => FENCE.test(line));
  if (reading !== undefined && fence < 0) return reading;
  return { fault: "it has a Markdown code fence; remove the ``` lines and any text around them", line: Math.max(fence, 0) + 1 };
}

/** Tabs alone nest plainly. Among spaces their width decides what belongs to what, so every width that parses must agree. */
function parseIndented(text: string, lines: string[]): YamlReading {
  const tabbed = lines.findIndex((line) => /^ *\t\s*\S/.test(line));
  const isMixed = tabbed >= 0 && lines.some((line) => /^\t* \s*\S/.test(line));
  if (!isMixed) return parseMending(text, lines, TAB_WIDTHS[0]);
  const readings = TAB_WIDTHS.map((width) => parseMending(text, lines, width));
  const parsed = readings.filter((reading) => "value" in reading);
  const meanings = new Set(parsed.map(({ value }) => squeezed(JSON.stringify(value) ?? "")));
  if (parsed[0] !== undefined && meanings.size === 1) return parsed[0];
  const [first] = readings;
  const mix = "tabs and spaces are mixed in its indentation; replace each tab with spaces";
  if (parsed.length === 0 && first !== undefined && "fault" in first) return { ...first, fault: `${first.fault} (${mix})` };
  return { fault: mix, line: tabbed + 1 };
}

function parseMending(text: string, lines: string[], tabWidth: number): YamlReading {
  const tidied = rewriteEntries(
    lines.map((line) => withPlainListKey(withPlainIndent(line, tabWidth))),
    preferJson5,
  );
  // Untouched text goes first, so that valid YAML means what the standard says.
  const hasSlips = tidied.some((line, index) => squeezed(line) !== squeezed(lines[index] ?? "") && ENTRY.test(line));
  const strict = hasSlips ? undefined : load(text);
  if (strict !== undefined && ("value" in strict || lines.length > MAX_MENDED_LINES)) return strict;
  const retried = load(tidied.join("\n"));
  return "value" in retried || lines.length > MAX_MENDED_LINES ? retried : load(rewriteEntries(tidied, mendValue).join("\n"));
}

function squeezed(line: string): string {
  return line.replace(/[ \t]+/g, " ").trimEnd();
}

function withPlainIndent(line: string, tabWidth: number): string {
  return line.replace(/^[ \t\u00A0\u3000]+/, (indent) =>
    indent.replaceAll("\t", " ".repeat(tabWidth)).replaceAll("\u3000", "  ").replaceAll("\u00A0", " "),
  );
}

/** The first key of a list item, followed by a no-break space. */
function withPlainListKey(line: string): string {
  return line.replace(/^( *- +\w+:)\u00A0/, "$1 ");
}

/** Gets a key and its value's lines, and gives as many lines back, so that faults keep their line numbers. */
type Rewrite = (key: string, value: string[]) => string[];

function asOneLine(meant: unknown, value: string[]): string[] {
  return [JSON.stringify(meant), ...value.slice(1).map(() => "")];
}

/** JSON5 is often valid YAML with another meaning: a comment, or `key:value`, becomes part of a key. */
const preferJson5: Rewrite = (key, value) => {
  const written = value.join("\n");
  const outsideStrings = (): string => written.replace(/"(?:[^"\\\n]|\\.)*"/g, '""');
  if (!STRUCTURE_KEY.test(key) || !OPENS_FLOW.test(written) || !/\/[/*]|\w:\S/.test(outsideStrings())) return value;
  const json = parseJson5(written);
  return "value" in json ? asOneLine(json.value, value) : value;
};

/** Visits each `key: value` with the lines that continue it. The inside of a value is never taken for keys. */
function rewriteEntries(lines: string[], rewrite: Rewrite): string[] {
  const output: string[] = [];
  for (let at = 0; at < lines.length; ) {
    const line = lines[at] ?? "";
    const [, indent = "", key, rest = ""] = ENTRY.exec(line) ?? [];
    const opensFlow = OPENS_FLOW.test(rest === "" ? (lines[at + 1] ?? "") : rest);
    // Anchors, tags and comments can stand between a key and the nested keys below it.
    const holdsValue = key !== undefined && (opensFlow || PROSE_KEY.test(key) || !/^([&!]\S*\s*)?(#.*)?$/.test(rest));
    const isNestedBlock = holdsValue && rest === "" && !opensFlow && indent !== "";
    const end = holdsValue && !isNestedBlock ? endOfValue(lines, at, indent.length, opensFlow) : at + 1;
    if (key === undefined) output.push(line);
    else {
      const [first = "", ...more] = rewrite(key, [rest, ...lines.slice(at + 1, end)]);
      output.push(`${indent}${key}: ${first}`.trimEnd());
      for (const next of more) output.push(next);
    }
    at = end;
  }
  return output;
}

function endOfValue(lines: string[], start: number, indent: number, isFlow: boolean): number {
  const continues = (line: string): boolean =>
    !/\S/.test(line) || line.search(/\S/) > indent || (isFlow && /^\s*[{}[\]"'/]/.test(line));
  let end = start + 1;
  while (end < lines.length && continues(lines[end] ?? "")) end++;
  return end;
}

const mendValue: Rewrite = (key, value) => {
  const written = value.join("\n");
  if ("value" in load(`key: ${written}`)) return value;
  const isFlow = /^\s*[{[]/.test(written);
  const json = isFlow ? parseJson5(written) : undefined;
  if (json !== undefined && "value" in json) return asOneLine(json.value, value);
  // Indented keys below a one-line value may be gates, which must not be swallowed as prose.
  const swallowsKeys = value.slice(1).some((line) => STRUCTURE_KEY.test(ENTRY.exec(line)?.[2] ?? ""));
  const isProse =
    PROSE_KEY.test(key) || (!isFlow && !STRUCTURE_KEY.test(key) && value.slice(1).every((line) => line.trim() === ""));
  if (!isProse || swallowsKeys || /^[|>&]/.test(written)) return value;
  const prose = value.map((line) => line.trim()).filter(Boolean);
  return asOneLine(prose.join(" "), value);
};

function documentsOf(text: string, schema: Schema): unknown[] {
  return loadAll(text, { schema, maxAliases: MAX_ALIASES, maxDepth: MAX_DEPTH }).filter(
    (document) => document !== null && document !== "",
  );
}

function load(text: string): YamlReading {
  try {
    const [value, ...others] = documentsOf(text, CORE_SCHEMA);
    if (others.length > 0) return { fault: "it holds more than one YAML document", line: 1 };
    if (text.includes("*") && expandedSize(value, MAX_EXPANDED_SIZE, MAX_DEPTH) > MAX_EXPANDED_SIZE) {
      return { fault: "its aliases expand to more than 4 MB", line: 1 };
    }
    return { value: isRecord(value) ? withVerbatimText(value, text) : value };
  } catch (error) {
    if (!(error instanceof YAMLException)) return { fault: messageOf(error), line: 1 };
    const line = (error.mark?.line ?? 0) + 1;
    const repeated = error.reason.includes("duplicated") ? ENTRY.exec(text.split("\n")[line - 1] ?? "")?.[2] : undefined;
    return { fault: repeated === undefined ? error.reason : `the key "${repeated}" is given twice`, line };
  }
}

function withVerbatimText(document: Record<string, unknown>, text: string): Record<string, unknown> {
  for (const [key, value] of Object.entries(document)) {
    if (typeof value !== "number" || !VERBATIM_KEY.test(key)) continue;
    const line = text.split("\n").find((candidate) => candidate.startsWith(`${key}:`));
    const written = line === undefined ? undefined : documentsOf(line, FAILSAFE_SCHEMA)[0];
    document[key] = (isRecord(written) && written[key]) || String(value);
  }
  return document;
}

/** Stops counting once past `budget`, so that an alias bomb costs no more than an honest file. */
function expandedSize(value: unknown, budget: number, levels: number): number {
  if (typeof value !== "object" || value === null) return 16 + (typeof value === "string" ? value.length : 0);
  if (levels === 0) return Infinity;
  let size = 16;
  for (const item of Object.values(value)) {
    size += expandedSize(item, budget - size, levels - 1);
    if (size > budget) break;
  }
  return size;
}
