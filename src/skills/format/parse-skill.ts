import { decodeText } from "../../core/base/decode-text.js";
import { toSkillmoatError } from "../../core/base/errors.js";
import { pickKeys, readBoolean } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";
import { combineGates } from "./declarations.js";
import { splitFrontmatter } from "./frontmatter.js";
import { readHeader } from "./instructions.js";
import { isForeignManifest, readManifest } from "./manifest.js";
import { type Diagnostic, errorOf, NO_GATES, type SkillDefinition, warningOf } from "./skill.js";
import { parseYaml } from "./yaml.js";

export interface SkillFile {
  name: string;
  bytes: Buffer;
}

export interface SkillFiles {
  folderName: string;
  instructions?: SkillFile | undefined;
  manifest?: SkillFile | undefined;
  /** The registry slug that OpenClaw's installer recorded, which is then the skill's config key. */
  originSlug?: string | undefined;
  /** The name that it was installed under, if that differs from its own. */
  installedName?: string | undefined;
  codexSettings?: SkillFile | undefined;
}

export interface SkillReading {
  /** Absent exactly when a diagnostic is an error. */
  definition?: SkillDefinition;
  diagnostics: Diagnostic[];
}

const MAX_NAME_LENGTH = 256;
const LONG_DESCRIPTION = 1024;

const KEY = "allow_implicit_invocation";

/** Runs `read` on a file's text, and adds its diagnostics to `all`, labelled with the file's name. */
function within<T>(
  file: SkillFile | undefined,
  all: Diagnostic[],
  read: (text: string, found: Diagnostic[]) => T,
): T | undefined {
  if (file === undefined) return undefined;
  const found: Diagnostic[] = [];
  try {
    const { text, guessedEncoding } = decodeText(file.bytes, "it");
    if (guessedEncoding)
      found.push(warningOf("legacy_encoding", `it is not UTF-8, and was read as ${guessedEncoding}.`, "Save it as UTF-8."));
    return read(text, found);
  } catch (thrown) {
    const { code, message, hint } = toSkillmoatError(thrown);
    found.push(errorOf(code, message, hint));
    return undefined;
  } finally {
    const located = ({ line, message }: Diagnostic): string => `${file.name}${line ? ` line ${line}` : ""}: ${message}`;
    all.push(...found.map((diagnostic) => ({ ...diagnostic, file: file.name, message: located(diagnostic) })));
  }
}

/** The one reader of a skill's SKILL.md and manifest, for loading, installing, proposing and linting alike. */
export function parseSkill(files: SkillFiles): SkillReading {
  const diagnostics: Diagnostic[] = [];
  const typed = within(files.manifest, diagnostics, (text, found) => {
    if (files.instructions === undefined || !isForeignManifest(text)) return readManifest(text, found);
    found.push(
      warningOf(
        "foreign_manifest",
        "it looks like another tool's, so the skill is not typed.",
        "To run it as code, add `entry`.",
      ),
    );
    return undefined;
  });
  const header = within(files.instructions, diagnostics, (text, found) => {
    const read = readHeader(text, found);
    if (read && !read.description && files.manifest === undefined) found.push(missingDescription(text));
    return read;
  });
  const hasError = (): boolean => diagnostics.some(({ severity }) => severity === "error");
  if (hasError()) return { diagnostics };

  const ownName = header?.name ?? typed?.name ?? (header ? files.folderName : "");
  const name = files.installedName ?? ownName;
  const description = header?.description ?? typed?.description ?? "";
  diagnostics.push(...checkLabels(ownName, description, typed?.name));
  if (hasError()) return { diagnostics };
  // An error in Codex's settings file never keeps the skill from loading.
  const codexFaults: Diagnostic[] = [];
  const isImplicit =
    files.codexSettings === undefined || within(files.codexSettings, codexFaults, allowsImplicitInvocation) === true;
  for (const fault of codexFaults) diagnostics.push({ ...fault, severity: "warning" });
  const definition: SkillDefinition = {
    name,
    description,
    whenToUse: header?.whenToUse,
    ownName: name === ownName ? undefined : ownName,
    key: header?.skillKey ?? files.originSlug ?? name,
    gates: header && typed ? combineGates(header.gates, typed.gates, diagnostics) : ((header ?? typed)?.gates ?? NO_GATES),
    userInvocable: header?.userInvocable ?? true,
    modelInvocable: (header?.modelInvocable ?? true) && isImplicit,
    version: typed?.version ?? header?.version,
    emoji: header?.emoji ?? typed?.emoji,
    homepage: header?.homepage ?? typed?.homepage,
    primaryEnv: header?.primaryEnv ?? typed?.primaryEnv,
    hosts: typed?.hosts ?? header?.hosts,
    install: header?.install ?? typed?.install,
    commandTool: header?.commandTool,
    manifest: typed?.manifest,
    instructionsFile: files.instructions?.name,
    manifestFile: typed && files.manifest?.name,
  };
  return { definition, diagnostics };
}

function missingDescription(text: string): Diagnostic {
  const hint = "Start the file with ---, a name: line, a description: line and --- again.";
  if (text.trim() === "") return errorOf("empty_file", "the file is empty.", hint);
  if (/^(```|~~~).*\n\s*---/m.test(text) && splitFrontmatter(text).kind === "absent")
    return errorOf(
      "missing_frontmatter",
      "its header is inside a Markdown code fence.",
      "Remove the fence's lines, so that the file starts with ---.",
    );
  if (splitFrontmatter(text).kind === "absent")
    return errorOf("missing_frontmatter", "it does not start with a --- header.", hint);
  return errorOf(
    "missing_description",
    "the header has no description.",
    "Add a description: line that says what it does and when to use it.",
  );
}

function checkLabels(name: string, description: string, manifestName: string | undefined): Diagnostic[] {
  if (name === "") {
    const hint =
      "Add a name: line. If the manifest is another tool's, rename it: skills in this folder's subfolders are not loaded.";
    return [errorOf("missing_name", "The manifest has no name.", hint)];
  }
  if (description === "") return [errorOf("missing_description", "The skill has no description.", "Add a description: line.")];
  if (name.length > MAX_NAME_LENGTH || /\p{Cc}/u.test(name)) {
    return [errorOf("invalid_name", `The name must be one line of at most ${MAX_NAME_LENGTH} characters.`, "Shorten it.")];
  }
  const found: Diagnostic[] = [];
  if (description.length > LONG_DESCRIPTION && [...description].length > LONG_DESCRIPTION) {
    const message = `The description has more than ${LONG_DESCRIPTION} characters, so the prompt shows only its start.`;
    found.push(warningOf("long_description", message, "Move the details into the body."));
  }
  if (manifestName !== undefined && manifestName !== name) {
    found.push(
      warningOf("name_mismatch", `SKILL.md says "${name}", which counts; the manifest says "${manifestName}".`, "Use one name."),
    );
  }
  return found;
}

/** Whether Codex's `agents/openai.yaml` lets a model pick the skill by itself. A setting that can't be read means no. */
function allowsImplicitInvocation(text: string, diagnostics: Diagnostic[]): boolean {
  if (!/^[^#\n]*allow_implicit_invocation/im.test(text)) return true;
  const reading = parseYaml(text);
  const document = "value" in reading && isRecord(reading.value) ? reading.value : {};
  const { policy } = pickKeys(document, ["policy"]).values;
  const allows = readBoolean(pickKeys(isRecord(policy) ? policy : document, [KEY]).values[KEY]);
  if (allows !== undefined) return allows;
  const cause = "fault" in reading ? reading.fault : "it is not true or false";
  const message = `policy.${KEY} can't be read (${cause}), so it is taken as false.`;
  diagnostics.push(warningOf("invalid_value", message, `Write it like policy: { ${KEY}: true }.`));
  return false;
}
