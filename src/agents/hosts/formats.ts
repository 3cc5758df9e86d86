// Applies a changed document to an agent host's config text, leaving every other byte as it is.
import * as toml from "smol-toml";
import { messageOf } from "../../core/base/errors.js";
import { removeJsonValue, setJsonValue } from "../../core/base/json-edit.js";
import { type Json5Reading, parseJson5 } from "../../core/base/json5.js";
import { isRecord } from "../../core/base/records.js";
import { holdsNoValue } from "../../core/config/config-file.js";
import { mapAt, valueAt } from "../../core/config/key-path.js";
import type { Document } from "./document.js";

export interface Format {
  parse(text: string): Json5Reading;
  patch(text: string, before: Document, after: Document): string;
}

/** One value that is set or, where `after` is undefined, removed. */
export interface Difference {
  steps: string[];
  before: unknown;
  after: unknown;
}

/** Deep equality that ignores prototypes and the order of keys. */
export function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, index) => isSame(item, b[index]));
  if (a instanceof Date || !isRecord(a) || !isRecord(b)) return typeof a === typeof b && String(a) === String(b);
  return Object.keys({ ...a, ...b }).every((key) => isSame(a[key], b[key]));
}

/** The differences between two values, ordered so that they can be applied one by one. */
export function differences(before: unknown, after: unknown, steps: string[] = []): Difference[] {
  if (isSame(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after)) return listDifferences(before, after, steps);
  if (!isRecord(before) || !isRecord(after)) return [{ steps, before, after }];
  return Object.keys({ ...before, ...after }).flatMap((key) => differences(before[key], after[key], [...steps, key]));
}

function listDifferences(before: unknown[], after: unknown[], steps: string[]): Difference[] {
  const found: Difference[] = [];
  const current = [...before];
  for (let index = 0; index < Math.max(current.length, after.length); ) {
    const at = [...steps, `${index}`];
    if (current.length > after.length && !isSame(current[index], after[index])) {
      found.push({ steps: at, before: current[index], after: undefined });
      current.splice(index, 1);
      continue;
    }
    if (!isSame(current[index], after[index])) found.push({ steps: at, before: current[index], after: after[index] });
    index++;
  }
  return found;
}

const json: Format = {
  parse: (text) => (holdsNoValue(text) ? { value: {} } : parseJson5(text)),
  patch(text, before, after) {
    let edited = holdsNoValue(text) ? `${text.trimEnd()}\n{\n}\n`.trimStart() : text;
    for (const { steps, after: value } of differences(before, after))
      edited = value === undefined ? removeJsonValue(edited, steps) : setJsonValue(edited, steps, value);
    return edited;
  },
};

const TABLE_HEADER = /^\s*\[\[?((?:"[^"]*"|'[^']*'|[^\]"'])+)\]\]?\s*(#.*)?$/;

/** The text before the tables at `steps`, and the text after. Comments among them are kept. */
function aroundTables(text: string, steps: string[]): { head: string; tail: string } {
  const parts = { head: "", tail: "" };
  let isInside = false;
  let hasMet = false;
  for (const line of text.split(/(?<=\n)/)) {
    const header = TABLE_HEADER.exec(line.trimEnd())?.[1];
    const keys = header?.match(/"[^"]*"|'[^']*'|[\w-]+/g)?.map((key) => key.replace(/^["']|["']$/g, ""));
    if (keys) isInside = steps.every((step, index) => keys[index] === step);
    hasMet ||= isInside;
    if (!isInside || /^\s*(#|$)/.test(line)) parts[hasMet ? "tail" : "head"] += line;
  }
  return parts;
}

function withTables(text: string, steps: string[], value: unknown): string {
  const { head, tail } = aroundTables(text, steps);
  if (value === undefined) return (head + tail).replace(/\n+$/, "\n");
  const tables = toml.stringify(steps.reduceRight((inner, step) => ({ [step]: inner }), value)).trimEnd();
  const isNew = head === text && text.trim() !== "";
  return `${isNew ? `${text.trimEnd()}\n\n` : head}${tables}\n${tail}`;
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
  patch(text, before, after) {
    // Only Codex has TOML, and these are the tables of its config that skillmoat changes.
    const trustedHooks = Object.keys(mapAt(before, ["hooks", "state"])).map((key) => ["hooks", "state", key]);
    let edited = text;
    for (const steps of [["mcp_servers", "skillmoat"], ["skills", "config"], ...trustedHooks]) {
      const value = valueAt(after, steps);
      if (!isSame(valueAt(before, steps), value)) edited = withTables(edited, steps, value);
    }
    return edited;
  },
};

export function formatOf(file: string): Format {
  return file.endsWith(".toml") ? tomlTables : json;
}
