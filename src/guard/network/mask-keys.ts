// Masks keys in a server's response. Lengths stay the same, so Content-Length and WebSocket frames remain valid.

import { Transform } from "node:stream";
import { formsOf } from "../secrets/encodings.js";
import { MIN_SECRET_LENGTH } from "../secrets/redactor.js";
import type { GuardedKey } from "../secrets/skill-access.js";

const MASK = "*";
/**
 * A chunk's last bytes are held back only if they match at least this many bytes of a key's start. With a lower limit, a stream
 * could stall on a common letter.
 */
const MIN_HELD_BYTES = 4;

/** Shorter values are not masked: that would corrupt every response that happens to contain the same characters. */
const isMaskable = ({ value }: GuardedKey): boolean => value.trim().length >= MIN_SECRET_LENGTH;

export function formsOfKeys(keys: readonly GuardedKey[]): Buffer[] {
  const forms = keys.filter(isMaskable).flatMap(({ value }) => Object.values(formsOf(value)).flat());
  return [...new Set(forms)].filter((form) => form !== "").map((form) => Buffer.from(form));
}

function masked(bytes: Buffer, forms: readonly Buffer[]): Buffer {
  let copy: Buffer | undefined;
  for (const form of forms) {
    for (let at = bytes.indexOf(form); at !== -1; at = bytes.indexOf(form, at + 1)) {
      copy ??= Buffer.from(bytes);
      copy.fill(MASK, at, at + form.length);
    }
  }
  return copy ?? bytes;
}

/** A redirect that repeats the query must still work, so a key in a header becomes its placeholder again. */
export function maskHeader(value: string, keys: readonly GuardedKey[], forms: readonly Buffer[]): string {
  let text = value;
  for (const key of keys.filter(isMaskable)) {
    text = text.replaceAll(key.value, key.placeholder).replaceAll(encodeURIComponent(key.value), key.placeholder);
  }
  return masked(Buffer.from(text, "latin1"), forms).toString("latin1");
}

/** How many of the last bytes could be the start of an encoded key. */
function unfinishedLength(bytes: Buffer, forms: readonly Buffer[]): number {
  const lengths = forms.map((form) => {
    for (let length = Math.min(form.length - 1, bytes.length); length > 0; length--) {
      const start = bytes.length - length;
      if (bytes[start] === form[0] && form.compare(bytes, start, bytes.length, 0, length) === 0) return length;
    }
    return 0;
  });
  return Math.max(0, ...lengths);
}

export function maskStream(forms: readonly Buffer[]): Transform {
  const longest = Math.max(0, ...forms.map((form) => form.length));
  /** The most recent bytes, unmasked. The last `heldLength` of them have not been passed on yet. */
  let recent: Buffer = Buffer.alloc(0);
  let heldLength = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      const bytes = Buffer.concat([recent, chunk]);
      const start = recent.length - heldLength;
      const unfinished = unfinishedLength(bytes, forms);
      const end = Math.max(start, bytes.length - (unfinished < MIN_HELD_BYTES ? 0 : unfinished));
      heldLength = bytes.length - end;
      recent = Buffer.from(bytes.subarray(Math.max(0, end - longest)));
      done(null, masked(bytes, forms).subarray(start, end));
    },
    flush: (done) => done(null, masked(recent, forms).subarray(recent.length - heldLength)),
  });
}
