import { isRecord, ownValue } from "./records.js";

/** Merges `over` into `under`: objects merge recursively, and any other value replaces. */
export function mergeDeep<T>(under: T, over: T): T {
  if (!isRecord(under) || !isRecord(over)) return over === undefined ? under : over;
  const keys = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeDeep(ownValue(under, key), ownValue(over, key))])) as T;
}
