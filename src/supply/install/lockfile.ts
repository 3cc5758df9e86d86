import * as v from "valibot";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { invalid } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { msg } from "../../core/base/message.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import { checkVersioned } from "../../core/base/versioned-json.js";
import type { Manager } from "../../skills/format/package-specs.js";
import { MANAGERS, packageNameOf } from "../../skills/format/package-specs.js";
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
  /** The name that `--as` gave it. */
  name: v.optional(v.string()),
  version: v.nullable(v.string()),
  hash: v.pipe(v.string(), v.regex(/^sha256:[\da-f]{64}$/)),
  // Not `v.record`, which would drop a file named "constructor".
  files: v.custom<Record<string, string>>(
    (value) => isRecord(value) && Object.values(value).every((hash) => typeof hash === "string"),
  ),
});

/** A key is the skill's folder below `skills/`: a name, or `@owner/name` where `clawhub` put it so. */
export const LOCK_KEY = /^(?!(?:node_modules|constructor|prototype)$)(?:@[\w.-]{1,40}\/)?[\p{L}\p{N}][\p{L}\p{N}_.-]{0,95}$/u;

const Version = v.pipe(v.string(), v.regex(/^\w[\w.+!-]*$/));
const Platforms = v.optional(v.union([v.string(), v.array(v.string())]));
const specsOf = (manager: Manager): v.GenericSchema<string[]> =>
  v.array(
    v.pipe(
      v.string(),
      v.check((spec) => packageNameOf(manager, spec) !== undefined),
    ),
  );

/** The `packages` of an npm lockfile, in which every package comes from the registry. */
export const NpmTree = v.record(
  v.pipe(v.string(), v.regex(/^(?:(?:^|\/)node_modules\/(?:@[\w-][\w.-]*\/)?[\w-][\w.-]*)*$/)),
  v.looseObject({
    name: v.optional(v.string()),
    version: v.optional(Version),
    resolved: v.optional(v.never()),
    link: v.optional(v.never()),
    optional: v.optional(v.boolean()),
    hasInstallScript: v.optional(v.boolean()),
    os: Platforms,
    cpu: Platforms,
    libc: Platforms,
  }),
);

const LockedEnvironment = v.object({
  named: v.object({ pip: specsOf("pip"), npm: specsOf("npm") }),
  packages: v.array(
    v.object({ manager: v.picklist(MANAGERS), name: v.pipe(v.string(), v.regex(/^@?\w[\w./-]*$/)), version: Version }),
  ),
  npmTree: v.optional(NpmTree),
});

const Lockfile = v.object({
  version: v.literal(FORMAT),
  skills: v.record(v.pipe(v.string(), v.regex(LOCK_KEY)), LockEntry),
  /**
   * Keyed by the skill's folder, relative to the lockfile. A skill that was not installed by an installer can have an entry too.
   */
  environments: v.optional(v.record(v.string(), LockedEnvironment), {}),
});

export type Origin = v.InferOutput<typeof Origin>;
export type LockEntry = v.InferOutput<typeof LockEntry>;
export type NpmTree = v.InferOutput<typeof NpmTree>;
export type LockedEnvironment = v.InferOutput<typeof LockedEnvironment>;
type Lockfile = v.InferOutput<typeof Lockfile>;

/** A JSON file that a person or another tool may have saved; undefined if there is none. */
export function readJsonFile(file: string): unknown {
  const text = readTextIfPresent(file, MAX_LOCKFILE_BYTES);
  if (text === undefined) return undefined;
  const parsed = parseJson5(text);
  if ("value" in parsed) return parsed.value;
  const cause = /^<{7} /m.test(text) ? "has an unresolved merge conflict" : "is not valid JSON";
  throw invalid("invalid_lockfile", msg`${file} ${cause}.`, "Mend it, or restore it from version control. It was left as it is.");
}

export function readLockfile(file: string): Record<string, LockEntry> {
  return readWhole(file).skills;
}

export function readLockedEnvironments(file: string): Record<string, LockedEnvironment> {
  return readWhole(file).environments;
}

function readWhole(file: string): Lockfile {
  const value = readJsonFile(file);
  if (value === undefined) return { version: FORMAT, skills: {}, environments: {} };
  const checked = checkVersioned(value, file, { version: FORMAT, schema: Lockfile });
  if ("value" in checked) return checked.value;
  if ("newer" in checked) throw checked.newer;
  const where = v.getDotPath(checked.issue) ?? "its top level";
  throw invalid(
    "invalid_lockfile",
    msg`${file} has a bad value at ${where}.`,
    "Mend it, or restore it from version control. It was left as it is.",
  );
}

export function writeLockEntry(file: string, key: string, entry: LockEntry | null): void {
  const lock = readWhole(file);
  writeWhole(file, { ...lock, skills: withEntry(lock.skills, key, entry && v.parse(LockEntry, entry)) });
}

export function writeLockedEnvironment(file: string, key: string, locked: LockedEnvironment | null): void {
  const lock = readWhole(file);
  writeWhole(file, { ...lock, environments: withEntry(lock.environments, key, locked && v.parse(LockedEnvironment, locked)) });
}

/** Sets or removes one entry, and sorts them. */
function withEntry<T>(entries: Record<string, T>, key: string, entry: T | null): Record<string, T> {
  const kept = Object.entries(entries).filter(([name]) => name !== key);
  if (entry) kept.push([key, entry]);
  return Object.fromEntries(kept.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The lockfile holds no timestamps or machine details, so the same skills give the same bytes everywhere. */
function writeWhole(file: string, { environments, ...rest }: Lockfile): void {
  const lock = Object.keys(environments).length > 0 ? { ...rest, environments } : rest;
  writeAtomically(file, `${JSON.stringify(lock, null, 2)}\n`, { mode: 0o644 });
}

export function originText(origin: Origin): string {
  if (origin.kind === "registry") return `${origin.owner ? `@${origin.owner}/` : ""}${origin.slug} on ${origin.registry}`;
  const location = origin.kind === "git" ? `git:${origin.url}${origin.ref ? `#${origin.ref}` : ""}` : origin.location;
  return origin.subfolder === "" ? location : `${location} (${origin.subfolder})`;
}

/** A short form of a source, such as `anthropics/skills`. The host is left out only for GitHub. */
export function shortOrigin(origin: Origin): string {
  if (origin.kind === "registry") return originText({ ...origin, registry: origin.registry.replace(/^https?:\/\//, "") });
  if (origin.kind !== "git") return origin.location;
  const repository = origin.url.replace(/^(https:\/\/|git@)github\.com[/:]|^https:\/\//, "").replace(/\.git$/, "");
  return origin.ref ? `${repository}#${origin.ref}` : repository;
}
