import * as v from "valibot";
import { MAX_HOSTS, parseHost } from "../base/host-patterns.js";

/** A path. It is made absolute on loading: `~` is the home folder, and a relative one starts at the config file's folder. */
export const PathSetting = v.pipe(v.string(), v.nonEmpty("must not be empty"));

export const Names = v.array(v.string());

export const Hosts = v.pipe(
  v.array(
    v.pipe(
      v.string(),
      v.check((text) => parseHost(text) !== undefined, "must be NAME, *.NAME or either with :PORT"),
    ),
  ),
  v.maxLength(MAX_HOSTS, `must have at most ${MAX_HOSTS} items`),
);

export const Flag = v.boolean();

export const Count = v.pipe(v.number(), v.integer("must be a whole number"), v.minValue(0, "must not be negative"));

export const PositiveCount = v.pipe(v.number(), v.integer("must be a whole number"), v.minValue(1, "must be at least 1"));

export const Amount = v.pipe(v.number(), v.minValue(0, "must not be negative"));

/** Environment variables. People write numbers and booleans as values too, so those are converted to strings. */
export const Variables = v.record(v.string(), v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String)));

export const SecretRef = v.object({
  source: v.picklist(["env", "file", "exec", "store"]),
  provider: v.optional(v.string()),
  id: v.string(),
});
export type SecretRef = v.InferOutput<typeof SecretRef>;

/** The secret itself, `$NAME`, `${NAME}`, or a reference. */
export const SecretSetting = v.union([v.string(), SecretRef]);
export type SecretSetting = v.InferOutput<typeof SecretSetting>;

type Optional<Entries extends v.ObjectEntries> = { [Key in keyof Entries]?: v.InferOutput<Entries[Key]> };

/** A group of settings, each of which may be left out. */
export function section<Entries extends v.ObjectEntries>(entries: Entries): v.GenericSchema<unknown, Optional<Entries>> {
  return v.partial(v.object(entries)) as v.GenericSchema<unknown, Optional<Entries>>;
}
