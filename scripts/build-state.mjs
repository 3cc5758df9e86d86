import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const projectDir = path.dirname(path.dirname(fileURLToPath(import.meta.url)));

const SOURCES = ["src", "console", "scripts", "skills", "package.json", "package-lock.json"];
const STAMP = path.join(projectDir, "dist", ".built");

function lastChange(file) {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...fs.readdirSync(file).map((name) => lastChange(path.join(file, name))));
}

export function isBuildCurrent() {
  return SOURCES.every((source) => lastChange(path.join(projectDir, source)) <= lastChange(STAMP));
}

export function markBuildCurrent() {
  fs.writeFileSync(STAMP, "");
}

/** Whether node_modules holds every package of the lockfile, at its version. */
export function isInstallCurrent() {
  const packagesOf = (file) => JSON.parse(fs.readFileSync(path.join(projectDir, file), "utf8")).packages;
  const record = "node_modules/.package-lock.json";
  if (!fs.existsSync(path.join(projectDir, record))) return false;
  const installed = packagesOf(record);
  return Object.entries(packagesOf("package-lock.json")).every(
    ([name, { version, optional }]) => name === "" || optional || installed[name]?.version === version,
  );
}
