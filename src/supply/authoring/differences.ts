import { isRecord } from "../../core/base/records.js";

const shown = (value: unknown): string => (value === undefined ? "nothing" : JSON.stringify(value).slice(0, 200));

/** How `actual` departs from `expected`. An object may have more keys; a list must have the same length. */
export function outputDifferences(expected: unknown, actual: unknown, where: string): string[] {
  if (isRecord(expected) && isRecord(actual)) {
    return Object.entries(expected).flatMap(([key, value]) => outputDifferences(value, actual[key], `${where}.${key}`));
  }
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return expected.flatMap((value, index) => outputDifferences(value, actual[index], `${where}[${index}]`));
  }
  return expected === actual ? [] : [`${where}: expected ${shown(expected)}, got ${shown(actual)}`];
}

/** Compares by path. Null in `expected` is any content, and a folder (`name/`) counts only where `expected` lists it. */
export function treeDifferences(expected: Record<string, string | null>, actual: Record<string, string>): string[] {
  const wrong = Object.entries(expected).flatMap(([file, content]) => {
    if (!Object.hasOwn(actual, file)) return `${file} is missing`;
    return content === null || content === actual[file] ? [] : `${file} holds ${shown(actual[file])}, not ${shown(content)}`;
  });
  const extra = Object.keys(actual).filter((file) => !Object.hasOwn(expected, file) && !file.endsWith("/"));
  return [...wrong, ...extra.map((file) => `${file} is there`)];
}
