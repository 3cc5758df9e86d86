/** True or false as people write them, or undefined for anything else. */
export function readBoolean(value: unknown): boolean | undefined {
  const text = typeof value === "object" ? "" : String(value).trim();
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : undefined;
}

/** A scalar as trimmed text, or undefined where it is blank or not a scalar. */
export function readScalar(value: unknown): string | undefined {
  const isScalar = typeof value === "string" || typeof value === "number" || typeof value === "boolean";
  return (isScalar && String(value).trim()) || undefined;
}

/** A list of names, given as a list or as comma-separated text. Undefined where it is neither. */
export function readNames(value: unknown): string[] | undefined {
  const items = value === undefined || value === null ? [] : [value].flat();
  if (items.some((item) => typeof item !== "string" && typeof item !== "number")) return undefined;
  return [...new Set(items.flatMap((item) => String(item).split(/[,，、]/)).map((name) => name.trim()))].filter(Boolean);
}

/** Splits a map into the `known` keys, in any letter case, and the rest. `repeated` has keys given in two spellings. */
export function pickKeys<Key extends string>(
  record: Record<string, unknown>,
  known: readonly Key[],
): { values: Partial<Record<Key, unknown>>; unknown: string[]; repeated: Key[] } {
  const picked = { values: {} as Partial<Record<Key, unknown>>, unknown: [] as string[], repeated: [] as Key[] };
  for (const [written, value] of Object.entries(record)) {
    const folded = written.trim().toLowerCase();
    const key = known.find((name) => name.toLowerCase() === folded);
    if (key === undefined) picked.unknown.push(written);
    else if (key in picked.values) picked.repeated.push(key);
    else picked.values[key] = value;
  }
  return picked;
}
