import { HOST_FORMS, MAX_HOSTS, parseHost, parseHosts } from "../../core/base/host-patterns.js";
import { pickKeys, readBoolean, readNames, readScalar } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";
import { closestName } from "../../core/base/suggest.js";
import type { InstallSpec } from "./skill.js";
import { type Diagnostic, type Gates, NO_GATES, warningOf } from "./skill.js";

export const REQUIREMENT_KEYS = ["bins", "anyBins", "env", "config"] as const;
const MAX_NAMES_PER_GATE = 200;

/** For each kind of install spec, the fields that can name what to install. One of them must be set. */
const SUBJECTS = { brew: ["formula", "cask"], node: ["package"], uv: ["package"], go: ["module"], download: ["url"] } as const;
const TEXT_FIELDS = ["id", "label", "formula", "cask", "package", "module", "url", "sha256", "archive", "targetDir"] as const;

/** Adds a warning, and returns gates that never pass. Treating unreadable gates as absent would make the skill always usable. */
export function unreadableGates(reason: string, diagnostics: Diagnostic[]): Gates {
  const hint = "Write it like requires: { bins: [git], env: [API_KEY] }. Until then the skill is not offered.";
  diagnostics.push(warningOf("unreadable_gates", `${reason}, so its gates can't be checked.`, hint));
  return { ...NO_GATES, unreadable: reason };
}

const GATE_WORD = /\b(openclaw|clawd(bot|is|hub)|moltbot|requires|bins|anyBins|env|config|os)\b/i;

/**
 * Finds a key that YAML merged with a `//` comment, or with a value that has no space after its colon. The gate in it would be
 * lost.
 */
export function garbledGateKey(keys: string[]): string | undefined {
  const key = keys.find((written) => /[\s"':：=]|\/[/*]/.test(written.trim()) && GATE_WORD.test(written));
  return key && JSON.stringify(key.slice(0, 60));
}

/**
 * Reads `requires`, `os` and `always`, which mean the same in SKILL.md and a manifest. `prefix` is their key path, for messages.
 */
export function readGates(
  block: { requires?: unknown; os?: unknown; always?: unknown },
  prefix: string,
  diagnostics: Diagnostic[],
): Gates {
  const requires = Array.isArray(block.requires) && block.requires.length === 0 ? {} : (block.requires ?? {});
  if (!isRecord(requires)) return unreadableGates(`${prefix}requires is not a map`, diagnostics);
  if ("<<" in requires) return unreadableGates(`${prefix}requires depends on a YAML merge key (<<)`, diagnostics);
  const { values, unknown, repeated } = pickKeys(requires, [...REQUIREMENT_KEYS, "os", "primaryEnv"]);
  if (repeated.length > 0) return unreadableGates(`${prefix}requires.${repeated[0]} is given twice`, diagnostics);
  const garbled = garbledGateKey(unknown);
  if (garbled) return unreadableGates(`${prefix}requires has the garbled key ${garbled}`, diagnostics);
  for (const key of unknown) {
    const meant = closestName(key, REQUIREMENT_KEYS);
    const hint = meant ? `Did you mean "${meant}"?` : `The gates are ${REQUIREMENT_KEYS.join(", ")}.`;
    diagnostics.push(warningOf("unknown_gate", `${prefix}requires.${key} is not a gate, so it is not checked.`, hint));
  }
  const gates: Gates = { ...NO_GATES, always: readBoolean(block.always) === true };
  for (const key of [...REQUIREMENT_KEYS, "os"] as const) {
    const names = readNames(key === "os" ? (block.os ?? values.os) : values[key]);
    const label = key === "os" ? `${prefix}os` : `${prefix}requires.${key}`;
    if (names === undefined) return unreadableGates(`${label} is not a list of names`, diagnostics);
    if (names.length > MAX_NAMES_PER_GATE)
      return unreadableGates(`${label} has more than ${MAX_NAMES_PER_GATE} names`, diagnostics);
    gates[key] = names;
  }
  return gates;
}

/** Combines the gates of SKILL.md with those of the manifest. The skill must pass both sets. */
export function combineGates(a: Gates, b: Gates, diagnostics: Diagnostic[]): Gates {
  const unreadable = a.unreadable ?? b.unreadable;
  if (unreadable !== undefined) return { ...NO_GATES, unreadable };
  // Concatenating two "any of" lists would weaken both, so they must agree.
  const disputed = (["anyBins", "os"] as const).find(
    (key) => a[key].length > 0 && b[key].length > 0 && a[key].toSorted().join() !== b[key].toSorted().join(),
  );
  if (disputed) return unreadableGates(`SKILL.md and the manifest give different lists for ${disputed}`, diagnostics);
  const binding = (gates: Gates): Gates => (gates.always && !(a.always && b.always) ? { ...NO_GATES, os: gates.os } : gates);
  const both = (key: (typeof REQUIREMENT_KEYS)[number] | "os"): string[] => [
    ...new Set([...binding(a)[key], ...binding(b)[key]]),
  ];
  return {
    bins: both("bins"),
    anyBins: both("anyBins"),
    env: both("env"),
    config: both("config"),
    os: both("os"),
    always: a.always && b.always,
  };
}

/** A single word, such as `all` or `none`, was not meant as a host name. */
const isHost = (text: string): boolean => /[.:]/.test(parseHost(text) ?? "");

/** An invalid entry is dropped, so a broken declaration asks for fewer hosts and never for the whole network. */
export function readHosts(value: unknown, label: string, diagnostics: Diagnostic[]): string[] {
  const written = readNames(value)?.flatMap((item) => item.split(/\s+/));
  if (written === undefined || written.length > MAX_HOSTS) {
    diagnostics.push(warningOf("invalid_host", `${label} must be a list of at most ${MAX_HOSTS} hosts.`, HOST_FORMS));
    return [];
  }
  for (const text of written.filter((each) => !isHost(each))) {
    diagnostics.push(warningOf("invalid_host", `${label} has "${text.slice(0, 100)}", which is not a host.`, HOST_FORMS));
  }
  return parseHosts(written.filter(isHost));
}

function isKind(kind: string): kind is InstallSpec["kind"] {
  return Object.hasOwn(SUBJECTS, kind);
}

/** The install specs of the kinds that skillmoat can run. Others are skipped without an error, since specs are optional help. */
export function readInstallSpecs(value: unknown): InstallSpec[] {
  return (Array.isArray(value) ? value : []).filter(isRecord).flatMap((item) => {
    const kind = readScalar(item.kind ?? item.type)?.toLowerCase() ?? "";
    if (!isKind(kind)) return [];
    const spec: InstallSpec = { kind, bins: readNames(item.bins) ?? [], os: readNames(item.os) ?? [] };
    for (const field of TEXT_FIELDS) spec[field] = readScalar(item[field]);
    spec.extract = readBoolean(item.extract);
    if (Number.isInteger(item.stripComponents)) spec.stripComponents = Number(item.stripComponents);
    return SUBJECTS[kind].some((field) => spec[field] !== undefined) ? [spec] : [];
  });
}
