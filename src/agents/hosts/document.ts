// Edits to an agent host's parsed config. Each leaves other keys alone, and removes maps and lists that it has emptied.
import { isDeepStrictEqual } from "node:util";
import { invalid } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/records.js";
import { formatKeyPath, valueAt } from "../../core/config/key-path.js";

export type Document = Record<string, unknown>;

function wrongType(steps: readonly string[], expected: string): Error {
  return invalid(
    "invalid_host_config",
    `${formatKeyPath(steps)} is not ${expected}`,
    "Correct the file, then run the command again.",
  );
}

/** Sets a value or, for `undefined`, removes it. */
export function put(document: Document, steps: readonly string[], value: unknown): void {
  if (value === undefined) {
    remove(document, steps);
    return;
  }
  let map = document;
  for (const [depth, step] of steps.slice(0, -1).entries()) {
    const inner = (Object.hasOwn(map, step) && map[step]) || {};
    if (!isRecord(inner)) throw wrongType(steps.slice(0, depth + 1), "a map of keys");
    map[step] = inner;
    map = inner;
  }
  map[steps.at(-1) ?? ""] = value;
}

function remove(document: Document, steps: readonly string[]): void {
  const parentSteps = steps.slice(0, -1);
  const parent = valueAt(document, parentSteps);
  const key = steps.at(-1);
  if (key === undefined || !isRecord(parent) || !Object.hasOwn(parent, key)) return;
  delete parent[key];
  if (Object.keys(parent).length === 0) remove(document, parentSteps);
}

export function listAt(document: unknown, steps: readonly string[]): unknown[] {
  const value = valueAt(document, steps) ?? [];
  if (!Array.isArray(value)) throw wrongType(steps, "a list");
  return value;
}

/** Replaces the items that `isOurs` matches with `item`, or else appends it. With `undefined`, it only removes them. */
export function putItem(document: Document, steps: readonly string[], isOurs: (item: unknown) => boolean, item: unknown): void {
  const before = listAt(document, steps);
  const after = before.filter((each) => !isOurs(each));
  const position = before.findIndex(isOurs);
  if (item !== undefined) after.splice(position < 0 ? after.length : position, 0, item);
  if (!isDeepStrictEqual(before, after)) put(document, steps, after.length > 0 ? after : undefined);
}

export function putWord(document: Document, steps: readonly string[], word: string, isWanted: boolean): void {
  putItem(document, steps, (item) => item === word, isWanted ? word : undefined);
}

/** One thing that `connect` puts into an agent host's config. A part is up to date if `set` changes nothing. */
export interface Part {
  /** What `connect --check` calls it. */
  name: "server" | "permissions" | "guard" | "skills" | "install-policy" | "hidden-skills";
  file: string;
  /** Adds the part to the document or, if `isWanted` is false, removes it. */
  set(document: Document, isWanted: boolean): void;
}
