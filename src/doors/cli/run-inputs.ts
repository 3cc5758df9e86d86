import { decodeText } from "../../core/base/decode-text.js";
import { invalid } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { msg } from "../../core/base/message.js";
import { resolveUserPath } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import type { Machine } from "../../core/config/machine.js";
import { coerceText, type Field, type Fields, MAX_INPUT_BYTES } from "../../skills/format/fields.js";
import type { Flag } from "./arguments.js";
import type { Arguments } from "./command.js";
import { readStdin } from "./stdio.js";

function helpFor(field: Field): string {
  const bounds = [field.min === undefined ? "" : `min ${field.min}`, field.max === undefined ? "" : `max ${field.max}`];
  const required = field.required ? "required" : "";
  const presence = field.default === undefined ? required : `default: ${JSON.stringify(field.default)}`;
  return `${field.description ?? ""} (${[field.type, presence, ...bounds].filter(Boolean).join(", ")})`.trim();
}

export function inputFlags(fields: Fields): Flag[] {
  return Object.entries(fields).map(([key, field]) => ({
    key,
    label: key,
    type: flagTypeOf(field),
    help: helpFor(field),
    choices: field.enum?.map(String),
  }));
}

async function inputText(source: string, machine: Machine): Promise<string> {
  if (source === "-") return decodeText(await readStdin(MAX_INPUT_BYTES), "Standard input").text;
  if (!source.startsWith("@")) return source;
  const text = readTextIfPresent(resolveUserPath(source.slice(1), machine.homeDir, machine.cwd), MAX_INPUT_BYTES);
  if (text !== undefined) return text;
  throw invalid("file_not_found", msg`There is no file ${source.slice(1)}.`, "Check the path after --input @.");
}

/** A typed skill's inputs: the JSON from `--input`, overridden by the flags for single inputs. */
export async function gatherInputs(
  source: unknown,
  flags: Arguments,
  fields: Fields,
  machine: Machine,
): Promise<Record<string, unknown>> {
  const reading = typeof source === "string" ? parseJson5(await inputText(source, machine)) : { value: {} };
  if ("fault" in reading || !isRecord(reading.value)) {
    const message = "fault" in reading ? msg`--input is not valid JSON: ${reading.fault}.` : msg`--input must be a JSON object.`;
    throw invalid("invalid_input", message, `Write it like --input '{"name": "value"}', @FILE, or - for standard input.`);
  }
  const inputs = reading.value;
  for (const [name, field] of Object.entries(fields).filter(([key]) => Object.hasOwn(flags, key))) {
    const typed = flags[name] as string | string[] | boolean;
    if (Array.isArray(typed)) inputs[name] = typed.flatMap((text) => coerceText(field, text));
    else inputs[name] = typeof typed === "string" ? coerceText(field, typed) : typed;
  }
  return inputs;
}

function flagTypeOf({ type }: Field): "boolean" | "list" | "string" {
  if (type === "boolean") return "boolean";
  return type === "array" ? "list" : "string";
}
