// The one reader of stored JSON that carries a `version`.

import * as v from "valibot";
import { invalid, type SkillmoatError } from "./errors.js";
import { parseJson5 } from "./json5.js";
import { msg } from "./message.js";
import { readTextIfPresent } from "./read-file.js";
import { isRecord } from "./records.js";

export interface JsonFormat<Value> {
  /** The newest version that this release reads. */
  version: number;
  schema: v.GenericSchema<unknown, Value>;
}

export type VersionedReading<Value> = { value: Value } | { newer: SkillmoatError } | { issue: v.BaseIssue<unknown> };

function newerFormat(file: string, found: number, known: number): SkillmoatError {
  return invalid(
    "newer_format",
    msg`${file} has version ${found}; this skillmoat reads version ${known}.`,
    "Upgrade skillmoat. The file was left as it is.",
  );
}

/** The version is checked first, so that a file from a newer release is never reported as damaged. */
export function checkVersioned<Value>(
  json: unknown,
  file: string,
  { version, schema }: JsonFormat<Value>,
): VersionedReading<Value> {
  const found = isRecord(json) ? Number(json.version) : Number.NaN;
  if (found > version) return { newer: newerFormat(file, found, version) };
  const checked = v.safeParse(schema, json, { abortEarly: true });
  return checked.success ? { value: checked.output } : { issue: checked.issues[0] };
}

export function parseVersioned<Value>(text: string, file: string, format: JsonFormat<Value>): VersionedReading<Value> {
  const reading = parseJson5(text);
  return checkVersioned("value" in reading ? reading.value : undefined, file, format);
}

/** Undefined where there is no such file. */
export function readVersioned<Value>(
  file: string,
  maxBytes: number,
  format: JsonFormat<Value>,
): VersionedReading<Value> | undefined {
  const text = readTextIfPresent(file, maxBytes);
  return text === undefined ? undefined : parseVersioned(text, file, format);
}

/** The schema of a file that only skillmoat writes, and whose version is therefore all that needs a check. */
export function ownFormat<Value>(version: number): v.GenericSchema<unknown, Value> {
  return v.custom<Value>((json) => isRecord(json) && json.version === version);
}
