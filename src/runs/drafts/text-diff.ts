import { isUtf8 } from "node:buffer";
import { createPatch, OMIT_HEADERS } from "diff";
import { decodeText } from "../../core/base/decode-text.js";
import { sha256 } from "../../core/base/digest.js";
import { errnoOf } from "../../core/base/errors.js";
import { inertLine } from "../../core/base/inert-text.js";
import { realPathOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import type { Entry } from "../changes/entry.js";
import { isUntouched, sizeOf } from "../changes/entry.js";
import type { Difference } from "./draft.js";
import { realEntryAt } from "./walk.js";

const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_EDITS = 2000;
/** These formats are often plain text, but a line diff of them is meaningless. */
const DOCUMENTS = /\.(pdf|ps|eps|ai)$/i;

export interface TextDiff {
  diff?: string;
  /** Why there is no diff, or what it doesn't show. */
  note?: string;
}

/** Undefined for a binary file. UTF-8 is left as it is, so that a change of line endings shows. */
function textOf(bytes: Buffer): string | undefined {
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString("utf8");
  try {
    const { text } = decodeText(bytes, "");
    const looksWide = bytes.includes(0) && bytes.readUInt16LE(0) !== 0xfeff && bytes.readUInt16BE(0) !== 0xfeff;
    return looksWide || /[^\P{Cc}\t\n\f]/u.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Null for a real file that is no longer the one that the draft started from, or that can't be read. */
function realBytes(file: string, before: Entry): Buffer | null {
  const now = realEntryAt(file);
  try {
    if (now?.kind !== "file" || sizeOf(now) !== sizeOf(before) || realPathOf(file) !== file) return null;
    const bytes = readBytes(file, MAX_TEXT_BYTES);
    return isUntouched(now, before) || sha256(bytes) === before.hash ? bytes : null;
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return null;
  }
}

/** For texts so different that a real diff would take too long. */
function wholeReplacement(old: string, text: string): string {
  const marked = (mark: string, whole: string): string[] =>
    whole === ""
      ? []
      : whole
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => mark + line);
  const removed = marked("-", old);
  const added = marked("+", text);
  const range = (lines: readonly string[]): string => `${Math.min(1, lines.length)},${lines.length}`;
  return `${[`@@ -${range(removed)} +${range(added)} @@`, ...removed, ...added].join("\n")}\n`;
}

export function textDiff({ path: file, before, after, content, movedFrom }: Difference): TextDiff {
  if (
    movedFrom ||
    (before?.kind !== "file" && after?.kind !== "file") ||
    (before?.hash !== undefined && before.hash === after?.hash)
  )
    return {};
  if (DOCUMENTS.test(file)) return { note: "binary" };
  if (Math.max(sizeOf(before), sizeOf(after)) > MAX_TEXT_BYTES) return { note: "too large to compare" };
  const oldBytes = before?.kind === "file" ? realBytes(file, before) : Buffer.alloc(0);
  if (oldBytes === null) return { note: "the real file has changed meanwhile, or can't be read" };
  const old = textOf(oldBytes);
  const text = after?.kind === "file" ? textOf(readBytes(content, MAX_TEXT_BYTES)) : "";
  if (old === undefined || text === undefined) return { note: "binary" };
  if (old === text && before && after) return { note: "only its encoding or line endings change" };
  const from = before?.kind === "file" ? inertLine(file) : "/dev/null";
  const to = after?.kind === "file" ? inertLine(file) : "/dev/null";
  // Write the header here, since the library's would escape non-ASCII file names in octal.
  const hunks = createPatch("", old, text, undefined, undefined, {
    context: 3,
    maxEditLength: MAX_EDITS,
    headerOptions: OMIT_HEADERS,
  });
  return { diff: `--- ${from}\n+++ ${to}\n${old === text ? "" : (hunks ?? wholeReplacement(old, text))}` };
}
