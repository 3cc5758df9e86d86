import { pickKeys, readBoolean, readNames, readScalar } from "../../core/base/loose-values.js";
import { isRecord, ownValue } from "../../core/base/records.js";
import { closestName, didYouMean } from "../../core/base/suggest.js";
import { readGates, readHosts, readInstallSpecs } from "./declarations.js";
import { FIELD_TYPES, type Field, type Fields, type FieldType, fieldProblem } from "./fields.js";
import type { Manifest } from "./skill.js";
import { type Diagnostic, errorOf, reportCutDescription, type SkillDefinition, warningOf } from "./skill.js";
import { parseYaml } from "./yaml.js";

export type ManifestReading = Partial<SkillDefinition> & Pick<SkillDefinition, "gates"> & { manifest: Manifest };

const LABEL_KEYS = ["name", "description", "version", "author", "license", "tags", "emoji", "homepage", "$schema"] as const;
const WORKING_KEYS = [
  "inputs",
  "outputs",
  "entry",
  "effects",
  "permissions",
  "requires",
  "os",
  "always",
  "primaryEnv",
  "install",
  "destructive",
  "timeout",
] as const;
export const MANIFEST_KEYS = [...LABEL_KEYS, ...WORKING_KEYS] as const;
const FIELD_KEYS = ["name", "type", "required", "description", "default", "enum", "min", "max", "items"] as const;
const TYPE_ALIASES: Record<string, FieldType> = {
  str: "string",
  bool: "boolean",
  int: "integer",
  float: "number",
  list: "array",
  dict: "object",
};

const DEFAULT_TIMEOUT_SECONDS = 60;
const MAX_TIMEOUT_SECONDS = 86_400;
const MAX_FIELDS = 200;

/** Whether this is another tool's manifest, which happens to lie beside a SKILL.md. */
export function isForeignManifest(text: string): boolean {
  const reading = parseYaml(text);
  if ("fault" in reading || !isRecord(reading.value)) return false;
  const { values, unknown } = pickKeys(reading.value, MANIFEST_KEYS);
  return (
    unknown.length > 0 && !unknown.some((key) => closestName(key, WORKING_KEYS)) && !WORKING_KEYS.some((key) => key in values)
  );
}

export function readManifest(text: string, diagnostics: Diagnostic[]): ManifestReading | undefined {
  const reading = parseYaml(text);
  if ("fault" in reading || !isRecord(reading.value)) {
    const { fault, line } = "fault" in reading ? reading : { fault: "it is not a map of keys", line: 1 };
    diagnostics.push({
      ...errorOf("invalid_manifest", `the manifest can't be read: ${fault}.`, "Correct the file there."),
      line,
    });
    return undefined;
  }
  const reader = new ValueReader(diagnostics);
  const values = reader.keys(reading.value, MANIFEST_KEYS, "");
  const permissions = reader.keys(values.permissions ?? {}, ["network"], "permissions.");
  const namesHosts = Array.isArray(permissions.network) || /[.:]/.test(readScalar(permissions.network) ?? "");
  const hosts = namesHosts ? readHosts(permissions.network, "permissions.network", diagnostics) : undefined;
  const install = readInstallSpecs(values.install);
  reportCutDescription(text, readScalar(values.description) ?? "", diagnostics);
  return {
    name: readScalar(values.name),
    description: readScalar(values.description),
    version: readScalar(values.version),
    emoji: readScalar(values.emoji),
    homepage: readScalar(values.homepage),
    primaryEnv: readScalar(values.primaryEnv ?? (isRecord(values.requires) ? values.requires.primaryEnv : undefined)),
    install: install.length > 0 ? install : undefined,
    hosts,
    gates: readGates(values, "", diagnostics),
    manifest: {
      inputs: reader.fields(values.inputs, "inputs"),
      outputs: reader.fields(values.outputs, "outputs"),
      entry: reader.entry(values.entry),
      effects: reader.effects(values.effects),
      permissions: { network: hosts ? hosts.length > 0 : (reader.flag(permissions.network, "permissions.network") ?? false) },
      destructive: reader.flag(values.destructive, "destructive") ?? false,
      timeoutSeconds: reader.timeout(values.timeout),
    },
  };
}

/** Reads a manifest's values, recording each fault and going on, so that an author sees them all at once. */
class ValueReader {
  readonly #diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    this.#diagnostics = diagnostics;
  }

  #reject(complaint: string, hint: string): undefined {
    this.#diagnostics.push(errorOf("invalid_manifest", `${complaint}.`, hint));
    return undefined;
  }

  keys<Key extends string>(value: unknown, known: readonly Key[], prefix: string): Partial<Record<Key, unknown>> {
    if (!isRecord(value)) return this.#reject(`${prefix.slice(0, -1)} must be a map`, `Its keys are ${known.join(", ")}.`) ?? {};
    const { values, unknown, repeated } = pickKeys(value, known);
    for (const key of repeated) this.#reject(`${prefix}${key} is given twice`, "Keep one.");
    for (const key of unknown) {
      const hint = `${didYouMean(key, known)}The keys are ${known.join(", ")}.`;
      // A typo in these keys would run the skill with fewer safeguards than its author meant.
      const guardsChanges = prefix === "" && closestName(key, ["effects", "destructive"]) !== undefined;
      if (guardsChanges) this.#reject(`${key} is not a key`, hint);
      else this.#diagnostics.push(warningOf("unknown_key", `${prefix}${key} is not a key, so it does nothing.`, hint));
    }
    return values;
  }

  flag(value: unknown, label: string): boolean | undefined {
    if (value === undefined || value === null) return undefined;
    return readBoolean(value) ?? this.#reject(`${label} must be true or false`, "Correct the value.");
  }

  number(value: unknown, label: string): number | undefined {
    if (value === undefined || value === null) return undefined;
    const number = Number(readScalar(value));
    return Number.isFinite(number) ? number : this.#reject(`${label} must be a number`, "Write digits only, such as 60.");
  }

  timeout(value: unknown): number {
    const seconds = this.number(value, "timeout") ?? DEFAULT_TIMEOUT_SECONDS;
    if (seconds <= 0 || seconds > MAX_TIMEOUT_SECONDS) {
      this.#reject(`timeout must be above 0 and at most ${MAX_TIMEOUT_SECONDS}`, "Give it in seconds.");
    }
    return seconds;
  }

  effects(value: unknown): Manifest["effects"] {
    const effects = value === undefined || value === null ? "self" : readScalar(value)?.normalize("NFKC").toLowerCase();
    if (effects === "plan" || effects === "self") return effects;
    return this.#reject("effects must be plan or self", "Leave it out if the skill makes its own changes.") ?? "self";
  }

  entry(value: unknown): Manifest["entry"] {
    if (value === undefined || value === null) return undefined;
    const isCommand = Array.isArray(value) && value.length > 0 && value.every((word) => readScalar(word) !== undefined);
    if (isCommand) return value.map(String);
    return (
      readScalar(value) ?? this.#reject("entry must be a file or a list of words", "Write src/main.py or [python3, src/main.py].")
    );
  }

  fields(value: unknown, label: "inputs" | "outputs"): Fields {
    const listed = (item: unknown): [string, unknown][] => {
      if (!isRecord(item)) return (readNames(item) ?? []).map((name) => [name, {}]);
      return typeof item.name === "string" ? [[item.name, item]] : Object.entries(item);
    };
    const entries = isRecord(value) ? Object.entries(value) : [value ?? []].flat().flatMap(listed);
    if (entries.length > MAX_FIELDS) return this.#reject(`${label} has more than ${MAX_FIELDS} fields`, "Use fewer.") ?? {};
    for (const [name] of entries.filter(([key]) => !/^(?!__)[\p{L}_][\p{L}\p{N}_.-]{0,63}$/u.test(key))) {
      this.#reject(`${label} can't have a field named "${name}"`, "Use up to 64 letters, digits and _, starting with a letter.");
    }
    return Object.fromEntries(entries.map(([name, spec]) => [name, this.#field(spec, `${label}.${name}`, label === "inputs")]));
  }

  #type(value: unknown, label: string): FieldType | undefined {
    if (value === undefined || value === null) return undefined;
    const written = readScalar(isRecord(value) ? value.type : value)?.toLowerCase() ?? "";
    const type = FIELD_TYPES.find((name) => name === written) ?? ownValue(TYPE_ALIASES, written);
    const hint = `${didYouMean(written, FIELD_TYPES)}The types are ${FIELD_TYPES.join(", ")}.`;
    return type ?? this.#reject(`${label} has the unknown type "${written}"`, hint);
  }

  #field(spec: unknown, label: string, isInput: boolean): Field {
    const values = this.keys(typeof spec === "string" ? { type: spec } : (spec ?? {}), FIELD_KEYS, `${label}.`);
    const sample = values.default ?? (Array.isArray(values.enum) ? values.enum[0] : undefined) ?? "";
    const declared = readScalar(values.type)?.toLowerCase() === "enum" ? undefined : this.#type(values.type, label);
    const type = declared ?? (isInput ? this.#type(Array.isArray(sample) ? "array" : typeof sample, label) : undefined);
    const asMeant = (value: unknown): unknown => {
      if (type === "boolean") return readBoolean(value) ?? value;
      if (type === "integer" || type === "number")
        return typeof value === "string" && value.trim() !== "" ? Number(value) : value;
      return type === "string" && typeof value !== "object" ? String(value) : value;
    };
    const choices = Array.isArray(values.enum) ? values.enum : readNames(values.enum);
    const field: Field = {
      type,
      required: this.flag(values.required, `${label}.required`) ?? !isInput,
      description: readScalar(values.description),
      default: values.default === undefined || values.default === null ? undefined : asMeant(values.default),
      enum: choices?.length ? choices.map(asMeant) : undefined,
      min: this.number(values.min, `${label}.min`),
      max: this.number(values.max, `${label}.max`),
      items: this.#type(values.items, `${label}.items`),
    };
    const complaint = field.default === undefined || field.default === "" ? undefined : fieldProblem(field, field.default);
    if (complaint) this.#reject(`${label}.default ${complaint}`, "Correct the default, or the type.");
    return field;
  }
}
