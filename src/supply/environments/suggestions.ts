// Packages that a skill seems to need but does not declare. They are offered, and never installed unasked.

import fs from "node:fs";
import path from "node:path";
import { statOf } from "../../core/base/paths.js";
import { readText } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { environmentTarget } from "../../guard/sandbox/environment-target.js";
import { listCode } from "../../skills/format/code-files.js";
import { packageOfImport } from "../../skills/format/import-names.js";
import { installLinesIn } from "../../skills/format/install-lines.js";
import { type Manager, type PackageSpecs, packageNameOf } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { declaredBy } from "../../skills/loading/environment-status.js";
import type { Environment } from "../../skills/loading/environments.js";
import { buildParts, findEnvironment } from "../../skills/loading/environments.js";

const MAX_FILES = 300;
const MAX_FILE_BYTES = 512 * 1024;
const MAX_SUGGESTIONS = 30;
const PYTHON_IMPORT = /^[ \t]*(?:from +(\w[\w.]*) +import +([\w*(]+)|import +(\w[\w., ]{0,200})(?:#.*)?\r?$)/gm;
const NODE_IMPORT = /(?:\brequire\(|\bimport\(|^import |^(?:import|export|\}) [^\n"']{0,500}?from )["']([^"'\n]{1,200})["']/gm;
const FENCE = /^[ \t]*```(\w+)[^\n]*\n([\s\S]*?)^[ \t]*```/gm;
const LANGUAGES: [Manager, RegExp][] = [
  ["pip", /^(?:py|python3?)$/i],
  ["npm", /^(?:[cm]?js|javascript|ts|typescript)$/i],
];

type Found = [manager: Manager, spec: string];

function importsIn(manager: Manager, code: string): string[] {
  if (manager === "npm") return [...code.matchAll(NODE_IMPORT)].map(([, imported = ""]) => imported);
  return [...code.matchAll(PYTHON_IMPORT)].flatMap(([, from, first, list = ""]) => {
    const modules = list.split(",").map((item) => item.trim().replace(/ +as +\w+$/, ""));
    return from ? `${from}.${first}` : modules.filter((name) => /^[\w.]+$/.test(name));
  });
}

function packagesImported(language: string, code: string, ownModules: ReadonlySet<string>): Found[] {
  const manager = LANGUAGES.find(([, pattern]) => pattern.test(language))?.[0];
  if (manager === undefined) return [];
  const foreign = importsIn(manager, code).filter(
    (imported) => manager === "npm" || !ownModules.has(imported.split(".")[0] ?? ""),
  );
  return foreign.flatMap((imported): Found[] => {
    const name = packageOfImport(manager, imported);
    return name === undefined ? [] : [[manager, name]];
  });
}

/** Suggests packages from the install commands in SKILL.md, then from the imports in the skill's code and SKILL.md's examples. */
export async function suggestPackages(context: Context, skill: Skill): Promise<PackageSpecs> {
  const { files, folders } = listCode(skill.baseDir);
  const environment = findEnvironment(context, skill.baseDir, environmentTarget(context, "sandbox"));
  const ownModules = new Set(
    [...files.filter((file) => file.endsWith(".py")), ...folders].map((file) => path.basename(file, ".py")),
  );
  for (const name of installedModules(environment)) ownModules.add(name);
  const fromInstallLines: Found[] = [];
  const fromImports: Found[] = [];
  for (const file of files.filter((each) => /\.(?:md|py|[cm]?js|ts)$/i.test(each)).slice(0, MAX_FILES)) {
    const text = textIfReadable(path.join(skill.baseDir, file));
    fromImports.push(...packagesImported(path.extname(file).slice(1), text, ownModules));
    if (file !== skill.instructionsFile) continue;
    for (const { manager, specs } of installLinesIn(text)) fromInstallLines.push(...specs.map((spec): Found => [manager, spec]));
    for (const [, language = "", code = ""] of text.matchAll(FENCE))
      fromImports.push(...packagesImported(language, code, ownModules));
  }

  const declared = await declaredBy(context, skill);
  const installed = environment?.packages ?? [];
  const unmet = (manager: Manager): string[] => {
    const seen = new Set(declared[manager].map((spec) => packageNameOf(manager, spec)));
    for (const each of installed) if (each.manager === manager) seen.add(each.name);
    const specs: string[] = [];
    for (const [, spec] of [...fromInstallLines, ...fromImports].filter(([own]) => own === manager)) {
      if (!seen.has(packageNameOf(manager, spec))) specs.push(spec);
      seen.add(packageNameOf(manager, spec));
    }
    return specs.slice(0, MAX_SUGGESTIONS);
  };
  return { pip: unmet("pip"), npm: unmet("npm") };
}

/** The names of the Python modules in the environment, which can differ from their packages' names. */
function installedModules(environment: Environment | undefined): string[] {
  if (environment?.python === undefined) return [];
  const folder = path.join(
    buildParts(environment.buildDir).python,
    "lib",
    `python${environment.python.version}`,
    "site-packages",
  );
  return statOf(folder, "link")?.isDirectory() ? fs.readdirSync(folder).map((name) => name.replace(/\..*/, "")) : [];
}

/** A link, or a file that is too large or not text, is skipped: at worst a suggestion is missed. */
function textIfReadable(file: string): string {
  try {
    return statOf(file, "link")?.isFile() ? readText(file, MAX_FILE_BYTES) : "";
  } catch {
    return "";
  }
}
