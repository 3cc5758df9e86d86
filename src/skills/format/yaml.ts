// YAML as people type it. Three readings are tried, and the first that loads counts:
//   1. the text as it is;
//   2. tidied: plain indentation, `key: ` spelled the standard way, and JSON5 turned into JSON;
//   3. mended: each value that does not load by itself is taken as JSON5 or as prose.
// Every step keeps the number of lines, so a fault names the line of the file.
import { parseJson5 } from "../../core/base/json5.js";
import { ENTRY, loadYaml, type YamlReading } from "./yaml-load.js";

const MAX_MENDED_LINES = 5000;
const TAB_WIDTHS = [2, 4, 8] as const;

/** Keys that hold prose, so brackets and quotes in them are just characters. */
const PROSE_KEY = /^(name|description|summary|read_when|when[_-]to[_-]use|argument-hint|compatibility|title|label)$/i;
/** Keys that hold structured data. If such a value can't be parsed, it must not be accepted as plain text. */
const STRUCTURE_KEY = /^(metadata|requires|inputs|outputs|permissions|openclaw|clawdbot|clawdis|moltbot|clawdhub)$/i;
/** A bracket, or a JSON5 comment before one. */
const OPENS_FLOW = /^\s*([{[]|\/[/*])/;
/** What may stand between a key and the nested keys below it: an anchor or a tag, and a comment. */
const NO_VALUE = /^([&!]\S*\s*)?(#.*)?$/;
const FENCE = /^(```|~~~)/;

/** Returns the value that the author meant, or undefined to keep it as written. `value` may span several lines. */
type Mender = (key: string, value: string) => unknown;

export function parseYaml(text: string): YamlReading {
  const reading = readWithTabs(text);
  const isDocument = "value" in reading && typeof reading.value !== "string";
  const fence = text.split("\n").findIndex((line) => FENCE.test(line));
  if (!FENCE.test(text.trimStart()) && (isDocument || fence < 0)) return reading;
  return { fault: "it has a Markdown code fence; remove the ``` lines and any text around them", line: Math.max(fence, 0) + 1 };
}

/**
 * Indentation with only tabs is unambiguous. If tabs and spaces are mixed, the tab width decides the nesting, so all widths that
 * parse must agree.
 */
function readWithTabs(text: string): YamlReading {
  const lines = text.split("\n");
  const usual = firstThatLoads(text, TAB_WIDTHS[0]);
  const tabbed = lines.findIndex((line) => /^ *\t\s*\S/.test(line));
  if (tabbed < 0 || !lines.some((line) => /^\t* \s*\S/.test(line))) return usual;
  const readings = [usual, ...TAB_WIDTHS.slice(1).map((width) => firstThatLoads(text, width))];
  const loaded = readings.filter((reading) => "value" in reading);
  const meanings = new Set(loaded.map(({ value }) => squeezed(JSON.stringify(value) ?? "")));
  if (loaded[0] !== undefined && meanings.size === 1) return loaded[0];
  const mix = "tabs and spaces are mixed in its indentation; replace each tab with spaces";
  if (loaded.length === 0 && "fault" in usual) return { fault: `${usual.fault} (${mix})`, line: usual.line };
  return { fault: mix, line: tabbed + 1 };
}

function firstThatLoads(text: string, tabWidth: number): YamlReading {
  const lines = text.split("\n");
  const plainLines = lines.map((line) => withPlainSpaces(line, tabWidth));
  const tidied = rewriteValues(plainLines, preferJson5);
  // A typo such as `key:value` can be valid YAML with another meaning, so a text with one skips the first reading.
  const hasTypos = tidied.some((line, index) => ENTRY.test(line) && squeezed(line) !== squeezed(lines[index] ?? ""));
  const asWritten = hasTypos ? undefined : loadYaml(text);
  if (asWritten !== undefined && "value" in asWritten) return asWritten;
  if (lines.length > MAX_MENDED_LINES) return asWritten ?? loadYaml(tidied.join("\n"));
  const retried = loadYaml(tidied.join("\n"));
  return "value" in retried ? retried : loadYaml(rewriteValues(tidied, mendValue).join("\n"));
}

function squeezed(line: string): string {
  return line.replace(/[ \t]+/g, " ").trimEnd();
}

/** Replaces tabs, full-width spaces and no-break spaces in the indentation, and a no-break space after a list item's key. */
function withPlainSpaces(line: string, tabWidth: number): string {
  const plainIndent = (indent: string): string =>
    indent.replaceAll("\t", " ".repeat(tabWidth)).replaceAll("\u3000", "  ").replaceAll("\u00A0", " ");
  return line.replace(/^[ \t\u00A0\u3000]+/, plainIndent).replace(/^( *- +\w+:)\u00A0/, "$1 ");
}

/**
 * Rewrites each `key: value` in standard form. If `mend` returns a value, it is written as one line of JSON. Keys inside a value
 * are left alone.
 */
function rewriteValues(lines: string[], mend: Mender): string[] {
  const output: string[] = [];
  while (output.length < lines.length) {
    const start = output.length;
    const { indent = "", key, rest = "" } = ENTRY.exec(lines[start] ?? "")?.groups ?? {};
    if (key === undefined) {
      output.push(lines[start] ?? "");
      continue;
    }
    const laterLines = lines.slice(start + 1, endOfValue(lines, start, indent, key, rest));
    const meaning = mend(key, [rest, ...laterLines].join("\n"));
    const isMended = meaning !== undefined;
    output.push(`${indent}${key}: ${isMended ? JSON.stringify(meaning) : rest}`.trimEnd());
    for (const line of laterLines) output.push(isMended ? "" : line);
  }
  return output;
}

/** The index of the first line after the value. Nested keys count as separate entries, not as part of the value. */
function endOfValue(lines: string[], start: number, indent: string, key: string, rest: string): number {
  let end = start + 1;
  const isFlow = OPENS_FLOW.test(rest || (lines[end] ?? ""));
  // An indented `description:` with no value may be an input named "description", with nested keys of its own.
  const isProse = PROSE_KEY.test(key) && (rest !== "" || indent === "");
  if (!isFlow && !isProse && NO_VALUE.test(rest)) return end;
  const continues = (line: string): boolean =>
    line.trim() === "" || line.search(/\S/) > indent.length || (isFlow && /^\s*[{}[\]"'/]/.test(line));
  while (end < lines.length && continues(lines[end] ?? "")) end++;
  return end;
}

function asJson5(text: string): unknown {
  const reading = parseJson5(text);
  return "value" in reading ? reading.value : undefined;
}

/** JSON5 is often valid YAML with another meaning: a comment, or `key:value`, becomes part of a key. */
function preferJson5(key: string, value: string): unknown {
  if (!STRUCTURE_KEY.test(key) || !OPENS_FLOW.test(value)) return undefined;
  const outsideStrings = value.replace(/"(?:[^"\\\n]|\\.)*"/g, '""');
  return /\/[/*]|\w:\S/.test(outsideStrings) ? asJson5(value) : undefined;
}

function mendValue(key: string, value: string): unknown {
  if ("value" in loadYaml(`key: ${value}`)) return undefined;
  const isFlow = /^\s*[{[]/.test(value);
  const json = isFlow ? asJson5(value) : undefined;
  if (json !== undefined) return json;
  const lines = value.split("\n");
  const laterLines = lines.slice(1).filter((line) => line.trim() !== "");
  const isProse = PROSE_KEY.test(key) || (!isFlow && !STRUCTURE_KEY.test(key) && laterLines.length === 0);
  // Indented keys below a one-line value may be gates, which must not be swallowed as prose.
  const swallowsKeys = laterLines.some((line) => STRUCTURE_KEY.test(ENTRY.exec(line)?.groups?.key ?? ""));
  if (!isProse || swallowsKeys || /^[|>&]/.test(value)) return undefined;
  return lines
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ");
}
