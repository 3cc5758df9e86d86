import JSON5 from "json5";
import { messageOf } from "./errors.js";

export const MAX_JSON_DEPTH = 64;
const MAX_JSON_VALUES = 3_000_000;
/** Text shorter than this can't exhaust memory when parsed, so it is not measured first. */
const HARMLESS_LENGTH = 1_000_000;

export type Json5Reading = { value: unknown } | { fault: string };

/** Parses JSON or JSON5. A fault names the line and column, and the usual cause where there is one. */
export function parseJson5(text: string): Json5Reading {
  const excess = jsonExcess(text);
  if (excess !== undefined) return { fault: `it ${excess}` };
  try {
    const value = parseEitherDialect(text);
    return isTooDeep(value, MAX_JSON_DEPTH) ? { fault: `it is nested more than ${MAX_JSON_DEPTH} levels deep` } : { value };
  } catch (error) {
    if (text.trimStart().startsWith("```")) return { fault: "it is wrapped in a Markdown code fence; remove the ``` lines" };
    const fault = messageOf(error)
      .replace(/^JSON5: /, "")
      .replace(/ at (\d+):(\d+)$/, " at line $1, column $2");
    const typeset = /'[“”‘’：，｛｝［］]'/.test(fault);
    return { fault: typeset ? `${fault} (use straight quotes and half-width punctuation)` : fault };
  }
}

function parseEitherDialect(text: string): unknown {
  try {
    // The native parser is many times faster, and most files are plain JSON.
    return JSON.parse(text);
  } catch {
    return JSON5.parse(text);
  }
}

export function isTooDeep(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    if (typeof item === "object" && isTooDeep(item, levels - 1)) return true;
  }
  return false;
}

/**
 * Why this JSON text must not be parsed, or undefined where it may be. Parsing bracket-heavy JSON takes tens of times the text's
 * size in memory, so large JSON is measured first.
 */
export function jsonExcess(text: string): string | undefined {
  if (text.length < HARMLESS_LENGTH) return undefined;
  let depth = 0;
  let values = 0;
  let isInString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if (character === ",") values++;
    else if (character === "[" || character === "{") {
      values++;
      depth++;
    }
    if (depth > MAX_JSON_DEPTH) return `is nested more than ${MAX_JSON_DEPTH} levels deep`;
    if (values > MAX_JSON_VALUES) return `holds more than ${MAX_JSON_VALUES.toLocaleString("en")} values`;
  }
  return undefined;
}
