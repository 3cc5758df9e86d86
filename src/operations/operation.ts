import * as v from "valibot";
import type { Outcome } from "../core/base/errors.js";

/** `read` changes nothing, `act` does, and `grant` widens what someone may do. No agent ever gets `grant`. */
export type Authority = "read" | "act" | "grant";

export type InputSchema = v.StrictObjectSchema<v.ObjectEntries, undefined>;

export interface Operation<
  Input extends InputSchema = InputSchema,
  Output extends v.GenericSchema = v.GenericSchema,
  Id extends string = string,
> {
  /** Such as `skills.list`. Its handler is listed under this id in `handlers.ts`. */
  id: Id;
  authority: Authority;
  /** Operations are the operator's alone unless they say otherwise. */
  openToAgents?: true;
  summary: string;
  input: Input;
  /** Describes the result for tool schemas and OpenAPI, and gives the handler its type. */
  output: Output;
  /** For results that can report something other than success. */
  outcome?(result: v.InferOutput<Output>): Outcome;
}

/** What a handler receives, what a caller sends, and what comes back. */
export type InputOf<O extends Operation> = v.InferOutput<O["input"]>;
export type RequestOf<O extends Operation> = v.InferInput<O["input"]>;
export type ResultOf<O extends Operation> = v.InferOutput<O["output"]>;

export function defineOperation<Input extends InputSchema, Output extends v.GenericSchema, Id extends string>(
  operation: Operation<Input, Output, Id>,
): Operation<Input, Output, Id> {
  return operation;
}

/** A field with the text that help, tool schemas and OpenAPI show for it. */
export function described<Schema extends v.GenericSchema>(
  description: string,
  schema: Schema,
): v.SchemaWithPipe<readonly [Schema, v.DescriptionAction<v.InferOutput<Schema>, string>]> {
  return v.pipe(schema, v.description(description));
}

/** A switch that is off unless it is given. */
export function flag(description: string): v.OptionalSchema<v.GenericSchema<boolean>, undefined> {
  return v.optional(described(description, v.boolean()));
}

/** A `Message`. Its values are strings, numbers or further messages. */
export const MessageSchema = v.object({ code: v.string(), values: v.array(v.any()) });

/** The schema of a result's `texts`, which repeats the named fields as translatable messages. */
export function textsOf<Field extends string>(
  ...fields: Field[]
): v.OptionalSchema<v.ObjectSchema<Record<Field, typeof MessageSchema>, undefined>, undefined> {
  const entries = Object.fromEntries(fields.map((field) => [field, MessageSchema]));
  return v.optional(v.object(entries as Record<Field, typeof MessageSchema>));
}

const MAX_SHORT_TEXT = 4096;

/** A name, id or path. */
export const ShortText = v.pipe(
  v.string(),
  v.nonEmpty("must not be empty"),
  v.maxLength(MAX_SHORT_TEXT, `must have at most ${MAX_SHORT_TEXT} characters`),
  v.regex(/^[^\0]*$/, "must not hold a NUL character"),
);

export const Strings = v.array(v.string());
