// Truncates a structured result, keeping its shape, to fit an agent host's size limit or the limit of an MCP message.
import { isRecord } from "../../core/base/records.js";
import { formatKeyPath } from "../../core/config/key-path.js";
import { cutText, ESSENTIALS } from "../../operations/agent-tools/model-text.js";
import { largestFitting } from "../../skills/loading/prompt.js";

type Result = Record<string, unknown>;

export interface Cut {
  field: string;
  unit: "items" | "characters" | "keys";
  /** Where the part that is left out begins. */
  offset: number;
  total: number;
}

const MAX_ITEMS = 1000;
const CHARACTERS_PER_ITEM = 200;
/**
 * No text is cut below `MIN_CHARACTERS` and no object below `MIN_KEYS`, so ids, hints, notes and a result's own fields survive.
 */
const MIN_CHARACTERS = 600;
const MIN_KEYS = 50;
const CUTS_NAMED = 5;
/** These fields keep their end too, since errors tend to come last. */
const KEEPS_ITS_END = /^std(out|err)$/;

export function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The start of a text, never ending in half a character. */
export function headOf(text: string, length: number): string {
  return text.slice(0, length).replace(/\p{Cs}$/u, "");
}

/** No marker is added to a list, as clients check the result against its schema. */
function shortened(value: unknown, items: number, steps: string[], cuts: Cut[]): unknown {
  const note = (unit: Cut["unit"], offset: number, total: number): void => {
    if (offset < total) cuts.push({ field: formatKeyPath(steps), unit, offset, total });
  };
  if (typeof value === "string") {
    const length = Math.max(items * CHARACTERS_PER_ITEM, MIN_CHARACTERS);
    if (value.length <= length) return value;
    const keepsEnd = KEEPS_ITS_END.test(steps.at(-1) ?? "");
    const head = headOf(value, keepsEnd ? length / 2 : length);
    note("characters", head.length, value.length);
    return keepsEnd ? cutText(value, length) : head;
  }
  if (Array.isArray(value)) {
    note("items", items, value.length);
    return value.slice(0, items).map((item, index) => shortened(item, items, [...steps, `${index}`], cuts));
  }
  if (!isRecord(value)) return value;
  const entries = Object.entries(value);
  const keys = Math.max(items, MIN_KEYS);
  note("keys", keys, entries.length);
  const kept = entries.filter(([key], index) => index < keys || ESSENTIALS.includes(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, shortened(item, items, [...steps, key], cuts)]));
}

/** After lists are cut, corrects a draft's count of unlisted changes, and a review's offset of the next page. */
function correctCounts(cut: Result, cuts: Cut[], firstOffset: number): void {
  for (const { field, offset, total } of cuts) {
    if (field === "draft.changes" && isRecord(cut.draft)) cut.draft.omitted = Number(cut.draft.omitted ?? 0) + total - offset;
    if (field === "changes" && "nextOffset" in cut) cut.nextOffset = firstOffset + offset;
  }
}

function noteOn(cuts: Cut[], id: string): string {
  const named = cuts
    .slice(0, CUTS_NAMED)
    .map(({ field, unit, offset, total }) => `${headOf(field, 80)} at ${offset} of ${total} ${unit}`);
  const others = cuts.length > CUTS_NAMED ? `, and ${cuts.length - CUTS_NAMED} more` : "";
  const next = JSON.stringify({ id, field: headOf(cuts[0]?.field ?? "", 80), offset: cuts[0]?.offset });
  return `Cut to fit: ${named.join(", ")}${others}. Counts are of the whole. For the rest, call result_page with ${next}.`;
}

/**
 * As much as fits in `maxBytes`, with a `cutNote` on how to read the rest under `id`. If the result is a page of a review,
 * `firstOffset` is the offset at which that page starts.
 */
export function cutResult(result: Result, maxBytes: number, id: string, firstOffset = 0): Result {
  const cutTo = (source: Result, items: number, cuts: Cut[] = []): Result => {
    const cut = shortened(source, items, [], cuts) as Result;
    correctCounts(cut, cuts, firstOffset);
    return { cutNote: noteOn(cuts, id), ...cut };
  };
  const items = largestFitting(MAX_ITEMS, (count) => bytesOf(cutTo(result, count)) <= maxBytes);
  const cut = cutTo(result, items);
  if (bytesOf(cut) <= maxBytes) return cut;
  // Last resort: keep only the essential fields. Only a typed skill's result can still be too large, and its schema requires no
  // field.
  const essentials = Object.fromEntries(Object.entries(result).filter(([key]) => ESSENTIALS.includes(key)));
  return cutTo(essentials, 0, [{ field: "", unit: "keys", offset: 0, total: Object.keys(result).length }]);
}

/** The official client and server drop the connection on a longer message. */
export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
const MAX_RESULT_BYTES = 8 * 1024 * 1024;
const CUT_STEP = 10;

/** No marker is added to a list, as clients check the result against its schema. */
function cutToFit(value: unknown, items: number): unknown {
  if (typeof value === "string") return headOf(value, items * CUT_STEP);
  if (Array.isArray(value)) return value.slice(0, items).map((item) => cutToFit(item, items));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).slice(0, items);
  return Object.fromEntries(entries.map(([key, item]) => [key, cutToFit(item, items)]));
}

/** The result itself where it fits, and otherwise a copy with shorter lists and texts. */
export function fitInMessage(result: Record<string, unknown>): Record<string, unknown> {
  let fitted = result;
  for (let items = 10_000; items >= 1 && Buffer.byteLength(JSON.stringify(fitted)) > MAX_RESULT_BYTES; items /= CUT_STEP) {
    fitted = cutToFit(result, items) as Record<string, unknown>;
  }
  return fitted;
}
