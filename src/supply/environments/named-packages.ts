// The packages that a person or an agent names, beside those that a skill declares.

import { invalid } from "../../core/base/errors.js";
import { MANAGERS, type Manager, type PackageSpecs, packageNameOf } from "../../skills/format/package-specs.js";
import type { EnvironmentRecord } from "../../skills/loading/environments.js";

export function checkSpecs(request: Partial<PackageSpecs>): void {
  for (const manager of MANAGERS) {
    const bad = request[manager]?.find((spec) => spec.includes(";") || packageNameOf(manager, spec) === undefined);
    if (bad === undefined) continue;
    const example = manager === "pip" ? "pypdf or pypdf==5.1.0" : "docx or docx@9.5.1";
    const shown = bad.replace(/(?<=:\/\/)[^/\s]*@/g, "").slice(0, 200);
    throw invalid(
      "invalid_package",
      `"${shown}" is not a package's name and version.`,
      `Write it like ${example}. An address, a path or an option is never accepted.`,
    );
  }
}

function isBareName(spec: string): boolean {
  return /^@?[\w./-]+$/.test(spec);
}

/** Adds the requested specs. A new spec replaces an older one for the same package, unless the new one is only a name. */
export function withAdded(named: PackageSpecs | undefined, request: Partial<PackageSpecs>): PackageSpecs {
  const merge = (manager: Manager): string[] => {
    const byName = new Map(named?.[manager].map((spec) => [packageNameOf(manager, spec), spec]));
    for (const spec of request[manager] ?? []) {
      const name = packageNameOf(manager, spec);
      if (!(byName.has(name) && isBareName(spec))) byName.set(name, spec);
    }
    return [...byName.values()];
  };
  return { pip: merge("pip"), npm: merge("npm") };
}

/**
 * Whether the environment has all the named packages. A Python package counts even if it was installed as a dependency. A Node
 * package doesn't, since it may be nested where scripts can't import it.
 */
export function hasNamed(record: EnvironmentRecord, named: PackageSpecs): boolean {
  const cameWithAnother = (spec: string): boolean =>
    isBareName(spec) && record.packages.some(({ manager, name }) => manager === "pip" && name === packageNameOf("pip", spec));
  return (
    named.pip.every((spec) => record.named.pip.includes(spec) || cameWithAnother(spec)) &&
    named.npm.every((spec) => record.named.npm.includes(spec))
  );
}
