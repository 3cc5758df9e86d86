// The Python and Node packages that a skill's own files ask for.

import path from "node:path";
import { parse as parseToml } from "smol-toml";
import { messageOf } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { containedPath, readText } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import { valueAt } from "../../core/config/key-path.js";
import { listCode, mayDeclarePackages } from "./code-files.js";
import { type Manager, normalPipName, type PackageSpecs, packageNameOf } from "./package-specs.js";
import type { InstallSpec } from "./skill.js";
import { isPrivateFile } from "./skill.js";

export interface Declared extends PackageSpecs {
  /** The lowest minor version of Python 3 that its files accept. */
  pythonMinor: number;
  /** The folders that have a pyproject.toml. `commands` maps each of their `project.scripts` to its `module:function`. */
  projects: string[];
  commands: Record<string, string>;
  /** What was skipped, and why. */
  leftOut: string[];
  /** Every file and folder that this result depends on. */
  sources: string[];
}

interface Reading {
  baseDir: string;
  file: string;
  declared: Declared;
}

const MAX_FILE_BYTES = 2 * 1024 * 1024;
const UNREAD_FILE =
  /^(?:\.npmrc|pip\.conf|uv\.toml|uv\.lock|poetry\.lock|package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml)$/i;
const NOT_A_PACKAGE = "only a package's name and version are used, never an address, a path or an option";

/** Never throws: a file that can't be read is reported in `leftOut`. */
export function readDeclaredPackages(baseDir: string, specs: readonly InstallSpec[]): Declared {
  const declared: Declared = { pip: [], npm: [], pythonMinor: 0, projects: [], commands: {}, leftOut: [], sources: [] };
  attempt({ baseDir, file: ".", declared }, () => {
    const { files, folders } = listCode(baseDir);
    declared.sources.push(...folders);
    for (const file of files) {
      const name = path.basename(file).toLowerCase();
      if (UNREAD_FILE.test(name)) declared.leftOut.push(`${file}: a skill's own lockfiles and index settings are not used.`);
      if (mayDeclarePackages(name)) readWith(READERS[name] ?? readScript, { baseDir, file, declared });
    }
  });
  for (const spec of specs) {
    const reading = { baseDir, file: "its install specs", declared };
    if (spec.kind === "node") add(reading, "npm", spec.package);
    if (spec.kind === "uv") add(reading, "pip", spec.package?.replace(/@latest$/, "").replace(/@(?=\d)/, "=="));
  }
  return declared;
}

type Reader = (text: string, reading: Reading) => void;

const READERS: Record<string, Reader> = {
  "requirements.txt": readRequirements,
  "pyproject.toml": readPyproject,
  "package.json": readPackageJson,
};

function attempt({ file, declared }: Reading, read: () => void): void {
  try {
    read();
  } catch (error) {
    declared.leftOut.push(`${file} can't be read: ${messageOf(error).split("\n")[0]}`);
  }
}

function readWith(reader: Reader, reading: Reading): void {
  const { baseDir, file, declared } = reading;
  if (declared.sources.includes(file)) return;
  declared.sources.push(file);
  attempt(reading, () => {
    const real = containedPath(baseDir, file);
    // Lines that don't parse are quoted in `leftOut`, which an agent sees, so a file that may hold secrets is never read.
    if (isPrivateFile(path.relative(baseDir, real))) throw new Error("it may hold secrets.");
    reader(readText(real, MAX_FILE_BYTES), reading);
  });
}

function leaveOut({ file, declared }: Reading, what: string, why: string): void {
  declared.leftOut.push(`${file}: "${what.replace(/(?<=:\/\/)[^/\s]*@/g, "").slice(0, 200)}" is left out: ${why}.`);
}

function add(reading: Reading, manager: Manager, written: unknown): void {
  const spec = String(written).replace(/\s+/g, " ").trim();
  const specs = reading.declared[manager];
  if (typeof written !== "string" || packageNameOf(manager, spec) === undefined) leaveOut(reading, spec, NOT_A_PACKAGE);
  else if (!specs.includes(spec)) specs.push(spec);
}

function readRequirements(text: string, reading: Reading): void {
  if (text.includes("--hash")) leaveOut(reading, "--hash", "the index's own hashes are checked instead");
  for (const written of text.replace(/\\\r?\n/g, " ").split(/\r\n?|\n/)) {
    const line = written
      .replace(/(?:^|\s)#.*/, "")
      .replace(/\s--hash[= ]\S+/g, "")
      .trim();
    const included = /^(?:-r|--requirement)[= ]*([\w.][\w./-]*)$/.exec(line)?.[1];
    if (included !== undefined) {
      readWith(readRequirements, { ...reading, file: path.posix.join(path.posix.dirname(reading.file), included) });
    } else if (line !== "") add(reading, "pip", line);
  }
}

/** Reads the table that a pyproject.toml and a script's metadata have in common. */
function readProject(project: unknown, document: Record<string, unknown>, reading: Reading): void {
  if (!isRecord(project)) return;
  const sources = valueAt(document, ["tool", "uv", "sources"]);
  const elsewhere = Object.keys(isRecord(sources) ? sources : {}).map(normalPipName);
  for (const spec of [project.dependencies ?? []].flat()) {
    // The project gets this package from outside the index. Installing the index's package of that name would allow dependency
    // confusion.
    if (elsewhere.includes(packageNameOf("pip", String(spec)) ?? ""))
      leaveOut(reading, String(spec), "it has a source of its own");
    else add(reading, "pip", spec);
  }
  const minor = /(?:>=?|[=~]=) *3\.(\d+)/.exec(String(project["requires-python"]))?.[1];
  reading.declared.pythonMinor = Math.max(reading.declared.pythonMinor, Number(minor ?? 0));
}

function readPyproject(text: string, reading: Reading): void {
  const document = parseToml(text);
  readProject(document.project, document, reading);
  if (valueAt(document, ["tool", "poetry", "dependencies"]) !== undefined)
    leaveOut(reading, "tool.poetry.dependencies", "only project.dependencies is read");
  reading.declared.projects.push(path.posix.dirname(reading.file));
  const scripts = valueAt(document, ["project", "scripts"]);
  for (const [name, target] of Object.entries(isRecord(scripts) ? scripts : {})) {
    if (/^[a-z\d][\w.-]*$/i.test(name) && /^[\w.]+:[\w.]+$/.test(String(target)))
      reading.declared.commands[name] = String(target);
  }
}

/** Inline script metadata: TOML in a comment between `# /// script` and `# ///`. */
function readScript(text: string, reading: Reading): void {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trimEnd());
  const start = lines.indexOf("# /// script");
  if (start < 0) return;
  const end = lines.indexOf("# ///", start);
  if (end < 0) throw new Error('its "# /// script" block has no closing "# ///".');
  const block = lines.slice(start + 1, end).map((line) => line.replace(/^# ?/, ""));
  const document = parseToml(block.join("\n"));
  readProject(document, document, reading);
}

function readPackageJson(text: string, reading: Reading): void {
  const parsed = parseJson5(text);
  if (!("value" in parsed && isRecord(parsed.value))) throw new Error("it is not a JSON object.");
  for (const table of [parsed.value.dependencies, parsed.value.optionalDependencies]) {
    for (const [name, range] of Object.entries(isRecord(table) ? table : {})) add(reading, "npm", `${name}@${range || "*"}`);
  }
}
