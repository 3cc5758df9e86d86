import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { errnoOf } from "../../core/base/errors.js";
import type { SkillReading } from "../format/parse-skill.js";
import { type Diagnostic, type Gates, NO_GATES, type SkillDefinition } from "../format/skill.js";

/** What was read from one skill folder, with the state that it and its files were in. */
export interface CachedFolder extends SkillReading {
  /** The folder's path below the root. */
  at: string;
  files: readonly string[];
  stamp: number;
}

/** The readings of one root's skill folders, kept between processes. A cache that can't be read or written only costs time. */
export interface FolderCache {
  folders: Map<string, CachedFolder>;
  /** Keeps exactly these from now on. */
  replace(current: CachedFolder[]): void;
}

/** Whatever differs from a plain SKILL.md. Most skills have none of it, which halves the file and the objects made from it. */
interface Extras {
  files?: readonly string[] | undefined;
  diagnostics?: Diagnostic[] | undefined;
  gates?: Partial<Gates> | undefined;
  fields?: Partial<SkillDefinition> | undefined;
}

/** A folder whose skill did not load has no name. */
type Row = [at: string, stamp: number, name: string | null, description: string | null, extras?: Extras];

const CACHE_FORMAT = 1;
const PLAIN_FILES = ["SKILL.md"];
const NO_DIAGNOSTICS: Diagnostic[] = [];

function plainDefinition(name: string, description: string): SkillDefinition {
  return {
    name,
    description,
    key: name,
    gates: NO_GATES,
    userInvocable: true,
    modelInvocable: true,
    instructionsFile: "SKILL.md",
  };
}

/** The fields of `value` that `usual` does not have alike. An empty text stands for one that is absent. */
function unusualFields<T extends object>(value: T, usual: T): Partial<T> | undefined {
  const isUsual = (own: unknown, other: unknown): boolean =>
    own === other || (Array.isArray(own) && Array.isArray(other) && own.length === 0);
  const entries = Object.entries(value).filter(([key, own]) => !isUsual(own, usual[key as keyof T]));
  return entries.length === 0 ? undefined : (Object.fromEntries(entries.map(([key, own]) => [key, own ?? ""])) as Partial<T>);
}

function toRow({ at, stamp, files, definition, diagnostics }: CachedFolder): Row {
  const extras: Extras = {
    files: files.join() === PLAIN_FILES.join() ? undefined : files,
    diagnostics: diagnostics.length > 0 ? diagnostics : undefined,
    gates: definition && unusualFields(definition.gates, NO_GATES),
    fields:
      definition && unusualFields({ ...definition, gates: NO_GATES }, plainDefinition(definition.name, definition.description)),
  };
  const row: Row = [at, stamp, definition?.name ?? null, definition?.description ?? null];
  if (Object.values(extras).some(Boolean)) row[4] = extras;
  return row;
}

function fromRow(row: Row): CachedFolder {
  const name = row[2];
  const extras = row[4];
  const definition = name === null ? undefined : plainDefinition(name, row[3] ?? "");
  if (definition && extras?.gates) definition.gates = { ...NO_GATES, ...extras.gates };
  if (definition && extras?.fields) Object.assign(definition, extras.fields).instructionsFile ||= undefined;
  return {
    at: row[0],
    stamp: row[1],
    files: extras?.files ?? PLAIN_FILES,
    definition,
    diagnostics: extras?.diagnostics ?? NO_DIAGNOSTICS,
  };
}

function byPlace(folders: CachedFolder[]): Map<string, CachedFolder> {
  const places = new Map<string, CachedFolder>();
  for (const folder of folders) places.set(folder.at, folder);
  return places;
}

/** The code's own change time stands for its version: another build may read the same files differently. */
export function buildStamp(): number {
  return fs.statSync(fileURLToPath(import.meta.url)).ctimeMs;
}

export function openFolderCache(cacheDir: string, rootDir: string, maxFileBytes: number): FolderCache {
  const file = path.join(cacheDir, `skills-${shortHash(rootDir)}.json`);
  const identity = [CACHE_FORMAT, rootDir, maxFileBytes, buildStamp()].join();
  const cache: FolderCache = {
    folders: byPlace(readCacheFile(file, identity)),
    replace(current) {
      if (current.length === cache.folders.size && current.every((folder) => cache.folders.get(folder.at) === folder)) return;
      cache.folders = byPlace(current);
      try {
        writeAtomically(file, asAscii(JSON.stringify({ identity, rows: current.map(toRow) })), { durable: false });
      } catch (error) {
        if (errnoOf(error) === undefined) throw error;
      }
    },
  };
  return cache;
}

function readCacheFile(file: string, identity: string): CachedFolder[] {
  try {
    const saved = JSON.parse(fs.readFileSync(file, "latin1")) as { identity: string; rows: Row[] };
    return saved.identity === identity ? saved.rows.map(fromRow) : [];
  } catch {
    return [];
  }
}

/** One wide character would make the whole file decode and parse at half the speed. */
function asAscii(json: string): string {
  return json.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** FNV-1a. It only spreads roots over files, and loading node:crypto would cost more than reading one. */
function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16);
}
