import { SkillmoatError } from "../../core/base/errors.js";
import { entryWords } from "../../runs/typed/entry.js";
import { isPathField } from "../../skills/format/fields.js";
import { isCaseFile, isOtherTest } from "./cases.js";
import { type LintFinding, type LintSubject, locationOfKey, warning } from "./lint-finding.js";

const CHANGES_FILES =
  /\b(?:shutil\.(?:move|copy\w*|rmtree)|os\.(?:rename|replace|remove|unlink|makedirs|mkdir|rmdir)|(?:rename|unlink|rm|writeFile|appendFile|copyFile|mkdir)(?:Sync)?|write_text|write_bytes)\(|\bopen\([^)\n]{0,200}["'][wax]b?\+?["']|^\s*(?:mv|rm|cp) /m;

const SCRIPT = /^(?:\{baseDir\}\/)?[\w./-]+\.(?:py|[cm]?[jt]s|sh|rb|pl|php)$/;

export function lintManifest({ definition, bundle, texts }: LintSubject): LintFinding[] {
  const { manifest, manifestFile } = definition;
  const file = texts.find(({ path }) => path === manifestFile);
  if (manifest === undefined || file === undefined) return [];
  const findings: LintFinding[] = [];
  try {
    const files = [...bundle.files, ...(bundle.links ?? []).map(({ path }) => ({ path, executable: false }))];
    const { words, startsWithFile } = entryWords(definition.name, manifest, files);
    // In [python3, src/main.py] the script is only an argument, but it must exist too.
    const script = startsWithFile ? undefined : words.slice(1).find((word) => SCRIPT.test(word));
    if (script !== undefined) entryWords(definition.name, { ...manifest, entry: [script] }, files);
  } catch (error) {
    if (!(error instanceof SkillmoatError)) throw error;
    findings.push({ ...warning("missing-file", locationOfKey(file, "entry"), error.message, error.hint), severity: "error" });
  }
  const paths = bundle.files.map(({ path }) => path);
  const otherTest = paths.find(isOtherTest);
  if (otherTest !== undefined && !paths.some((path) => path.startsWith("tests/") && isCaseFile(path.slice("tests/".length)))) {
    const message = `\`skills test\` does not run ${otherTest}, and the skill has no cases.`;
    findings.push(warning("tests-not-run", { file: otherTest, line: 1 }, message, "Add tests/cases.yml."));
  }
  const takesPaths = Object.entries(manifest.inputs).some(([name, field]) => isPathField(name, field));
  const writes = texts.some(({ path, lines }) => !/\.md$|^tests?\//i.test(path) && CHANGES_FILES.test(lines.join("\n")));
  const preview = manifest.inputs.preview_only;
  const changesFiles = manifest.destructive || preview?.default === false || (takesPaths && writes);
  if (changesFiles && (preview === undefined ? manifest.effects === "self" : preview.default !== true)) {
    const fix = "Add preview_only: { type: boolean, default: true } and honour it, or use effects: plan.";
    findings.push(
      warning(
        "no-preview",
        locationOfKey(file, preview ? "preview_only" : "inputs"),
        "The skill changes files, but has no preview that is on by default.",
        fix,
      ),
    );
  }
  return findings;
}
