import { sha256 } from "../../core/base/digest.js";
import { ownValue } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { type Field, type FieldType, isPathField } from "../../skills/format/fields.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { skillEntry } from "../../skills/loading/status.js";
import { run } from "../runs/operations.js";
import { type AgentTool, type ObjectSchema, operationTool } from "./tool.js";

/** What MCP and the model APIs all accept. */
const LEGAL_NAME = /^[A-Za-z0-9_-]{1,64}$/;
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

/** It depends on the skill's name alone, so that it stays the same whichever other skills there are. */
export function toolNameFor(skill: string, reserved: readonly string[]): string {
  if (LEGAL_NAME.test(skill) && !reserved.includes(skill)) return skill;
  const plain = skill
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^A-Za-z0-9-]+/g, "_")
    .replace(/^_|_$/g, "");
  return `${plain.slice(0, 48) || "skill"}_${sha256(skill).slice(0, 8)}`;
}

const jsonType = (type: FieldType | undefined): string | undefined => (type === "path" ? "string" : type);

function fieldSchema(name: string, field: Field): object {
  const [min, max] = (field.type && BOUNDS[field.type]) ?? [];
  const pathNote = isPathField(name, field) ? "(a path: absolute, from ~, or relative to the workspace)" : undefined;
  return {
    type: jsonType(field.type),
    description: [field.description, pathNote].filter(Boolean).join(" ") || undefined,
    default: field.default,
    enum: field.enum,
    items: field.type === "array" ? { type: jsonType(field.items) } : undefined,
    ...(min && max ? { [min]: field.min, [max]: field.max } : {}),
  };
}

function inputSchemaOf(context: Context, skill: TypedSkill): ObjectSchema {
  const fields = Object.entries(skill.manifest.inputs).filter(([name]) => name !== "preview_only");
  const configured = skillEntry(context, skill).config;
  const needed = fields.filter(([name, field]) => field.required && (ownValue(configured, name) ?? field.default) === undefined);
  const properties = Object.fromEntries(fields.map(([name, field]) => [name, fieldSchema(name, field)]));
  const schema = {
    type: "object",
    properties: { ...properties, preview_only: PREVIEW_ONLY },
    required: needed.map(([name]) => name),
    additionalProperties: false,
  };
  // Drops the keywords that a field does not use.
  return JSON.parse(JSON.stringify(schema)) as ObjectSchema;
}

export function skillTool(context: Context, skill: TypedSkill, name: string): AgentTool {
  const { effects, destructive, permissions } = skill.manifest;
  return operationTool(run, {
    name,
    title: skill.name,
    description: [...skill.description].slice(0, MAX_DESCRIPTION_LENGTH).join(""),
    input: inputSchemaOf(context, skill),
    toInput: (inputs) => ({ name: skill.name, inputs }),
    annotations: {
      readOnlyHint: false,
      // A plan never overwrites and can be undone; a skill that makes its own changes can do anything to its inputs.
      destructiveHint: destructive || effects === "self",
      idempotentHint: false,
      openWorldHint: permissions.network,
    },
  });
}
