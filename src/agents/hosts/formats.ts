// Changes one entry of a host's config text, leaving every other byte as it is.
import * as toml from "smol-toml";
import { digestOf } from "../../core/base/digest.js";
import { messageOf } from "../../core/base/errors.js";
import { removeJsonValue, setJsonValue } from "../../core/base/json-edit.js";
import { type Json5Reading, parseJson5 } from "../../core/base/json5.js";
import { isRecord } from "../../core/base/records.js";
import { holdsNoValue } from "../../core/config/config-file.js";
import { valueAt } from "../../core/config/key-path.js";

export type Entry = Record<string, unknown>;

export interface Format {
  parse(text: string): Json5Reading;
  set(text: string, steps: string[], entry: Entry): string;
  remove(text: string, steps: string[]): string;
}

const json: Format = {
  parse: (text) => (holdsNoValue(text) ? { value: {} } : parseJson5(text)),
  set(text, steps, entry) {
    if (holdsNoValue(text)) return setJsonValue(`${text.trimEnd()}\n{\n}\n`.trimStart(), steps, entry);
    const reading = parseJson5(text);
    const existing = "value" in reading ? valueAt(reading.value, steps) : undefined;
    if (!isRecord(existing)) return setJsonValue(text, steps, entry);
    const changed = Object.entries(entry).filter(([key, value]) => digestOf([value]) !== digestOf([existing[key]]));
    return changed.reduce((edited, [key, value]) => setJsonValue(edited, [...steps, key], value), text);
  },
  remove: removeJsonValue,
};

const TABLE_HEADER = /^\s*\[\[?([^\]]+)\]\]?\s*(#.*)?$/;

/** The text before the entry's tables, and the text after. Comments among them are kept. */
function aroundTables(text: string, steps: string[]): [before: string, after: string] {
  const parts: [string, string] = ["", ""];
  let [isInside, hasMet] = [false, false];
  for (const line of text.split(/(?<=\n)/)) {
    const keys = TABLE_HEADER.exec(line.trimEnd())?.[1]
      ?.split(".")
      .map((key) => key.trim().replace(/^["']|["']$/g, ""));
    if (keys !== undefined) isInside = steps.every((step, index) => keys[index] === step);
    hasMet ||= isInside;
    if (!isInside || /^\s*(#|$)/.test(line)) parts[hasMet ? 1 : 0] += line;
  }
  return parts;
}

const tomlTables: Format = {
  parse(text) {
    try {
      return { value: toml.parse(text, { integersAsBigInt: "asNeeded" }) };
    } catch (error) {
      // The rest of the message quotes the file, which may hold keys.
      return { fault: `${messageOf(error).split("\n")[0]}${error instanceof toml.TomlError ? ` at line ${error.line}` : ""}` };
    }
  },
  set(text, steps, entry) {
    const [before, after] = aroundTables(text, steps);
    const tables = toml.stringify(steps.reduceRight<Entry>((inner, step) => ({ [step]: inner }), entry)).trimEnd();
    return `${before === text && text.trim() !== "" ? `${text.trimEnd()}\n\n` : before}${tables}\n${after}`;
  },
  remove: (text, steps) => aroundTables(text, steps).join("").replace(/\n+$/, "\n"),
};

export const FORMATS = { json, toml: tomlTables };
