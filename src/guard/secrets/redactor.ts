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
  /** With `cut`, the text lost its end to a limit, so the start of a secret at its end goes too. */
  text(text: string, cut?: boolean): string;
  /** A copy of a JSON value with every string in it redacted. */
  value<T>(value: T): T;
  stream(): StreamRedactor;
}

type Span = [start: number, end: number];

/** Hides known values as they are, and as they look inside JSON, a URL or base64. */
export function createRedactor(secrets: Iterable<string>): Redactor {
  const forms = [...new Set([...secrets].filter((secret) => secret.trim().length >= MIN_SECRET_LENGTH).flatMap(formsOf))];
  // Streams are matched as Latin-1, one character a byte, so binary output passes unchanged.
  const byteForms = forms.map((form) => Buffer.from(form).toString("latin1"));

  const text = (input: string, cut = false): string => {
    const spans = spansIn(input, forms);
    const tail = cut ? unfinishedFrom(input, forms) : input.length;
    return mask(input, input.length - tail >= MIN_SECRET_LENGTH ? [...spans, [tail, input.length]] : spans);
  };
  const value = (item: unknown): unknown => {
    if (typeof item === "string") return text(item);
    if (typeof item !== "object" || item === null || forms.length === 0) return item;
    return Array.isArray(item)
      ? item.map(value)
      : Object.fromEntries(Object.entries(item).map(([key, inner]) => [text(key), value(inner)]));
  };
  return { text, value: value as Redactor["value"], stream: () => streamRedactor(byteForms) };
}

function formsOf(secret: string): string[] {
  const bare = secret.trim();
  const json = JSON.stringify(bare).slice(1, -1);
  const asciiJson = json.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const bytes = Buffer.from(bare);
  // The last characters of base64 depend on what follows the secret.
  const base64 = bytes.toString("base64").slice(0, Math.floor((bytes.length * 4) / 3));
  return [bare, json, asciiJson, encodeURIComponent(bytes.toString()), base64];
}

function streamRedactor(forms: readonly string[]): StreamRedactor {
  let held = "";
  /** How much of `held` belongs to a secret whose marker is already out. */
  let masked = 0;
  const release = (upTo: number): Buffer => {
    const spans = spansIn(held, forms).filter(([start]) => start < upTo);
    const output = mask(held.slice(0, upTo), spans, masked);
    masked = spans.reduce((furthest, [, end]) => Math.max(furthest, end), Math.max(masked, upTo)) - upTo;
    held = held.slice(upTo);
    return Buffer.from(output, "latin1");
  };
  return {
    write(chunk) {
      if (forms.length === 0) return chunk;
      held += chunk.toString("latin1");
      return release(unfinishedFrom(held, forms));
    },
    end: () => release(held.length),
  };
}

function spansIn(text: string, forms: readonly string[]): Span[] {
  const spans: Span[] = [];
  for (const form of forms) {
    for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1)) spans.push([at, at + form.length]);
  }
  return spans;
}

/** Where the longest ending of `text` starts that more text could turn into a secret. */
function unfinishedFrom(text: string, forms: readonly string[]): number {
  let earliest = text.length;
  for (const form of forms) {
    const first = form.charAt(0);
    let at = text.indexOf(first, Math.max(0, text.length - form.length + 1));
    while (at >= 0 && at < earliest && !form.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
    if (at >= 0) earliest = Math.min(earliest, at);
  }
  return earliest;
}

/** Overlapping secrets become one marker, so that no part of either shows. */
function mask(text: string, spans: readonly Span[], alreadyMasked = 0): string {
  let output = "";
  let done = alreadyMasked;
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (start >= done) output += text.slice(done, start) + REDACTED;
    done = Math.max(done, end);
  }
  return output + text.slice(done);
}
