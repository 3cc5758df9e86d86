import { toJsonSchema } from "@valibot/to-json-schema";
import { invalid, type Outcome, toSkillmoatError } from "../../core/base/errors.js";
import type { Text } from "../../core/base/message.js";
import { isRecord } from "../../core/base/records.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { invoke, outcomeOf } from "../invoke.js";
import type { Operation, ResultOf } from "../operation.js";
import { jsonForModel } from "./model-text.js";

export interface ObjectSchema {
  type: "object";
  properties: Record<string, object>;
  required?: string[];
  [keyword: string]: unknown;
}

/** MCP's tool hints. Each must be true of every call that the tool accepts. */
export interface ToolAnnotations {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

export interface ToolResult {
  /** What the command prints with `--json`, whole. */
  structured: Record<string, unknown>;
  /** The result as text for a model, cut to size. */
  text: string;
  /** What the text adds to the result, such as why a key was withheld. */
  notes?: string[];
  outcome: Outcome;
  /** A call that waits for approval is not an error. */
  isError: boolean;
}

export interface AgentTool {
  name: string;
  /** For people, so it is translated. The description is for the model, and stays English. */
  title: Text;
  description: string;
  inputSchema: ObjectSchema;
  outputSchema: ObjectSchema;
  annotations: ToolAnnotations;
  /** Never throws: bad arguments and refusals come back as results, for the model to read. */
  call(context: Context, args: unknown): Promise<ToolResult>;
}

export interface ToolSpec<O extends Operation> extends Pick<AgentTool, "name" | "title" | "description" | "annotations"> {
  /** The operation's input fields that the tool shows a model, or a schema of its own together with `toInput`. */
  input: (keyof O["input"]["entries"] & string)[] | ObjectSchema;
  /** Fields that the tool needs although the operation does not. */
  required?: string[];
  /** Turns the model's arguments into the operation's input. */
  toInput?(args: Record<string, unknown>): unknown;
  /** Default: the result as JSON, cut to size. */
  toText?(result: ResultOf<O>, args: Record<string, unknown>): string;
}

/** Small enough that stdout and stderr fit in a message that MCP clients accept, even if JSON escapes every byte. */
const KEPT_OUTPUT_BYTES = 512 * 1024;
const ERROR_SCHEMA = { type: "object", required: ["code", "message", "hint"] };

function jsonSchemaOf(schema: Operation["output"], typeMode: "input" | "output"): ObjectSchema {
  const { $schema: _dialect, ...converted } = toJsonSchema(schema, { target: "draft-2020-12", errorMode: "ignore", typeMode });
  return JSON.parse(JSON.stringify(converted, portable)) as ObjectSchema;
}

/**
 * Drops what some model servers reject: patterns, which the operation checks again anyway, and the empty schema for "anything".
 */
function portable(key: string, value: unknown): unknown {
  if (key === "propertyNames" || (key === "pattern" && typeof value === "string")) return undefined;
  return key === "additionalProperties" && isRecord(value) && Object.keys(value).length === 0 ? true : value;
}

function inputSchemaOf(operation: Operation, fields: string[], alsoRequired: string[]): ObjectSchema {
  const { properties, required = [] } = jsonSchemaOf(operation.input, "input");
  return {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field, properties[field] ?? {}])),
    required: [...required, ...alsoRequired],
    additionalProperties: false,
  };
}

/** Clients check every structured result against this, so it must admit `{error}` too. */
function outputSchemaOf(operation: Operation): ObjectSchema {
  const { properties, required = [] } = jsonSchemaOf(operation.output, "output");
  if (required.length === 0) return { type: "object", properties };
  return { type: "object", properties, anyOf: [{ required }, { required: ["error"], properties: { error: ERROR_SCHEMA } }] };
}

export function failedCall(thrown: unknown): ToolResult {
  const error = toSkillmoatError(thrown);
  const structured = { error: error.toJSON() };
  return { structured, text: jsonForModel(structured), outcome: error.outcome, isError: true };
}

/** An operation as a tool. */
export function operationTool<O extends Operation>(operation: O, spec: ToolSpec<O>): AgentTool {
  const { name, title, description, annotations, input, required = [], toInput, toText } = spec;
  const inputSchema = Array.isArray(input) ? inputSchemaOf(operation, input, required) : input;
  return {
    name,
    title,
    description,
    annotations,
    inputSchema,
    outputSchema: outputSchemaOf(operation),
    async call(context, args): Promise<ToolResult> {
      // A notice, such as why a key was withheld, is often what the model needs to go on.
      const notices: string[] = [];
      const notice = (message: string): void => {
        notices.push(`Note: ${message}`);
        context.interaction.notice(message);
      };
      try {
        const given = Array.isArray(input) ? checkedArguments(name, inputSchema, args) : argumentsOf(name, args);
        const noting = contextWith(context, {
          interaction: { ...context.interaction, notice, keptOutputBytes: KEPT_OUTPUT_BYTES },
        });
        const result = await invoke(noting, operation, toInput ? toInput(given) : given);
        const outcome = outcomeOf(operation, result);
        const text = [toText ? toText(result, given) : jsonForModel(result), ...notices].join("\n");
        return {
          structured: result as Record<string, unknown>,
          text,
          notes: notices,
          outcome,
          isError: outcome !== "done" && outcome !== "pending",
        };
      } catch (error) {
        return failedCall(error);
      }
    },
  };
}

function argumentsOf(tool: string, args: unknown): Record<string, unknown> {
  const given = args ?? {};
  if (isRecord(given)) return given;
  throw invalid("invalid_input", `The arguments of ${tool} must be a JSON object.`, "Call it again as its schema says.");
}

/** Refuses fields that the tool doesn't list, and drops nulls, which models often write for a field that they mean to omit. */
function checkedArguments(tool: string, { properties, required = [] }: ObjectSchema, args: unknown): Record<string, unknown> {
  const given = Object.fromEntries(Object.entries(argumentsOf(tool, args)).filter(([, value]) => value !== null));
  const stray = Object.keys(given).find((field) => !Object.hasOwn(properties, field));
  const absent = required.find((field) => given[field] === undefined);
  if (stray === undefined && absent === undefined) return given;
  const message = stray === undefined ? `${tool} needs the argument ${absent}.` : `${tool} has no argument "${stray}".`;
  throw invalid("invalid_input", message, `It takes: ${Object.keys(properties).join(", ")}.`);
}

export const READS: ToolAnnotations = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
export const ACTS: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
