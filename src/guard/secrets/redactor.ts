import type { Forms } from "./encodings.js";
import { formsOf } from "./encodings.js";

const REDACTED = "[redacted]";

/** Shorter values, such as `1` or `true`, would blank out ordinary text. */
export const MIN_SECRET_LENGTH = 6;

/** Redacts one stream. Only bytes that may begin a secret are held back. */
export interface StreamRedactor {
  write(chunk: Buffer): Buffer;
  /** Returns what was held back. */
  end(): Buffer;
}

export interface Redactor {
  /** Pass `cut` if the text was truncated: a partial secret at its end is then redacted too. */
  text(text: string, cut?: boolean): string;
  /** A JSON value with every string in it redacted. */
  value<T>(value: T): T;
  stream(): StreamRedactor;
}

type Span = [start: number, end: number];

const SPACING = /[ \t\r\n]+/g;
/** A stream holds back a possible line-wrapped secret only once this much of it has matched, so that prompts are not delayed. */
const MIN_HELD_LENGTH = 6;
/** The most output characters, spacing included, that any encoder writes for one character of a secret. */
const MAX_SPREAD = 8;

/** Hides known values as they are, and in each common encoding. */
export function createRedactor(secrets: Iterable<string>): Redactor {
  const each = [...new Set(secrets)].filter((secret) => secret.trim().length >= MIN_SECRET_LENGTH).map(formsOf);
  const forms: Forms = {
    exact: [...new Set(each.flatMap(({ exact }) => exact))],
    folded: [...new Set(each.flatMap(({ folded }) => folded))],
  };
  // Streams are matched as Latin-1, one character a byte, so binary output passes unchanged.
  const asBytes = (form: string): string => Buffer.from(form).toString("latin1");

  const text = (input: string, cut = false): string => {
    const spans = spansIn(input, forms);
    const tail = cut ? unfinishedFrom(input, forms).holdFrom : input.length;
    return mask(input, input.length - tail >= MIN_SECRET_LENGTH ? [...spans, [tail, input.length]] : spans);
  };
  const mapTexts = (item: unknown, map: (text: string) => string): unknown => {
    if (typeof item === "string") return map(item);
    if (typeof item !== "object" || item === null) return item;
    return Array.isArray(item)
      ? item.map((inner) => mapTexts(inner, map))
      : Object.fromEntries(Object.entries(item).map(([key, inner]) => [map(key), mapTexts(inner, map)]));
  };
  const value = (item: unknown): unknown => {
    if (each.length === 0) return item;
    // Search all the strings at once first: that is far cheaper than one search per string of a large plan.
    const texts = new Set<string>();
    mapTexts(item, (inner) => texts.add(inner) && inner);
    return spansIn([...texts].join("\0"), forms).length === 0 ? item : mapTexts(item, text);
  };
  const stream = (): StreamRedactor => streamRedactor({ exact: forms.exact.map(asBytes), folded: forms.folded.map(asBytes) });
  return { text, value: value as Redactor["value"], stream };
}

function streamRedactor(forms: Forms): StreamRedactor {
  /**
   * The end of the stream, where a secret may have begun. Its first `shown` characters are already written, and are kept only to
   * recognise a secret that continues.
   */
  let held = "";
  let shown = 0;
  /** How much of `held` is part of a secret whose marker was already written. */
  let masked = 0;
  const release = (keepFrom: number, holdFrom: number): Buffer => {
    const upTo = Math.max(holdFrom, shown);
    const spans = spansIn(held, forms).filter(([start, end]) => start < upTo && end > shown && shown < upTo);
    const output = mask(held.slice(0, upTo), spans, shown, masked);
    masked = spans.reduce((furthest, [, end]) => Math.max(furthest, end), masked) - keepFrom;
    shown = upTo - keepFrom;
    held = held.slice(keepFrom);
    return Buffer.from(output, "latin1");
  };
  return {
    write(chunk) {
      if (forms.exact.length === 0) return chunk;
      held += chunk.toString("latin1");
      const { keepFrom, holdFrom } = unfinishedFrom(held, forms);
      return release(keepFrom, holdFrom);
    },
    end: () => release(held.length, held.length),
  };
}

function occurrences(text: string, forms: readonly string[]): Span[] {
  const spans: Span[] = [];
  for (const form of forms) {
    for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1)) spans.push([at, at + form.length]);
  }
  return spans;
}

/** The offset in the text of each character that is not whitespace. */
function nonSpaceOffsets(text: string): Uint32Array {
  const offsets = new Uint32Array(text.length);
  let count = 0;
  for (let at = 0; at < text.length; at++) if (!" \t\r\n".includes(text.charAt(at))) offsets[count++] = at;
  return offsets;
}

function spansIn(text: string, { exact, folded }: Forms): Span[] {
  if (exact.length === 0) return [];
  const found = occurrences(text.replace(SPACING, ""), folded);
  const offsets = found.length > 0 ? nonSpaceOffsets(text) : [];
  return [...occurrences(text, exact), ...found.map(([start, end]): Span => [offsets[start] ?? 0, (offsets[end - 1] ?? 0) + 1])];
}

/** The start of the longest suffix of `text` that could still grow into one of the forms. */
function prefixFrom(text: string, forms: readonly string[]): number {
  let earliest = text.length;
  for (const form of forms) {
    const first = form.charAt(0);
    let at = text.indexOf(first, Math.max(0, text.length - form.length + 1));
    while (at >= 0 && at < earliest && !form.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
    if (at >= 0) earliest = Math.min(earliest, at);
  }
  return earliest;
}

/** `keepFrom` is where a secret may have begun. `holdFrom` is where that is likely enough to delay the output. */
function unfinishedFrom(text: string, { exact, folded }: Forms): { keepFrom: number; holdFrom: number } {
  const longest = folded.reduce((most, form) => Math.max(most, form.length), 0);
  const start = Math.max(0, text.length - longest * MAX_SPREAD);
  const tail = text.slice(start);
  const unspaced = tail.replace(SPACING, "");
  const at = prefixFrom(unspaced, folded);
  const foldedFrom = at < unspaced.length ? start + (nonSpaceOffsets(tail)[at] ?? 0) : text.length;
  const exactFrom = prefixFrom(text, exact);
  const isHeld = unspaced.length - at >= MIN_HELD_LENGTH || !/\s$/.test(text);
  return { keepFrom: Math.min(exactFrom, foldedFrom), holdFrom: isHeld ? Math.min(exactFrom, foldedFrom) : exactFrom };
}

/** The text from `shown` on. Overlapping secrets become one marker, so that no part of either shows. */
function mask(text: string, spans: readonly Span[], shown = 0, alreadyMasked = 0): string {
  let output = "";
  let masked = alreadyMasked;
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (start >= masked) output += text.slice(Math.max(masked, shown), Math.max(start, shown)) + REDACTED;
    masked = Math.max(masked, end);
  }
  return output + text.slice(Math.max(masked, shown));
}
