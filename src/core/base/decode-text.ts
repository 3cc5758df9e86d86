import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { invalid } from "./errors.js";

export interface DecodedText {
  /** Without a byte-order mark, and with LF line endings. */
  text: string;
  /** Set where the file is in neither UTF-8 nor UTF-16, so the reader had to guess. */
  guessedEncoding?: string;
}

const LEGACY_ENCODINGS = ["gb18030", "big5", "cp932", "euc-kr", "windows-1252", "windows-1251"];
/**
 * Short texts are often misdetected as a one-byte encoding, in which any bytes are valid. These patterns match the resulting
 * garbage.
 */
const GARBLED: Record<string, RegExp> = {
  "windows-1252": /ƒ|(?=[^\0-\x7f]{0,3}[À-ÿ])[^\0-\x7f]{4}/,
  "windows-1251": /[a-z][а-яѓ][a-z]|ѓ[@-~]ѓ/,
  cp932: /\uFFFD/,
};
const WIDE_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be"];

/** Decodes text as editors save it: UTF-8, UTF-16, or a common legacy encoding. */
export function decodeText(bytes: Buffer, label: string): DecodedText {
  // ASCII text saved as UTF-16 is also valid UTF-8, so check its first character for a NUL byte.
  if (isUtf8(bytes) && !bytes.subarray(0, 2).includes(0)) return { text: normalise(bytes.toString("utf8")) };
  const { text, encoding = "" } = decodeByGuess(bytes, [...WIDE_ENCODINGS, ...LEGACY_ENCODINGS]) ?? {};
  if (text === undefined || /[\0\uFFFD]/.test(text)) {
    const known = "UTF-8, UTF-16, GBK, Big5, Shift-JIS, EUC-KR, Windows-1252 or Windows-1251";
    throw invalid("unknown_encoding", `${label} is not text in ${known}.`, "Save it as UTF-8.");
  }
  if (!LEGACY_ENCODINGS.includes(encoding)) return { text: normalise(text) };
  return { text: normalise(text), guessedEncoding: encoding };
}

/** Decodes a program's output. Unlike `decodeText`, it accepts any bytes and keeps the line endings. */
export function decodeOutput(bytes: Buffer): string {
  return (isUtf8(bytes) ? undefined : decodeByGuess(bytes, LEGACY_ENCODINGS)?.text) ?? bytes.toString("utf8");
}

function normalise(text: string): string {
  const unmarked = text.charCodeAt(0) === 0xfeff ? text.replace(/^\uFEFF+/, "") : text;
  return unmarked.includes("\r") ? unmarked.replace(/\r\n?/g, "\n") : unmarked;
}

/** The libraries load only here, because they take a fifth of a second and nearly all text is UTF-8. */
function decodeByGuess(bytes: Buffer, detectEncodings: string[]): { text: string; encoding: string } | undefined {
  const load = createRequire(import.meta.filename);
  const { detectAll } = load("jschardet") as typeof import("jschardet");
  const iconv = load("iconv-lite") as typeof import("iconv-lite");
  const guesses = detectAll(bytes, { detectEncodings, minimumThreshold: 0 }).map(({ encoding }) => encoding?.toLowerCase() ?? "");
  // Shift-JIS is added as a last guess, since the detector wrongly rules it out for short texts that are mostly kana.
  for (const encoding of [...guesses, "cp932"]) {
    if (!iconv.encodingExists(encoding) || (LEGACY_ENCODINGS.includes(encoding) && isDamagedUtf8(bytes))) break;
    const text = iconv.decode(bytes, encoding);
    if (!GARBLED[encoding]?.test(text)) return { text, encoding };
  }
  return undefined;
}

/** Detects UTF-8 that has a stray byte or was cut mid-character, which would otherwise be taken for a legacy encoding. */
function isDamagedUtf8(bytes: Buffer): boolean {
  const beyondAscii = bytes.toString("utf8", 0, 1 << 20).match(/[^\0-\x7f]/gu) ?? [];
  const damaged = beyondAscii.filter((character) => character === "\uFFFD").length;
  return beyondAscii.length >= 3 && damaged * 3 <= beyondAscii.length;
}
