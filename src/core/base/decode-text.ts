import { isUtf8 } from "node:buffer";
import { invalid } from "./errors.js";

export interface DecodedText {
  /** Without a byte-order mark, and with LF line endings. */
  text: string;
  /** Set where nothing in the file named its encoding and it was not UTF-8, so the reader had to guess. */
  guessedEncoding?: string;
}

/** Decodes text as editors save it: UTF-8, UTF-16 with or without a BOM, GBK, or Windows-1252. */
export function decodeText(bytes: Buffer, label: string): DecodedText {
  const wide = utf16Encoding(bytes);
  if (wide === undefined && isUtf8(bytes)) return { text: normalise(bytes.toString("utf8")) };
  const encoding = wide ?? (looksLikeGbk(bytes) ? "gb18030" : "windows-1252");
  const text = mayBe(encoding, bytes) ? decodeStrictly(bytes, encoding) : undefined;
  if (text === undefined || text.includes("\0")) {
    throw invalid("unknown_encoding", `${label} is not text in UTF-8, UTF-16, GBK or Windows-1252.`, "Save it as UTF-8.");
  }
  return wide === undefined ? { text: normalise(text), guessedEncoding: encoding } : { text: normalise(text) };
}

function normalise(text: string): string {
  const unmarked = text.charCodeAt(0) === 0xfeff ? text.replace(/^\uFEFF+/, "") : text;
  return unmarked.includes("\r") ? unmarked.replace(/\r\n?/g, "\n") : unmarked;
}

function utf16Encoding([first, second]: Buffer): string | undefined {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return undefined;
}

/** Common Chinese characters are pairs of high bytes; accented Latin letters mostly stand alone between ASCII ones. */
function looksLikeGbk(bytes: Buffer): boolean {
  let paired = 0;
  let alone = 0;
  for (let at = 0; at < bytes.length; at++) {
    if ((bytes[at] ?? 0) < 0x80) continue;
    at++;
    if ((bytes[at] ?? 0) >= 0x80) paired++;
    else alone++;
  }
  return paired > alone;
}

/** UTF-8 with a damaged byte or two would decode in a legacy encoding too, as nonsense. */
function mayBe(encoding: string, bytes: Buffer): boolean {
  if (encoding.startsWith("utf-16")) return true;
  const beyondAscii = bytes.toString("utf8").match(/[^\0-\x7f]/gu) ?? [];
  const damaged = beyondAscii.filter((character) => character === "\uFFFD").length;
  return beyondAscii.length < 8 || damaged * 4 > beyondAscii.length;
}

function decodeStrictly(bytes: Buffer, encoding: string): string | undefined {
  try {
    // Streaming avoids a shortcut in some Node releases that reads Windows-1252 as Latin-1.
    const decoder = new TextDecoder(encoding, { fatal: true });
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}
