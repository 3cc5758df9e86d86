// Enforces the import rules of docs/architecture.md. Usage: check-layers.mjs [SOURCE_DIR]
import fs from "node:fs";
import path from "node:path";

/** The nine groups, and the folders of each. A folder imports only from those listed before it. */
const GROUPS = {
  core: ["base", "messages", "config", "store", "context"],
  skills: ["format", "loading", "scan", "search"],
  guard: [
    "policy",
    "sandbox/profile",
    "sandbox/backends",
    "sandbox",
    "secrets",
    "audit",
    "rules",
    "approvals",
    "network",
    "exec",
  ],
  runs: ["changes", "records", "drafts", "typed"],
  agents: ["tokens", "sessions", "models", "hosts", "wrap", "nodes"],
  supply: ["bundle", "registry", "install", "environments", "workshop", "authoring"],
  hub: [""],
  operations: [""],
  doors: ["mcp", "chat", "gateway", "cli", "library.ts"],
};
const LAYERS = Object.entries(GROUPS).flatMap(([group, folders]) => folders.map((folder) => path.posix.join(group, folder)));

/** Modules that only the named files may import, so that no second path to a process or the database appears. */
const RESERVED = [
  { module: /^(node:)?child_process$/, importers: ["core/base/child-process.ts"] },
  { module: /\/child-process\.js$/, importers: ["guard/exec/", "guard/sandbox/"] },
  { module: /^libsql$/, importers: ["core/store/"] },
  { module: /^pg$/, importers: ["hub/store/postgres.ts"] },
];

const sourceDir = path.resolve(process.argv[2] ?? "src");
const layerOf = (file) => LAYERS.find((layer) => file === layer || file.startsWith(`${layer}/`));

/** Type-only and lazy imports count too. */
function specifiersIn(file) {
  const text = fs.readFileSync(path.join(sourceDir, file), "utf8");
  const imports = text.matchAll(/^(?:import|export|\}) [^"\n]*?from "([^"]+)";|^import "([^"]+)";|\bimport\("([^"]+)"\)/gm);
  return [...imports].map((match) => match[1] ?? match[2] ?? match[3]);
}

function circlesAmong(files) {
  const withoutExtension = (file) => file.replace(/\.(tsx?|js)$/, "");
  const byStem = new Map(files.map((file) => [withoutExtension(file), file]));
  const visited = new Set();
  const circles = [];
  function visit(file, trail) {
    if (trail.includes(file)) circles.push(`import circle: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`);
    if (visited.has(file)) return;
    visited.add(file);
    for (const specifier of new Set(specifiersIn(file))) {
      const target = byStem.get(withoutExtension(path.posix.join(path.posix.dirname(file), specifier)));
      if (specifier.startsWith(".") && target !== undefined) visit(target, [...trail, file]);
    }
  }
  for (const file of files) visit(file, []);
  return circles;
}

function sourceFilesIn(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).filter((name) => /\.tsx?$/.test(name));
  return names.map((name) => path.relative(sourceDir, path.join(folder, name)).split(path.sep).join("/"));
}

function violationsIn(file) {
  const layer = layerOf(file);
  if (layer === undefined) return [`${file}: its folder is not listed in scripts/check-layers.mjs`];
  return specifiersIn(file).flatMap((specifier) => {
    const reserved = RESERVED.find(({ module }) => module.test(specifier));
    if (reserved && !reserved.importers.some((importer) => file.startsWith(importer))) {
      return [`${file}: only ${reserved.importers.join(", ")} may import ${specifier}`];
    }
    if (!specifier.startsWith(".")) return [];
    const target = path.posix.join(path.posix.dirname(file), specifier);
    const allowed = LAYERS.slice(0, LAYERS.indexOf(layer) + 1).includes(layerOf(target));
    return allowed ? [] : [`${file}: ${layer} may not import ${target}`];
  });
}

const files = sourceFilesIn(sourceDir);
// The browser code has no layers, but may have no circles either.
const consoleDir = path.join(sourceDir, "../console");
const consoleFiles = process.argv[2] === undefined ? sourceFilesIn(consoleDir) : [];
const violations = [...files.flatMap(violationsIn), ...circlesAmong([...files, ...consoleFiles])];
if (files.length === 0) violations.push(`no source files in ${sourceDir}`);
for (const violation of violations) console.error(violation);
console.log(`layers: ${files.length} files checked, ${violations.length} violations`);
process.exitCode = violations.length > 0 ? 1 : 0;
