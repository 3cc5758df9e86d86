import * as v from "valibot";
import { isRecord, ownValue } from "../base/records.js";
import { describeIssue } from "../base/schema-issue.js";
import { closestName } from "../base/suggest.js";
import { configError } from "./config-file.js";
import { formatKeyPath } from "./key-path.js";
import { type Config, ConfigSchema, OWN_FILE_ONLY } from "./schema.js";
import { PathSetting } from "./value-types.js";

export interface ConfigWarning {
  file: string;
  key: string;
  message: string;
}

export interface ConfigOrigin {
  file: string;
  /** Our own file may have only known keys. OpenClaw's has many more, which are ignored. */
  isOwn: boolean;
  resolvePath(text: string): string;
}

/** Real OpenClaw keys that skills gate on, or that resemble ours. They are never reported as typos. */
const OPENCLAW_KEYS = new Set(
  `auth browser channels commands cron gateway hooks logging mcp memory messages meta model models name nodeHost plugins talk ui
   web store reset dmScope mainKey ssh shellEnv`.split(/\s+/),
);

interface SchemaNode {
  type: string;
  wrapped?: SchemaNode;
  entries?: Record<string, SchemaNode>;
  item?: SchemaNode;
  value?: SchemaNode;
}

/** The part of a document that skillmoat reads, checked, with its paths made absolute. */
export function readKnownKeys(document: Record<string, unknown>, origin: ConfigOrigin, warnings: ConfigWarning[]): Config {
  function reportUnknown(steps: string[], known: string[]): void {
    const name = steps.at(-1) ?? "";
    const key = formatKeyPath(steps);
    const isTop = steps.length === 1;
    const isVariable = steps.length === 2 && steps[0] === "env";
    if (isVariable || (OPENCLAW_KEYS.has(name) && (isTop || !origin.isOwn))) return;
    const meant = closestName(name, known);
    const advice = meant === undefined ? `The keys there are: ${known.join(", ")}.` : `Did you mean "${meant}"?`;
    // Skills may gate on any top-level key, so one that resembles none of ours is allowed.
    if (origin.isOwn && !(isTop && meant === undefined)) throw configError(origin.file, `${key} is not a setting`, advice);
    if (origin.isOwn || meant !== undefined) {
      warnings.push({ file: origin.file, key, message: `${key} is not a skillmoat setting. ${advice}` });
    }
  }

  /** OpenClaw treats a blank path as unset. */
  function isBlankPath(schema: SchemaNode, value: unknown): boolean {
    return !origin.isOwn && (schema.wrapped ?? schema) === PathSetting && typeof value === "string" && value.trim() === "";
  }

  function select(schema: SchemaNode, value: unknown, steps: string[]): unknown {
    const { wrapped, entries, item, value: valueSchema } = schema;
    if (wrapped) return select(wrapped, value, steps);
    if (schema === PathSetting && typeof value === "string" && value.trim() !== "") return origin.resolvePath(value.trim());
    if (item && Array.isArray(value))
      return value.flatMap((element, index) =>
        isBlankPath(item, element) ? [] : [select(item, element, [...steps, `${index}`])],
      );
    if (!entries && !valueSchema) return value;
    if (Array.isArray(value)) {
      throw configError(origin.file, `${formatKeyPath(steps)} must be an object, not a list`, "Correct the value.");
    }
    if (!isRecord(value)) return value;
    const selected: [string, unknown][] = [];
    for (const [key, element] of Object.entries(value)) {
      const child = valueSchema ?? ownValue(entries, key);
      const childSteps = [...steps, key];
      if (child === undefined) reportUnknown(childSteps, Object.keys(entries ?? {}));
      else if (!isBlankPath(child, element) && (origin.isOwn || !OWN_FILE_ONLY.includes(childSteps.join("."))))
        selected.push([key, select(child, element, childSteps)]);
    }
    return Object.fromEntries(selected);
  }

  const checked = v.safeParse(ConfigSchema, select(ConfigSchema, document, []), { abortEarly: true });
  if (checked.success) return checked.output;
  const { key, complaint } = describeIssue(checked.issues[0]);
  throw configError(origin.file, `${key} ${complaint}`, "Correct the value, or remove the key.");
}
