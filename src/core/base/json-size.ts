// Parsing bracket-heavy JSON takes tens of times the text's size in memory, so large JSON is measured first.

export const MAX_JSON_DEPTH = 64;
export const MAX_JSON_VALUES = 3_000_000;
/** Shorter text can't exhaust the memory. */
const HARMLESS_LENGTH = 1_000_000;

/** Why this JSON text must not be parsed, or undefined where it may be. */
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
