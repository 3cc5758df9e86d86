import { invalid } from "../base/errors.js";
import { msg } from "../base/message.js";
import { isRecord, ownValue } from "../base/records.js";

const MAX_KEY_LENGTH = 1000;
const STEP = /\.?(?:\["([^"]*)"\]|\['([^']*)'\]|\[([^\]]+)\]|"([^"]*)"|([^.[\]]+))/y;

/** Splits `agents.list[0].id` or `skills.entries["a.b"].enabled` into its steps. */
export function parseKeyPath(key: string): string[] {
  const steps: string[] = [];
  const step = new RegExp(STEP);
  do {
    const text = key.length > MAX_KEY_LENGTH ? undefined : step.exec(key)?.slice(1).find(Boolean);
    if (text === undefined || text === "__proto__") {
      const hint = 'Write it like skills.load.watch, agents.list[0].id or skills.entries["a.b"].enabled.';
      throw invalid("invalid_key", msg`"${key.slice(0, 100)}" is not a config key.`, hint);
    }
    steps.push(text);
  } while (step.lastIndex < key.length);
  return steps;
}

export function formatKeyPath(steps: readonly string[]): string {
  const written = steps.map((step, index) => {
    if (/[.[\]]/.test(step)) return `["${step}"]`;
    return index === 0 ? step : `.${step}`;
  });
  return written.join("");
}

export function valueAt(document: unknown, steps: readonly string[]): unknown {
  let value = document;
  for (const step of steps) {
    value = typeof value === "object" && value !== null ? ownValue(value as Record<string, unknown>, step) : undefined;
  }
  return value;
}

/** The object at `steps`, or an empty one if the value is missing or is not an object. */
export function mapAt(document: unknown, steps: readonly string[]): Record<string, unknown> {
  const value = valueAt(document, steps);
  return isRecord(value) ? value : {};
}
