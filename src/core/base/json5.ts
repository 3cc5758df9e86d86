import JSON5 from "json5";
import { messageOf } from "./errors.js";
import { jsonExcess, MAX_JSON_DEPTH } from "./json-size.js";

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
