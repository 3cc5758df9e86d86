// Loads standard YAML, with limits on nesting and alias expansion.
import { CORE_SCHEMA, FAILSAFE_SCHEMA, loadAll, type Schema, YAMLException } from "js-yaml";
import { messageOf } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/records.js";

export type YamlReading = { value: unknown } | { fault: string; line: number };

const MAX_DEPTH = 64;
const MAX_ALIASES = 100;
const MAX_EXPANDED_SIZE = 4_000_000;

/** Top-level keys whose value is text even when it looks like a number: `version: 1.10`, `name: 007`. */
const VERBATIM_KEY = /^(name|description|version)$/i;
/** A line of `key: value`, also with a full-width colon or no space. Ranges stand in for `\p{L}`, which is slow to compile. */
export const ENTRY = /^(?<indent> *)(?<key>[A-Za-z_À-ӿぁ-힣][\w/.À-ӿぁ-힣-]{0,100})[ \t]*(?:：|:(?!\/\/))[ \t]*(?<rest>.*)$/;

function documentsOf(text: string, schema: Schema): unknown[] {
  return loadAll(text, { schema, maxAliases: MAX_ALIASES, maxDepth: MAX_DEPTH }).filter(
    (document) => document !== null && document !== "",
  );
}

export function loadYaml(text: string): YamlReading {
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
    const repeated = error.reason.includes("duplicated") ? ENTRY.exec(text.split("\n")[line - 1] ?? "")?.groups?.key : undefined;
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

/** Stops counting once past `budget`, so that an alias bomb costs no more than an ordinary file. */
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
