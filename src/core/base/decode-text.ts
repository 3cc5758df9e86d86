import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { invalid } from "./errors.js";

export interface DecodedText {
  /** Without a byte-order mark, and with LF line endings. */
  text: string;
  /** Set where the file is in neither UTF-8 nor UTF-16, so the reader had to guess. */
  guessedEncoding?: string;
}

const LEGACY_ENCODINGS = ["gb18030", "big5", "shift_jis", "euc-kr", "windows-1252", "windows-1251"];
const WIDE_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be"];

/** Decodes text as editors save it: UTF-8, UTF-16, or a common legacy encoding. */
export function decodeText(bytes: Buffer, label: string): DecodedText {
  // ASCII in UTF-16 is valid UTF-8 too.
  if (isUtf8(bytes) && !bytes.subarray(0, 2).includes(0)) return { text: normalise(bytes.toString("utf8")) };
  const { text, encoding } = decodeByGuess(bytes, [...WIDE_ENCODINGS, ...LEGACY_ENCODINGS]);
  if (text === undefined || /[\0\uFFFD]/.test(text)) {
    const known = "UTF-8, UTF-16, GBK, Big5, Shift-JIS, EUC-KR, Windows-1252 or Windows-1251";
    throw invalid("unknown_encoding", `${label} is not text in ${known}.`, "Save it as UTF-8.");
  }
  return { text: normalise(text), ...(LEGACY_ENCODINGS.includes(encoding) && { guessedEncoding: encoding }) };
}

/** A program's output as text. It is never refused, and its line endings stay. */
export function decodeOutput(bytes: Buffer): string {
  return (isUtf8(bytes) ? undefined : decodeByGuess(bytes, LEGACY_ENCODINGS).text) ?? bytes.toString("utf8");
}

function normalise(text: string): string {
  const unmarked = text.charCodeAt(0) === 0xfeff ? text.replace(/^\uFEFF+/, "") : text;
  return unmarked.includes("\r") ? unmarked.replace(/\r\n?/g, "\n") : unmarked;
}

/** The libraries take a fifth of a second to load, and nearly all text is UTF-8, so they load here. */
function decodeByGuess(bytes: Buffer, detectEncodings: string[]): { text?: string; encoding: string } {
  const load = createRequire(import.meta.url);
  const { detect } = load("jschardet") as typeof import("jschardet");
  const iconv = load("iconv-lite") as typeof import("iconv-lite");
  const encoding = detect(bytes, { detectEncodings }).encoding?.toLowerCase() ?? "";
  const isNonsense = LEGACY_ENCODINGS.includes(encoding) && isDamagedUtf8(bytes);
  return isNonsense || !iconv.encodingExists(encoding) ? { encoding } : { text: iconv.decode(bytes, encoding), encoding };
}

/** UTF-8 that was cut inside a character would decode in a legacy encoding too. */
function isDamagedUtf8(bytes: Buffer): boolean {
  const beyondAscii = bytes.toString("utf8", 0, 1 << 20).match(/[^\0-\x7f]/gu) ?? [];
  const damaged = beyondAscii.filter((character) => character === "\uFFFD").length;
  return beyondAscii.length >= 8 && damaged * 4 <= beyondAscii.length;
}
