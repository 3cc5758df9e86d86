// A spec must be only a name and a version, with nothing that its package manager would read as an option, a path or an address.

export const MANAGERS = ["pip", "npm"] as const;
export type Manager = (typeof MANAGERS)[number];

/** Requested packages in each manager's own syntax, such as `pypdf>=4` or `docx@^9`. */
export type PackageSpecs = Record<Manager, string[]>;

const MAX_SPEC_LENGTH = 500;
const ARCHIVE = /\.(?:whl|zip|egg|tar|t[gblx]z|tbz2|tar\.\w+)$/i;
const PIP_CLAUSE = String.raw`(?:===|[=!~<>]=|[<>]) *\d[\w.*+!-]*`;
const PIP_CLAUSES = `${PIP_CLAUSE}(?: *, *${PIP_CLAUSE})*`;
const PIP_SPEC = new RegExp(
  String.raw`^([a-z\d](?:[\w.-]*[a-z\d])?)(?: *\[ *\w[\w.-]*(?: *, *\w[\w.-]*)* *\])?(?: *${PIP_CLAUSES}| *\(${PIP_CLAUSES}\))?$`,
  "i",
);
/** An environment marker. No word may start with a dash, which a requirements file would read as an option. */
const PIP_MARKER = /^(?!-|.* -)[\w .'"<>=!~(),*-]+$/;
const NPM_SPEC = /^((?:@\w[\w.-]*\/)?[a-z\d][\w.-]*)(?:@([\w^~<>=*][\w.^~<>=*|+ -]*))?$/i;

/** Python's indexes treat case, dots, dashes and underscores alike. */
export function normalPipName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** The package that a spec names, or undefined where the spec is anything more than a name and a version. */
export function packageNameOf(manager: Manager, spec: string): string | undefined {
  if (spec.length > MAX_SPEC_LENGTH) return undefined;
  if (manager === "npm") return ARCHIVE.test(spec) ? undefined : NPM_SPEC.exec(spec)?.[1];
  const [requirement = "", ...markers] = spec.split(";").map((part) => part.trim());
  if (markers.length > 1 || !markers.every((marker) => PIP_MARKER.test(marker)) || /[\r\n]/.test(spec)) return undefined;
  const name = PIP_SPEC.exec(requirement)?.[1];
  return name === undefined || ARCHIVE.test(name) || ARCHIVE.test(requirement) ? undefined : normalPipName(name);
}

export function npmRangeOf(spec: string): string {
  return NPM_SPEC.exec(spec)?.[2] ?? "*";
}

/** A key for a set of specs that doesn't depend on their order. Empty if there are none. */
export function specsKey(specs: PackageSpecs): string {
  return MANAGERS.flatMap((manager) => [...new Set(specs[manager])].sort().map((spec) => `${manager} ${spec}`)).join("\n");
}

/** The flags with which `skills deps` asks for these packages. */
export function packageFlags({ pip, npm }: PackageSpecs): string[] {
  return [...pip.flatMap((spec) => ["--pip", spec]), ...npm.flatMap((spec) => ["--npm", spec])];
}
