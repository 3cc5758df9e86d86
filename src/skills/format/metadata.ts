import { parseJson5 } from "../../core/base/json5.js";
import { pickKeys, readScalar } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";
import { closestName } from "../../core/base/suggest.js";
import { garbledGateKey, REQUIREMENT_KEYS, readGates, readHosts, readInstallSpecs, unreadableGates } from "./declarations.js";
import { type Diagnostic, errorOf, NO_GATES, type SkillDefinition, warningOf } from "./skill.js";

/** OpenClaw's key under `metadata`, then its former names. Only the first one present is read. */
export const METADATA_NAMESPACES = ["openclaw", "clawdbot", "clawdis", "moltbot", "clawdhub"] as const;
const METADATA_KEYS = ["requires", "os", "always", "primaryEnv", "emoji", "homepage", "skillKey", "install"] as const;

export type Metadata = Pick<SkillDefinition, "gates" | "primaryEnv" | "emoji" | "homepage" | "install" | "hosts"> & {
  skillKey?: string;
};

export function misplacedGate(key: string): Diagnostic {
  const expectedParent = REQUIREMENT_KEYS.some((name) => name === key.split(".").at(-1))
    ? "metadata.openclaw.requires"
    : "metadata.openclaw";
  return warningOf(
    "misplaced_gate",
    `${key} is not where gates are read, so it is not checked.`,
    `Move it under ${expectedParent}.`,
  );
}

/** Accepts JSON written inside a string as well as nested values. */
function unquoted(value: unknown, label: string, diagnostics: Diagnostic[]): unknown {
  if (typeof value !== "string" || !/[{}]|requires/.test(value)) return value;
  const reading = parseJson5(value);
  if ("value" in reading) return reading.value;
  const hint = "Correct the JSON. The skill is left out, since its gates may be in there.";
  diagnostics.push(errorOf("invalid_metadata", `${label} is not valid JSON: ${reading.fault}.`, hint));
  return undefined;
}

export function readMetadata(written: unknown, diagnostics: Diagnostic[]): Metadata {
  const metadata = unquoted(written, "metadata", diagnostics) ?? {};
  const inherited = readOpenClawKeys(metadata, diagnostics);
  const hosts = isRecord(metadata) ? readOwnHosts(metadata, diagnostics) : undefined;
  return hosts === undefined ? inherited : { ...inherited, hosts };
}

/**
 * Reads `metadata.skillmoat.network`. The Agent Skills format allows only strings in metadata, so the flat key
 * "skillmoat.network" is accepted too.
 */
function readOwnHosts(metadata: Record<string, unknown>, diagnostics: Diagnostic[]): string[] | undefined {
  const { values } = pickKeys(metadata, ["skillmoat", "skillmoat.network"]);
  const block = unquoted(values.skillmoat, "metadata.skillmoat", diagnostics);
  const network = isRecord(block) ? pickKeys(block, ["network"]).values.network : values["skillmoat.network"];
  return network === undefined ? undefined : readHosts(network, "metadata.skillmoat.network", diagnostics);
}

function readOpenClawKeys(metadata: unknown, diagnostics: Diagnostic[]): Metadata {
  if (!isRecord(metadata)) {
    if (/requires|bins\b|\bos\W{0,2}:/i.test(JSON.stringify(metadata)))
      return { gates: unreadableGates("metadata is not a map", diagnostics) };
    diagnostics.push(warningOf("ignored_metadata", "metadata is not a map, so it says nothing.", "Make it a map, or remove it."));
    return { gates: NO_GATES };
  }
  if (/[“”‘’](requires|os|bins|anyBins|env|config|openclaw)[“”‘’]/.test(JSON.stringify(metadata))) {
    return { gates: unreadableGates("metadata has curly quotes where JSON needs straight ones", diagnostics) };
  }
  const outer = pickKeys(metadata, METADATA_NAMESPACES);
  const garbledOuter = garbledGateKey(outer.unknown);
  if (garbledOuter) return { gates: unreadableGates(`metadata has the garbled key ${garbledOuter}`, diagnostics) };
  reportStrayKeys(metadata, outer.unknown, diagnostics);
  const namespace = METADATA_NAMESPACES.find((name) => outer.values[name] !== undefined && outer.values[name] !== null);
  if (namespace === undefined) return { gates: NO_GATES };
  const label = `metadata.${namespace}`;
  const block = unquoted(outer.values[namespace], label, diagnostics) ?? {};
  if (!isRecord(block)) return { gates: unreadableGates(`${label} is not a map`, diagnostics) };
  if ("<<" in block) return { gates: unreadableGates(`${label} depends on a YAML merge key (<<)`, diagnostics) };
  const { values, unknown, repeated } = pickKeys(block, METADATA_KEYS);
  if (repeated.length > 0 || outer.repeated.includes(namespace)) {
    return { gates: unreadableGates(`${[label, ...repeated.slice(0, 1)].join(".")} is given twice`, diagnostics) };
  }
  const garbled = garbledGateKey(unknown);
  if (garbled) return { gates: unreadableGates(`${label} has the garbled key ${garbled}`, diagnostics) };
  for (const key of unknown) {
    const meant = closestName(key, METADATA_KEYS) ?? (/^requirements?$/i.test(key) ? "requires" : undefined);
    if (key === "bins" || key === "anyBins" || (key === "env" && Array.isArray(block.env)))
      diagnostics.push(misplacedGate(`${label}.${key}`));
    else if (meant)
      diagnostics.push(warningOf("unknown_key", `${label}.${key} is not a key, so it does nothing.`, `Did you mean "${meant}"?`));
  }
  const install = readInstallSpecs(values.install);
  return {
    gates: readGates(values, `${label}.`, diagnostics),
    primaryEnv: readScalar(values.primaryEnv),
    emoji: readScalar(values.emoji),
    homepage: readScalar(values.homepage),
    skillKey: readScalar(values.skillKey),
    install: install.length > 0 ? install : undefined,
  };
}

function reportStrayKeys(metadata: Record<string, unknown>, keys: string[], diagnostics: Diagnostic[]): void {
  for (const key of keys) {
    const meant = isRecord(metadata[key]) ? closestName(key, METADATA_NAMESPACES) : undefined;
    if (key === "requires" || key === "os") diagnostics.push(misplacedGate(`metadata.${key}`));
    else if (meant)
      diagnostics.push(warningOf("unknown_key", `metadata.${key} is not read, nor are gates in it.`, 'Name it "openclaw".'));
  }
}
