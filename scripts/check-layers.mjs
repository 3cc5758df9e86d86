// Enforces the import rules of docs/architecture.md. Usage: check-layers.mjs [SOURCE_DIR]
import fs from "node:fs";
import path from "node:path";

/** A folder imports only from rows above its own. */
const ROWS = [
  ["base"],
  ["config", "store"],
  ["context"],
  ["skills"],
  ["policy", "scan"],
  ["sandbox"],
  ["secrets", "audit"],
  ["search", "approvals", "registry", "tokens"],
  ["exec", "sessions", "models"],
  ["runs", "install"],
  ["workshop", "authoring", "connect", "nodes", "hub"],
  ["operations"],
  ["mcp", "agent"],
  ["gateway"],
  ["cli", "index.ts"],
];

/** Modules that only the named places may import, so that no second path to a process or the database appears. */
const RESERVED = [
  { module: /^(node:)?child_process$/, importers: ["base/child-process.ts"] },
  { module: /\/child-process\.js$/, importers: ["exec/", "sandbox/"] },
  { module: /^libsql$/, importers: ["store/"] },
  { module: /^pg$/, importers: ["hub/store/postgres.ts"] },
];

const sourceDir = path.resolve(process.argv[2] ?? "src");
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

function violationsIn(file) {
  const folder = file.split("/")[0];
  if (rowOf(folder) < 0) return [`${file}: "${folder}" has no row in scripts/check-layers.mjs`];
  const text = fs.readFileSync(path.join(sourceDir, file), "utf8");
  const imports = text.matchAll(/^(?:import|export|\}) [^"\n]*?from "([^"]+)";|^import "([^"]+)";|\bimport\("([^"]+)"\)/gm);
  return [...imports].flatMap((match) => {
    const specifier = match[1] ?? match[2] ?? match[3];
    const reserved = RESERVED.find(({ module }) => module.test(specifier));
    if (reserved && !reserved.importers.some((place) => file.startsWith(place))) {
      return [`${file}: only ${reserved.importers.join(", ")} may import ${specifier}`];
    }
    if (!specifier.startsWith(".")) return [];
    const target = path.posix.join(path.posix.dirname(file), specifier).split("/")[0];
    const allowed = target === folder || (rowOf(target) >= 0 && rowOf(target) < rowOf(folder));
    return allowed ? [] : [`${file}: ${folder} may not import ${target}`];
  });
}

const files = fs
  .readdirSync(sourceDir, { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => file.split(path.sep).join("/"));
const violations = files.length === 0 ? [`no source files in ${sourceDir}`] : files.flatMap(violationsIn);
for (const violation of violations) console.error(violation);
console.log(`layers: ${files.length} files checked, ${violations.length} violations`);
process.exitCode = violations.length > 0 ? 1 : 0;
