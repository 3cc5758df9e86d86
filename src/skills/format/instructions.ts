import { pickKeys, readBoolean, readScalar } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";
import { closestName } from "../../core/base/suggest.js";
import { splitFrontmatter } from "./frontmatter.js";
import { METADATA_NAMESPACES, type Metadata, misplacedGate, readMetadata } from "./metadata.js";
import { type Diagnostic, errorOf, type Gates, reportCutDescription, type SkillDefinition, warningOf } from "./skill.js";
import { parseYaml } from "./yaml.js";

export const HEADER_KEYS = [
  "name",
  "description",
  "when_to_use",
  "when-to-use",
  "version",
  "homepage",
  "metadata",
  "user-invocable",
  "disable-model-invocation",
  "command-dispatch",
  "command_dispatch",
  "command-tool",
  "command_tool",
  "command-arg-mode",
  "command_arg_mode",
] as const;

const KEYS_THAT_RESTRICT = ["metadata", "user-invocable", "disable-model-invocation"];
const GATE_KEYS = new Set<string>(["requires", "os", ...METADATA_NAMESPACES]);

export type Header = Metadata &
  Partial<Pick<SkillDefinition, "name" | "description" | "whenToUse" | "version" | "commandTool">> &
  Pick<SkillDefinition, "userInvocable" | "modelInvocable">;

/** The header of a SKILL.md as a map, empty if the file has none. Undefined means that an error was added to `diagnostics`. */
export function readHeaderMap(text: string, diagnostics: Diagnostic[]): Record<string, unknown> | undefined {
  const parts = splitFrontmatter(text);
  if (parts.kind === "unterminated") {
    diagnostics.push(
      errorOf("unterminated_frontmatter", "unterminated frontmatter: no closing --- line.", "End the header with a line of ---."),
    );
    return undefined;
  }
  if (parts.kind !== "present") return {};
  const reading = parseYaml(parts.header);
  if ("value" in reading && isRecord(reading.value ?? {})) return (reading.value ?? {}) as Record<string, unknown>;
  const { fault, line } = "fault" in reading ? reading : { fault: "it is not a map of keys", line: 1 };
  const hint = "Correct the header there. The skill is left out, since its gates may be in the part that can't be read.";
  diagnostics.push({
    ...errorOf("invalid_frontmatter", `the header can't be read: ${fault}.`, hint),
    line: parts.firstLine + line - 1,
  });
  return undefined;
}

/** Nested values become JSON text, as in OpenClaw. */
function readProse(value: unknown): string | undefined {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : readScalar(value);
}

/** Detects gates that are never read because a punctuation or indentation mistake put them under the wrong key. */
function hasUnreadGates(map: Record<string, unknown>, { bins, anyBins, env, config }: Gates): boolean {
  if (bins.length + anyBins.length + env.length + config.length > 0) return false;
  const isBeside = (key: string, value: unknown): boolean =>
    /^(description|when.to.use|install|optional\w*)$/i.test(key) || (Array.isArray(value) && value.length === 0);
  const rest = JSON.stringify(map, (key, value: unknown) => (isBeside(key, value) ? undefined : value));
  return /bins\b|\brequires\W{1,9}(env|config)\b/i.test(rest);
}

export function readHeader(text: string, diagnostics: Diagnostic[]): Header | undefined {
  const map = readHeaderMap(text, diagnostics);
  if (map === undefined) return undefined;
  const { values, unknown, repeated } = pickKeys(map, HEADER_KEYS);
  for (const key of repeated) diagnostics.push(errorOf("invalid_frontmatter", `the key "${key}" is given twice.`, "Keep one."));
  for (const key of unknown) {
    const meant = closestName(key, KEYS_THAT_RESTRICT);
    if (GATE_KEYS.has(key)) diagnostics.push(misplacedGate(key));
    else if (meant)
      diagnostics.push(warningOf("unknown_key", `${key} is not a key, so it does nothing.`, `Did you mean "${meant}"?`));
  }
  function readSwitch(key: "user-invocable" | "disable-model-invocation", fallback: boolean): boolean {
    const value = readBoolean(values[key] ?? fallback);
    if (value === undefined)
      diagnostics.push(warningOf("invalid_value", `${key} is taken as ${fallback}.`, "Write true or false."));
    return value ?? fallback;
  }
  const dispatches = readScalar(values["command-dispatch"] ?? values.command_dispatch)?.toLowerCase() === "tool";
  const metadata = readMetadata(values.metadata, diagnostics);
  if (diagnostics.length === 0 && hasUnreadGates(map, metadata.gates)) {
    const message = "the header seems to hold gates, but none stand under metadata.openclaw.requires, so none are checked.";
    diagnostics.push(warningOf("misplaced_gate", message, "Check their place, indentation and punctuation."));
  }
  const description = readProse(values.description);
  const whenToUse =
    [values.when_to_use ?? values["when-to-use"]]
      .flat()
      .flatMap((item) => readProse(item) ?? [])
      .join("; ") || undefined;
  const parts = splitFrontmatter(text);
  if (parts.kind === "present") reportCutDescription(parts.header, `${description} ${whenToUse}`, diagnostics);
  return {
    ...metadata,
    name: readProse(values.name),
    description,
    whenToUse,
    version: readScalar(values.version),
    homepage: metadata.homepage ?? readScalar(values.homepage),
    userInvocable: readSwitch("user-invocable", true),
    modelInvocable: !readSwitch("disable-model-invocation", false),
    commandTool: dispatches ? readScalar(values["command-tool"] ?? values.command_tool) : undefined,
  };
}
