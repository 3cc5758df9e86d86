import { invalid, messageOf } from "../../core/base/errors.js";
import { readBoolean } from "../../core/base/loose-values.js";
import { isRecord, ownValue } from "../../core/base/records.js";
import type { Operation } from "../../operations/operation.js";
import { CALLER_PARAMETERS } from "./caller.js";

interface FieldSchema {
  type: string;
  wrapped?: FieldSchema;
}

/**
 * Converts a query parameter to its field's type. A value that doesn't convert stays text, so that validation reports the field.
 */
function typed(schema: FieldSchema | undefined, texts: string[]): unknown {
  const type = (schema?.wrapped ?? schema)?.type;
  const text = texts.at(-1) ?? "";
  if (type === "array") return texts;
  if (type === "boolean") return text === "" || (readBoolean(text) ?? text);
  return type === "number" && text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function inputFromQuery({ input }: Operation, query: URLSearchParams): Record<string, unknown> {
  const names = [...new Set(query.keys())].filter(
    (name) => Object.hasOwn(input.entries, name) || !Object.hasOwn(CALLER_PARAMETERS, name),
  );
  return Object.fromEntries(names.map((name) => [name, typed(ownValue(input.entries, name), query.getAll(name))]));
}

/**
 * A POST takes its input only from the body. An input in the query is refused, since ignoring it could turn a dry run into a real
 * one.
 */
export function inputFromBody(text: string, query: URLSearchParams): Record<string, unknown> {
  const hint = "Send the input as one JSON object in the body.";
  const stray = [...query.keys()].find((name) => !Object.hasOwn(CALLER_PARAMETERS, name));
  if (stray !== undefined) throw invalid("invalid_input", `A POST has no query parameter "${stray}".`, hint);
  let input: unknown;
  try {
    input = text.trim() === "" ? {} : JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    const position = /at position \d+/.exec(messageOf(error))?.[0];
    throw invalid("invalid_json", `The body is not valid JSON${position ? ` ${position}` : ""}.`, hint);
  }
  if (isRecord(input)) return input;
  throw invalid("invalid_input", "The body must be a JSON object.", hint);
}
