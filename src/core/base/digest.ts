import { isRecord } from "./records.js";

export function sha256(data: string | Uint8Array): string {
  // Loaded on first use: it costs milliseconds, and many commands import this file without hashing anything.
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(data).digest("hex");
}

/** The SHA-256 of a JSON value, whatever the order of its keys. */
export function digestOf(value: unknown): string {
  const sortKeys = (_key: string, item: unknown): unknown =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return sha256(JSON.stringify(value, sortKeys));
}
