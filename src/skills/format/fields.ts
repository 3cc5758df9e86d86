import { parseJson5 } from "../../core/base/json5.js";
import { readBoolean } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";

export const FIELD_TYPES = ["string", "boolean", "integer", "number", "path", "array", "object"] as const;
export type FieldType = (typeof FIELD_TYPES)[number];

/** An input or an output of a typed skill. */
export interface Field {
  /** Absent for an output that may have any type. */
  type?: FieldType;
  required: boolean;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  /** Bounds of a number, or of the length of a string or an array. */
  min?: number;
  max?: number;
  /** The type of an array's elements. */
  items?: FieldType;
}

export type Fields = Record<string, Field>;

const TYPE_CHECKS: Record<FieldType, [name: string, holds: (value: unknown) => boolean]> = {
  string: ["text", (value) => typeof value === "string"],
  path: ["a path", (value) => typeof value === "string" && value.trim() !== "" && !value.includes("\0")],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  integer: ["a whole number", (value) => Number.isSafeInteger(value)],
  number: ["a number", (value) => Number.isFinite(value)],
  array: ["a list", (value) => Array.isArray(value)],
  object: ["an object", isRecord],
};

/** Explains a value that is wrong only because it is quoted: `"1200"` looks like a number to whoever sent it. */
function quotingHint(field: Field, value: unknown): string {
  const { type = "string" } = field;
  const isText = type === "string" || type === "path";
  if (isText && (typeof value === "number" || typeof value === "boolean"))
    return `, but ${value} is a ${typeof value}; put it in quotes`;
  if (typeof value !== "string" || !TYPE_CHECKS[type][1](coerceText(field, value))) return "";
  if (type === "array" || type === "object")
    return `, but it is text (a string); write it as a JSON ${type}, with no quotes around it`;
  return `, but ${JSON.stringify(value.slice(0, 40))} is text (a string); write ${coerceText(field, value)} without quotes`;
}

/** Why a value doesn't fit its field, as the end of a sentence. Undefined if it fits. */
export function fieldProblem(field: Field, value: unknown): string | undefined {
  const { type, items, min, max } = field;
  if (type && !TYPE_CHECKS[type][1](value)) return `must be ${TYPE_CHECKS[type][0]}${quotingHint(field, value)}`;
  if (items && Array.isArray(value) && !value.every(TYPE_CHECKS[items][1]))
    return `must hold ${TYPE_CHECKS[items][0]} in every place${quotingHint(
      { type: items, required: true },
      value.find((item) => !TYPE_CHECKS[items][1](item)),
    )}`;
  const choices = field.enum;
  if (choices && ![value].flat().every((item) => choices.includes(item))) return `must be one of: ${choices.join(", ")}`;
  let size = value;
  if (typeof value === "string") size = [...value].length;
  if (Array.isArray(value)) size = value.length;
  const verb = typeof value === "number" ? "be" : "have a length of";
  if (typeof size === "number" && min !== undefined && size < min) return `must ${verb} at least ${min}`;
  return typeof size === "number" && max !== undefined && size > max ? `must ${verb} at most ${max}` : undefined;
}

/** Path inputs decide which of the user's files a typed skill is given access to. */
export function isPathField(name: string, field: Field): boolean {
  return field.type === "path" || field.items === "path" || (field.type === "string" && /_(dir|path|file)$/.test(name));
}

export const MAX_INPUT_BYTES = 8 * 1024 * 1024;

/**
 * Converts text from a flag or a variable to the field's type. Text that doesn't fit is returned unchanged, so that validation
 * reports it.
 */
export function coerceText(field: Field, text: string): unknown {
  if (field.type === "boolean") return readBoolean(text) ?? text;
  if (field.type === "integer" || field.type === "number") {
    // A Chinese or Japanese keyboard types full-width digits.
    const digits = text.replace(/[＋－．０-９]/g, (wide) => wide.normalize("NFKC"));
    return /^\s*[-+]?[\d.]+(e[-+]?\d+)?\s*$/i.test(digits) ? Number(digits) : text;
  }
  if (field.type !== "array" && field.type !== "object") return text;
  const reading = /^\s*[[{]/.test(text) ? parseJson5(text) : undefined;
  if (reading !== undefined && "value" in reading) return reading.value;
  if (field.type === "object" || reading !== undefined) return text;
  // Paths are not split at commas, since a file name can contain one.
  const parts = field.items === "path" ? [text] : text.split(/[,，、]/).map((part) => part.trim());
  return parts.filter(Boolean).map((part) => coerceText({ type: field.items, required: true }, part));
}
