// Edits one of an agent host's config files, and keeps a backup.
import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { decodeText } from "../../core/base/decode-text.js";
import { sha256 } from "../../core/base/digest.js";
import { invalid, SkillmoatError } from "../../core/base/errors.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import { formatKeyPath } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import type { Document } from "./document.js";
import { differences, formatOf } from "./formats.js";

/** This large because Claude Code keeps its history in its config file. */
export const MAX_CONFIG_BYTES = 64 * 1024 * 1024;

export interface ConfigFile {
  file: string;
  /** Undefined where there is no such file. */
  bytes: Buffer | undefined;
  text: string;
  document: Document;
}

export interface Edit {
  saved: ConfigFile;
  bytes: Buffer;
  /** A diff of only the changed values, since the lines around them may hold other servers' keys. */
  diff: string;
}

/** Encodes `text` with the same encoding and line endings as the original file. */
function encodedLike(original: Buffer | undefined, text: string): Buffer {
  const mark = original?.subarray(0, 3).toString("hex") ?? "";
  const isWide = /^(fffe|feff)/.test(mark);
  const usesCrlf = original?.includes(isWide ? "\r\0\n" : "\r\n");
  const written = `${isWide || mark === "efbbbf" ? "\uFEFF" : ""}${usesCrlf ? text.replaceAll("\n", "\r\n") : text}`;
  const bytes = Buffer.from(written, isWide ? "utf16le" : "utf8");
  return mark.startsWith("feff") ? bytes.swap16() : bytes;
}

function cannotEdit(file: string, why: string): SkillmoatError {
  return invalid("invalid_host_config", `${file} was left as it is: ${why}.`, "Correct the file, then run the command again.");
}

export function readConfig(file: string): ConfigFile {
  const bytes = statOf(file) && readBytes(file, MAX_CONFIG_BYTES);
  const text = bytes ? decodeText(bytes, file).text : "";
  const withoutReturns = (data: Buffer): string => data.toString("latin1").replaceAll("\r", "");
  if (bytes && withoutReturns(encodedLike(bytes, text)) !== withoutReturns(bytes))
    throw cannotEdit(file, "it is not UTF-8 or UTF-16 with LF or CRLF line endings");
  const reading = formatOf(file).parse(text);
  if ("fault" in reading) throw cannotEdit(file, `it can't be read (${reading.fault})`);
  if (!isRecord(reading.value)) throw cannotEdit(file, "it is not a map of keys");
  return { file, bytes, text, document: reading.value };
}

/** A copy of the file's document, with a change made to it. */
export function changedDocument({ file, text }: ConfigFile, change: (document: Document) => void): Document {
  const { value: document } = formatOf(file).parse(text) as { value: Document };
  try {
    change(document);
  } catch (error) {
    throw error instanceof SkillmoatError && error.code === "invalid_host_config" ? cannotEdit(file, error.message) : error;
  }
  return document;
}

/** One line for each value below `steps`. */
function linesOf(sign: string, steps: string[], value: unknown): string[] {
  if (value === undefined) return [];
  if (!isRecord(value)) return [`${sign}${formatKeyPath(steps)} = ${JSON.stringify(value)}\n`];
  return Object.entries(value).flatMap(([key, inner]) => linesOf(sign, [...steps, key], inner));
}

function diffOf(before: Document, after: Document): string {
  const lines = differences(before, after).flatMap((each) => [
    ...linesOf("-", each.steps, each.before),
    ...linesOf("+", each.steps, each.after),
  ]);
  return lines.join("");
}

/** The file's new content, verified by parsing it again: it must hold this change and no other. Undefined if nothing changes. */
export function planEdit(saved: ConfigFile, change: (document: Document) => void): Edit | undefined {
  const wanted = changedDocument(saved, change);
  const diff = diffOf(saved.document, wanted);
  if (diff === "") return undefined;
  const format = formatOf(saved.file);
  const text = format.patch(saved.text, saved.document, wanted);
  const reading = format.parse(text);
  if ("value" in reading && diffOf(wanted, reading.value as Document) === "")
    return { saved, bytes: encodedLike(saved.bytes, text), diff };
  const message = `${saved.file} is laid out in a way that can't be edited safely, so it was left as it is.`;
  throw invalid("invalid_host_config", message, `Make this change yourself:\n${diff.trimEnd()}`);
}

/**
 * Saves an edit, and returns the path of the backup that was made before the `first` edit. The `last` edit is the one that
 * removes skillmoat: it restores the original bytes, unless something else has changed the file meanwhile.
 */
export function saveEdit(context: Context, { saved, bytes }: Edit, stage: "first" | "later" | "last"): string | undefined {
  const { file } = saved;
  // A backup is named after the file's path and its edited content. An empty backup means that there was no file.
  const copyFor = (made: Buffer): string => {
    const name = `${sha256(realPathOf(file)).slice(0, 8)}-${sha256(made).slice(0, 16)}-${path.basename(file)}`;
    return path.join(context.locations.stateDir, "host-backups", name);
  };
  const earlierCopy = saved.bytes && copyFor(saved.bytes);
  let original = earlierCopy && statOf(earlierCopy) ? readBytes(earlierCopy, MAX_CONFIG_BYTES) : undefined;
  if (saved.bytes === undefined) original = Buffer.alloc(0);
  else if (stage === "first" && saved.bytes.length > 0) original ??= saved.bytes;
  const backup = stage !== "last" && original ? copyFor(bytes) : undefined;
  if (backup && original) writeAtomically(backup, original);
  if (stage !== "last" || !original) writeAtomically(file, bytes);
  else if (original.length > 0 || statOf(file, "link")?.isSymbolicLink()) writeAtomically(file, original);
  else fs.rmSync(file);
  if (earlierCopy && earlierCopy !== backup) fs.rmSync(earlierCopy, { force: true });
  return original?.length ? backup : undefined;
}
