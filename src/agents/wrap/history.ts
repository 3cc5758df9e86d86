// Copies past conversations into a wrapped agent's sandbox, and new ones back out.

import fs from "node:fs";
import path from "node:path";
import { msg } from "../../core/base/message.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { isRecord } from "../../core/base/records.js";
import { type Context, notify } from "../../core/context/context.js";
import type { History } from "./conversations.js";
import type { StateCopy } from "./state-copy.js";

const MAX_DEPTH = 4;
const MAX_FILE_BYTES = 256 * 1024 ** 2;
const HEAD_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

function headOf(file: string): string {
  const head = Buffer.alloc(HEAD_BYTES);
  const descriptor = fs.openSync(file, "r");
  const length = fs.readSync(descriptor, head);
  fs.closeSync(descriptor);
  return head.toString("utf8", 0, length);
}

/** Ordinary files only, as paths below the folder. No link is followed. */
function conversationsIn(folder: string, history: History, below = ""): string[] {
  const entries = statOf(path.join(folder, below))?.isDirectory()
    ? fs.readdirSync(path.join(folder, below), { withFileTypes: true })
    : [];
  return entries.flatMap((entry) => {
    const relative = path.posix.join(below, entry.name);
    if (entry.isDirectory()) return relative.split("/").length < MAX_DEPTH ? conversationsIn(folder, history, relative) : [];
    const file = path.join(folder, relative);
    const fits = entry.isFile() && (statOf(file)?.size ?? Number.POSITIVE_INFINITY) <= MAX_FILE_BYTES;
    return fits && history.isOwn(relative, () => headOf(file)) ? [relative] : [];
  });
}

export function copyHistory(copy: StateCopy, history: History): void {
  for (const relative of conversationsIn(history.folder, history)) copy.copy(path.join(history.folder, relative));
  if (history.marker) copy.write(history.marker.file, history.marker.text);
}

/** The line is serialised again, so that the agent host reads exactly what was checked here. */
function keptLine(line: string, history: History): string {
  let record: unknown;
  try {
    record = JSON.parse(line);
  } catch {
    return "";
  }
  const kept = isRecord(record) ? history.keptPart(record) : undefined;
  return kept === undefined ? "" : `${JSON.stringify(kept)}\n`;
}

/** What the agent appended to a conversation. If either copy was rewritten instead, the real one is left unchanged. */
function additionTo(context: Context, copy: StateCopy, history: History, real: string): string {
  const written = fs.readFileSync(copy.pathOf(real));
  const before = statOf(real) === undefined ? Buffer.alloc(0) : copy.withoutKeys(fs.readFileSync(real));
  if (written.equals(before.subarray(0, written.length))) return "";
  if (!before.equals(written.subarray(0, before.length))) {
    notify(context, msg`The agent's version of the conversation ${real} does not continue yours, so it was not kept.`);
    return "";
  }
  const lines = written.subarray(before.length).toString().split("\n");
  const added = lines.map((line) => keptLine(line, history)).join("");
  const wasCutOff = before.length > 0 && before.at(-1) !== NEWLINE;
  return wasCutOff && added !== "" ? `\n${added}` : added;
}

/** Appends the agent's new messages to the real conversations, and returns whether there were any. */
export function keepHistory(context: Context, copy: StateCopy, history: History): boolean {
  const folder = copy.pathOf(history.folder);
  // The agent could have replaced the folder with a symlink.
  if (realPathOf(folder) !== folder) return false;
  const { marker } = history;
  let isKept = false;
  for (const relative of conversationsIn(folder, history)) {
    const real = path.join(history.folder, relative);
    const added = additionTo(context, copy, history, real);
    if (added === "") continue;
    fs.mkdirSync(path.dirname(real), { recursive: true, mode: 0o700 });
    if (marker && statOf(marker.file) === undefined) fs.writeFileSync(marker.file, marker.text);
    fs.appendFileSync(real, added, { mode: 0o600 });
    isKept = true;
  }
  return isKept;
}
