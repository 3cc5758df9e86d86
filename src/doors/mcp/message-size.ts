import { isRecord } from "../../core/base/records.js";

/** The official client and server drop the connection on a longer message. */
export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
const MAX_RESULT_BYTES = 8 * 1024 * 1024;
const CUT_STEP = 10;

/** No marker is added to a list, as clients check the result against its schema. */
function cutTo(value: unknown, items: number): unknown {
  if (typeof value === "string") return value.slice(0, items * CUT_STEP).replace(/\p{Cs}$/u, "");
  if (Array.isArray(value)) return value.slice(0, items).map((item) => cutTo(item, items));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).slice(0, items);
  return Object.fromEntries(entries.map(([key, item]) => [key, cutTo(item, items)]));
}

/** The result itself where it fits, and otherwise a copy with shorter lists and texts. */
export function fitInMessage(result: Record<string, unknown>): Record<string, unknown> {
  let fitted = result;
  for (let items = 10_000; items >= 1 && Buffer.byteLength(JSON.stringify(fitted)) > MAX_RESULT_BYTES; items /= CUT_STEP) {
    fitted = cutTo(result, items) as Record<string, unknown>;
  }
  return fitted;
}
