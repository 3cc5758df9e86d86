import fs from "node:fs";
import path from "node:path";

/** Folders that hold reference material or tooling, not code that the skill runs. */
const NOT_CODE =
  /^(?:\..*|node_modules|venv|__pycache__|site-packages|assets|references?|examples?|samples?|templates?|tests?|evals?|fixtures|docs?)$/i;
const MAX_DEPTH = 3;
const MAX_ENTRIES = 2000;

export function mayDeclarePackages(fileName: string): boolean {
  return /^(?:requirements\.txt|pyproject\.toml|package\.json|.*\.py)$/i.test(fileName);
}

/** Decided by file names alone, so that listing an instructions-only skill reads no further files. */
export function mayHoldCode(names: readonly string[]): boolean {
  return names.some((name) => mayDeclarePackages(name) || !(name.includes(".") || NOT_CODE.test(name) || name === "LICENSE"));
}

/** The files and subfolders where a skill keeps its code, as relative paths, outermost first. No link is followed. */
export function listCode(baseDir: string): { files: string[]; folders: string[] } {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length + folders.length > MAX_ENTRIES) break;
    for (const entry of fs.readdirSync(path.join(baseDir, folder), { withFileTypes: true })) {
      const relative = path.posix.join(folder, entry.name);
      if (!entry.isDirectory()) files.push(relative);
      else if (!NOT_CODE.test(entry.name) && relative.split("/").length <= MAX_DEPTH) folders.push(relative);
    }
  }
  return { files, folders: folders.slice(1) };
}
