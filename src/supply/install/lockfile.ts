import * as v from "valibot";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { invalid } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import { safeRelativePath } from "../bundle/read-archive.js";

export const LOCKFILE_NAME = "skillmoat.lock.json";
const FORMAT = 1;
const MAX_LOCKFILE_BYTES = 32 * 1024 * 1024;

/** The skill's folder inside a repository or an archive; empty for its root. */
const Subfolder = v.pipe(
  v.string(),
  v.check((text) => safeRelativePath(text) === text, "must be a plain relative path"),
);

const Origin = v.variant("kind", [
  v.object({ kind: v.literal("registry"), registry: v.string(), slug: v.string(), owner: v.optional(v.string()) }),
  v.object({
    kind: v.literal("git"),
    url: v.string(),
    ref: v.optional(v.string()),
    commit: v.optional(v.string()),
    subfolder: Subfolder,
  }),
  v.object({ kind: v.picklist(["folder", "archive"]), location: v.string(), subfolder: Subfolder }),
]);

const LockEntry = v.object({
  source: Origin,
  version: v.nullable(v.string()),
  hash: v.pipe(v.string(), v.regex(/^sha256:[\da-f]{64}$/)),
  // Not `v.record`, which would drop a file named "constructor".
  files: v.custom<Record<string, string>>(
    (value) => isRecord(value) && Object.values(value).every((hash) => typeof hash === "string"),
  ),
});

/** A key is the skill's folder below `skills/`: a name, or `@owner/name` where `clawhub` put it so. */
export const LOCK_KEY = /^(?!(?:node_modules|constructor|prototype)$)(?:@[\w.-]{1,40}\/)?[\p{L}\p{N}][\p{L}\p{N}_.-]{0,95}$/u;
const Lockfile = v.object({ version: v.literal(FORMAT), skills: v.record(v.pipe(v.string(), v.regex(LOCK_KEY)), LockEntry) });

export type Origin = v.InferOutput<typeof Origin>;
export type LockEntry = v.InferOutput<typeof LockEntry>;

/** A JSON file that a person or another tool may have saved; undefined if there is none. */
export function readJsonFile(file: string): unknown {
  const text = readTextIfPresent(file, MAX_LOCKFILE_BYTES);
  if (text === undefined) return undefined;
  const parsed = parseJson5(text);
  if ("value" in parsed) return parsed.value;
  const cause = /^<{7} /m.test(text) ? "has an unresolved merge conflict" : "is not valid JSON";
  throw invalid("invalid_lockfile", `${file} ${cause}.`, "Mend it, or restore it from version control. It was left as it is.");
}

export function readLockfile(file: string): Record<string, LockEntry> {
  const value = readJsonFile(file);
  if (value === undefined) return {};
  if (isRecord(value) && Number(value.version) > FORMAT) {
    throw invalid(
      "newer_format",
      `${file} has format ${value.version}; this skillmoat reads format ${FORMAT}.`,
      "Upgrade skillmoat.",
    );
  }
  const parsed = v.safeParse(Lockfile, value);
  if (parsed.success) return parsed.output.skills;
  const where = v.getDotPath(parsed.issues[0]) ?? "its top level";
  throw invalid(
    "invalid_lockfile",
    `${file} has a bad value at ${where}.`,
    "Mend it, or restore it from version control. It was left as it is.",
  );
}

/** Sets or removes one entry. The file holds no time or machine, so the same skills give the same bytes everywhere. */
export function writeLockEntry(file: string, key: string, entry: LockEntry | null): void {
  const others = Object.entries(readLockfile(file)).filter(([name]) => name !== key);
  const entries = [...others, ...(entry ? [[key, v.parse(LockEntry, entry)] as const] : [])].sort(([a], [b]) => (a < b ? -1 : 1));
  writeAtomically(file, `${JSON.stringify({ version: FORMAT, skills: Object.fromEntries(entries) }, null, 2)}\n`, {
    mode: 0o644,
  });
}

export function originText(origin: Origin): string {
  if (origin.kind === "registry") return `${origin.owner ? `@${origin.owner}/` : ""}${origin.slug} on ${origin.registry}`;
  const place = origin.kind === "git" ? `git:${origin.url}${origin.ref ? `#${origin.ref}` : ""}` : origin.location;
  return origin.subfolder === "" ? place : `${place} (${origin.subfolder})`;
}
