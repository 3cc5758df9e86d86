import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { createPatch } from "diff";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { decodeText } from "../../core/base/decode-text.js";
import { digestOf, sha256 } from "../../core/base/digest.js";
import { invalid, refusal, type SkillmoatError } from "../../core/base/errors.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import { valueAt } from "../../core/config/key-path.js";
import type { Context } from "../../core/context/context.js";
import type { HostConfig } from "./entry.js";
import { type Entry, FORMATS } from "./formats.js";

export interface Change {
  changed: boolean;
  /** Of skillmoat's entry alone: the lines around it may hold other servers' keys. */
  diff: string;
  /** A copy of the file as it was before skillmoat was added. */
  backup?: string;
}

/** Claude Code keeps its history in the same file. */
const MAX_CONFIG_BYTES = 64 * 1024 * 1024;

interface Saved {
  bytes: Buffer | undefined;
  text: string;
  document: Entry;
  entry: Entry | undefined;
}

/** Text in the encoding and with the line endings that a file had. */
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

function read({ file, format, steps }: HostConfig): Saved {
  const bytes = statOf(file) && readBytes(file, MAX_CONFIG_BYTES);
  const text = bytes ? decodeText(bytes, file).text : "";
  const withoutReturns = (data: Buffer): string => data.toString("latin1").replaceAll("\r", "");
  if (bytes && withoutReturns(encodedLike(bytes, text)) !== withoutReturns(bytes))
    throw cannotEdit(file, "it is not UTF-8 or UTF-16 with LF or CRLF line endings");
  const reading = FORMATS[format].parse(text);
  if ("fault" in reading) throw cannotEdit(file, `it can't be read (${reading.fault})`);
  const depth = [...steps, ""].findIndex((_step, length) => !isRecord(valueAt(reading.value, steps.slice(0, length)) ?? {}));
  if (depth >= 0 || !isRecord(reading.value))
    throw cannotEdit(file, `${steps.slice(0, Math.max(depth, 0)).join(".") || "it"} is not a map of keys`);
  const entry = (valueAt(reading.value, steps) ?? undefined) as Entry | undefined;
  if (entry !== undefined && !(Array.isArray(entry.args) && entry.args.includes("mcp"))) {
    throw refusal(
      "name_taken",
      `${file} has a server named skillmoat that does not run \`skillmoat mcp\`.`,
      "Rename or remove that entry first.",
    );
  }
  return { bytes, text, document: reading.value, entry };
}

/** A document without the value at `steps`, and without the maps that this leaves empty. */
function without(document: Entry, [step = "", ...rest]: string[]): Entry {
  const { [step]: inner, ...others } = document;
  const kept = rest.length > 0 && isRecord(inner) ? without(inner, rest) : {};
  return Object.keys(kept).length > 0 ? { ...others, [step]: kept } : others;
}

/** The edited text, once reading it back shows the entry and nothing else changed. */
function edited(config: HostConfig, saved: Saved, entry: Entry | undefined): string {
  const { file, steps } = config;
  const format = FORMATS[config.format];
  const text = entry ? format.set(saved.text, steps, entry) : format.remove(saved.text, steps);
  const reading = format.parse(text);
  const document = "value" in reading && isRecord(reading.value) ? reading.value : undefined;
  const isExact =
    document &&
    digestOf([valueAt(document, steps)]) === digestOf([entry]) &&
    isDeepStrictEqual(without(document, steps), without(saved.document, steps));
  if (isExact) return text;
  const hint = entry
    ? `Set ${steps.join(".")} yourself, to: ${JSON.stringify({ command: entry.command, args: entry.args })}`
    : `Remove ${steps.join(".")} yourself.`;
  throw invalid(
    "invalid_host_config",
    `${file} is laid out in a way that can't be edited safely, so it was left as it is.`,
    hint,
  );
}

/**
 * Sets or, for `undefined`, removes skillmoat's entry. Removing it from a file that nothing else has changed since gives back
 * the very bytes that the file had.
 */
export function changeEntry(
  context: Context,
  config: HostConfig,
  wanted: (existing?: Entry) => Entry | undefined,
  dryRun: boolean,
): Change {
  const saved = read(config);
  const entry = wanted(saved.entry);
  if (digestOf([entry]) === digestOf([saved.entry])) return { changed: false, diff: "" };
  const bytes = encodedLike(saved.bytes, edited(config, saved, entry));
  const alone = (shown: Entry | undefined): string => (shown ? FORMATS[config.format].set("", config.steps, shown) : "");
  const patch = createPatch(config.file, alone(saved.entry), alone(entry), "", "", { context: 0 });
  const diff = patch.slice(patch.indexOf("@@")).replace(/^@@.*\n/gm, "");
  if (dryRun) return { changed: true, diff };

  // A copy is named after the file and after what skillmoat made of it. An empty one stands for no file.
  const copyFor = (made: Buffer): string =>
    path.join(
      context.locations.stateDir,
      "host-backups",
      `${sha256(realPathOf(config.file)).slice(0, 8)}-${sha256(made).slice(0, 16)}-${path.basename(config.file)}`,
    );
  const earlierCopy = saved.bytes && saved.entry && copyFor(saved.bytes);
  const original = saved.entry
    ? earlierCopy && statOf(earlierCopy) && readBytes(earlierCopy, MAX_CONFIG_BYTES)
    : (saved.bytes ?? Buffer.alloc(0));
  const backup = entry && original ? copyFor(bytes) : undefined;
  if (backup && original) writeAtomically(backup, original);
  if (entry || !original) writeAtomically(config.file, bytes);
  else if (original.length > 0 || statOf(config.file, "link")?.isSymbolicLink()) writeAtomically(config.file, original);
  else fs.rmSync(config.file);
  if (earlierCopy && earlierCopy !== backup) fs.rmSync(earlierCopy, { force: true });
  return { changed: true, diff, backup: original?.length ? backup : undefined };
}
