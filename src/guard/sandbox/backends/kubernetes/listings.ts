// Lists the files on this machine and in the pod. Comparing each list with the ledger, which records both sides at the last
// transfer, shows what changed and on which side.

import fs from "node:fs";
import path from "node:path";
import { byteSize } from "../../../../core/base/amounts.js";
import { writeAtomically } from "../../../../core/base/atomic-write.js";
import { refusal } from "../../../../core/base/errors.js";
import { shellQuote } from "../../../../core/base/inert-text.js";
import { isInside, isMangled, namesIn } from "../../../../core/base/paths.js";
import { readTextIfPresent } from "../../../../core/base/read-file.js";
import { statIfReachable } from "../../profile/path-rules.js";
import type { FileServer } from "./file-server.js";
import { isWritable, MIRROR, type Region } from "./storage.js";

export const MAX_FILES = 200_000;
export const MAX_BYTES = 2 * 1024 ** 3;
const MAX_LEDGER_BYTES = 256 * 1024 * 1024;
const LEDGER = "files.json";
/** Ends each record of a listing. A path may contain a line break, but never two slashes in a row. */
const RECORD_END = "//\n";
const STAT_LINE = /^([\da-f]+)\|(\d+)\|(\d+)\|([^|]+)\|([^|]+)\|(.*)$/s;

export type Kind = "file" | "folder" | "link";

export interface Entry {
  kind: Kind;
  mode: number;
  /** Changes whenever the entry does. A folder's stamp does not depend on its contents. */
  stamp: string;
}

export interface PodEntry extends Entry {
  size: number;
  modifiedAt: number;
}

/** One path's state after its last transfer, on this machine (`here`) and in the pod. `pod` is set only for writable paths. */
export interface Synced {
  here?: Entry | undefined;
  pod?: Entry | undefined;
}

/** Keyed by the path on this machine. */
export type Ledger = Map<string, Synced>;

export function readLedger(podFolder: string): Ledger {
  const text = readTextIfPresent(path.join(podFolder, LEDGER), MAX_LEDGER_BYTES);
  return new Map(text === undefined ? [] : (JSON.parse(text) as [string, Synced][]));
}

export function saveLedger(podFolder: string, ledger: Ledger): void {
  writeAtomically(path.join(podFolder, LEDGER), JSON.stringify([...ledger]), { durable: false });
}

/** Undefined for devices, pipes and sockets, which are never copied. */
function kindOf(mode: number): Kind | undefined {
  const type = mode & fs.constants.S_IFMT;
  if (type === fs.constants.S_IFREG) return "file";
  if (type === fs.constants.S_IFDIR) return "folder";
  return type === fs.constants.S_IFLNK ? "link" : undefined;
}

export function entryOf(stats: fs.Stats | undefined): Entry | undefined {
  const kind = stats && kindOf(stats.mode);
  if (stats === undefined || kind === undefined) return undefined;
  const mode = stats.mode & 0o777;
  if (kind === "folder") return { kind, mode, stamp: `folder ${mode}` };
  // Ignore the ctime of a hard-linked file: a skill's state is linked anew for each command, which changes it.
  const changedAt = stats.nlink === 1 ? stats.ctimeMs : "";
  return { kind, mode, stamp: `${stats.mode} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${changedAt}` };
}

/** Lists the files on this machine that the sandbox should see. Throws as soon as they exceed a limit. */
export function listHere(regions: readonly Region[]): { entries: Map<string, Entry>; mangled: string | undefined } {
  let mangled: string | undefined;
  const entries = new Map<string, Entry>();
  let bytes = 0;
  for (const { root, covered } of regions) {
    const skipped = new Set(covered);
    const waiting = [root];
    for (let file = waiting.pop(); file !== undefined; file = waiting.pop()) {
      const stats = skipped.has(file) ? undefined : statIfReachable(file);
      if (stats === undefined && isMangled(file)) mangled ??= file;
      const entry = entryOf(stats);
      if (stats === undefined || entry === undefined) continue;
      if (!entries.has(file)) bytes += stats.size;
      entries.set(file, entry);
      if (entries.size > MAX_FILES || bytes > MAX_BYTES) throw tooLarge(root);
      if (entry.kind === "folder") for (const name of namesIn(file) ?? []) waiting.push(`${file}/${name}`);
    }
  }
  return { entries, mangled };
}

function tooLarge(root: string): Error {
  return refusal(
    "too_large_for_pod",
    `With ${root}, the pod would need more than ${MAX_FILES} files or ${byteSize(MAX_BYTES)} from this machine.`,
    "Name a smaller folder, or put programs and large data into the image.",
  );
}

export interface PodListing {
  entries: Map<string, PodEntry>;
  /** False if the listing failed, or files vanished while it was made. A path that is not listed may then still exist. */
  isWhole: boolean;
}

/** What the pod holds where its commands can write. */
export async function listPod(server: FileServer, regions: readonly Region[]): Promise<PodListing> {
  const roots = [...new Set(regions.filter((region) => region.isWritable).map(({ root }) => root))];
  const outermost = roots.filter((root) => !roots.some((other) => other !== root && isInside(other, root)));
  const entries = new Map<string, PodEntry>();
  if (outermost.length === 0) return { entries, isWhole: true };
  // Restore read access to anything that a command made unreadable, or it would look deleted.
  const open =
    "\\( -type d ! -perm -700 -exec chmod u+rwx {} \\; -o -type f ! -perm -400 -exec chmod u+r {} \\; -o -name '*' \\)";
  const find = `find ${outermost.map((root) => shellQuote(MIRROR + root)).join(" ")} ${open}`;
  const stat = "xargs -0 stat -c '%f|%i|%s|%y|%z|%n//'";
  // The last line has the listing's start time and find's exit code, since the pipeline's exit code is that of xargs.
  const script = `echo >now$$; { ${find} -print0; echo $? >found$$; } 2>/dev/null | ${stat} 2>/dev/null; code=$?
read -r found <found$$; echo "$(stat -c %y now$$)|$found"; rm -f now$$ found$$; (exit $code)`;
  const { output, exitCode } = await server.request(script);
  const lines = output.split(RECORD_END);
  const [startedAt, findExitCode] = (lines.pop() ?? "").trim().split("|");
  if (lines.length > MAX_FILES) throw new Error(`the pod holds more than ${MAX_FILES} files`);
  for (const line of lines) {
    const [, rawMode = "", inode, size, modified = "", changed, name = ""] = STAT_LINE.exec(line) ?? [];
    const file = name.slice(MIRROR.length);
    const kind = kindOf(Number.parseInt(rawMode, 16));
    if (kind === undefined || !isPlain(file) || !isWritable(regions, file)) continue;
    const mode = Number.parseInt(rawMode, 16) & 0o777;
    // A file written in the same clock tick as the listing could change again and keep its times. `?` makes it count as changed.
    const doubt = modified === startedAt ? "?" : "";
    const stamp = kind === "folder" ? `${inode} ${mode}` : `${inode} ${mode} ${size} ${modified} ${changed}${doubt}`;
    entries.set(file, { kind, mode, stamp, size: Number(size), modifiedAt: Date.parse(modified) });
  }
  return { entries, isWhole: exitCode === 0 && findExitCode === "0" };
}

/** Whether a path is absolute and normalised. The pod is untrusted, and could send one with `..`. */
function isPlain(file: string): boolean {
  return file === path.posix.resolve("/", file) && !file.includes("\0");
}

export function isSame(now: Entry | undefined, before: Entry | undefined): boolean {
  return now?.kind === before?.kind && now?.stamp === before?.stamp && !before?.stamp.endsWith("?");
}

/** The part of an entry that the ledger keeps. */
export function noted(entry: Entry | undefined): Entry | undefined {
  return entry && { kind: entry.kind, mode: entry.mode, stamp: entry.stamp };
}

/** The paths that are new, changed or gone on this machine, parents before their children. */
export function changedHere(entries: ReadonlyMap<string, Entry>, ledger: Ledger): string[] {
  const paths = new Set([...entries.keys(), ...ledger.keys()]);
  return [...paths].filter((file) => !isSame(entries.get(file), ledger.get(file)?.here)).sort();
}
