import { isDeepStrictEqual } from "node:util";
import { sha256 } from "../../core/base/digest.js";
import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { type Field, type FieldType, isPathField } from "../../skills/format/fields.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { skillEntry } from "../../skills/loading/status.js";
import { run } from "../runs/operations.js";
import { type AgentTool, type ObjectSchema, operationTool } from "./tool.js";

/** The tool names that MCP and all the model APIs accept. */
const LEGAL_NAME = /^[A-Za-z0-9_-]{1,64}$/;
/** Anthropic's API refuses the whole request if one property name in a schema doesn't match this. */
const LEGAL_KEY = /^[A-Za-z0-9_.-]{1,64}$/;
const MAX_DESCRIPTION_LENGTH = 1024;
const BOUNDS: Partial<Record<FieldType, [min: string, max: string]>> = {
  integer: ["minimum", "maximum"],
  number: ["minimum", "maximum"],
  string: ["minLength", "maxLength"],
  array: ["minItems", "maxItems"],
};
const PREVIEW_ONLY = {
  type: "boolean",
  default: true,
  description: "true only shows what would happen. false applies it, once a person has approved.",
};

/** Derived from the name alone, so that it doesn't change when other skills are added or removed. */
function asciiName(name: string, fallback: string): string {
  const plain = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^A-Za-z0-9-]+/g, "_")
    .replace(/^_|_$/g, "");
  return `${plain.slice(0, 48) || fallback}_${sha256(name).slice(0, 8)}`;
}

export function toolNameFor(skill: string, reserved: readonly string[]): string {
  return LEGAL_NAME.test(skill) && !reserved.includes(skill) ? skill : asciiName(skill, "skill");
}

function schemaKeyFor(input: string): string {
  return LEGAL_KEY.test(input) ? input : asciiName(input, "input");
}

/**
 * Renames a call's arguments from their schema keys to the manifest's input names. A caller may also use those names directly.
 */
function withManifestNames(skill: TypedSkill, given: Record<string, unknown>): Record<string, unknown> {
  const names = new Map(Object.keys(skill.manifest.inputs).map((name) => [schemaKeyFor(name), name]));
  const entries = Object.entries(given).map(([key, value]) => {
    const name = names.get(key) ?? key;
    if (name !== key && Object.hasOwn(given, name) && !isDeepStrictEqual(given[name], value))
      throw invalid("invalid_input", `${key} and ${name} are the same input, with different values.`, `Give only ${key}.`);
    return [name, value];
  });
  return Object.fromEntries(entries);
}

const jsonType = (type: FieldType | undefined): string | undefined => (type === "path" ? "string" : type);

function fieldSchema(name: string, field: Field): object {
  const [min, max] = (field.type && BOUNDS[field.type]) ?? [];
  const pathNote = isPathField(name, field) ? "(a path: absolute, from ~, or relative to the workspace)" : undefined;
  // Instructions and errors use the manifest's name, so the model must see which key it means.
  const nameNote = LEGAL_KEY.test(name) ? undefined : `[${name}]`;
  const bounds = min && max ? { [min]: field.min, [max]: field.max } : {};
  return {
    type: jsonType(field.type),
    description: [nameNote, field.description, pathNote].filter(Boolean).join(" ") || undefined,
    default: field.default,
    enum: field.enum,
    items: field.type === "array" ? { type: jsonType(field.items) } : undefined,
    ...bounds,
  };
}

function inputSchemaOf(context: Context, skill: TypedSkill): ObjectSchema {
  const fields = Object.entries(skill.manifest.inputs).filter(([name]) => name !== "preview_only");
  const configured = skillEntry(context, skill).config;
  const needed = fields.filter(([name, field]) => field.required && (ownValue(configured, name) ?? field.default) === undefined);
  const properties = Object.fromEntries(fields.map(([name, field]) => [schemaKeyFor(name), fieldSchema(name, field)]));
  const schema = {
    type: "object",
    properties: { ...properties, preview_only: PREVIEW_ONLY },
    required: needed.map(([name]) => schemaKeyFor(name)),
    additionalProperties: false,
  };
  // Drops the keywords that a field does not use.
  return JSON.parse(JSON.stringify(schema)) as ObjectSchema;
}

export function skillTool(context: Context, skill: TypedSkill, name: string): AgentTool {
  const { effects, destructive, permissions } = skill.manifest;
  return operationTool(run, {
    name,
    // Passing the name as a message's value keeps it from being translated.
    title: msg`${skill.name}`,
    description: [...skill.description].slice(0, MAX_DESCRIPTION_LENGTH).join(""),
    input: inputSchemaOf(context, skill),
    toInput: (given) => ({ name: skill.name, inputs: withManifestNames(skill, given) }),
    annotations: {
      readOnlyHint: false,
      // A plan never overwrites and can be undone; a skill that makes its own changes can do anything to its inputs.
      destructiveHint: destructive || effects === "self",
      idempotentHint: false,
      openWorldHint: permissions.network,
    },
  });
}
