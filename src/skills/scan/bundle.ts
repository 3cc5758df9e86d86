import { digestOf, sha256 } from "../../core/base/digest.js";

export interface BundleFile {
  /** Relative to the skill's folder, with `/` between its parts on every platform. */
  path: string;
  bytes: Buffer;
  executable: boolean;
}

/** A skill's files as data, wherever they came from. What is scanned and hashed is what gets written. */
export interface Bundle {
  files: BundleFile[];
  /** Symbolic links. They are recorded and never followed. */
  links?: { path: string; target: string }[];
  /** Whatever is there but could not be read. */
  unread?: { path: string; reason: string }[];
}

const INSTALLER_RECORDS = /^(?:_meta\.json|\.clawd?hub\/origin\.json|\.openclaw\/source-origin\.json)$/;

/** Whether a file is a record that an installer adds. Such files are scanned, but are left out of the content hash. */
export function isInstallerRecord(path: string): boolean {
  return INSTALLER_RECORDS.test(path);
}

/** The SHA-256 of each file, and the target of each link, by path. */
export function fileHashes(bundle: Bundle): Record<string, string> {
  const entries: [string, string][] = [
    ...bundle.files.map(({ path, bytes }): [string, string] => [path, sha256(bytes)]),
    ...(bundle.links ?? []).map(({ path, target }): [string, string] => [path, `link:${target}`]),
    ...(bundle.unread ?? []).map(({ path }): [string, string] => [path, "unread"]),
  ];
  return Object.fromEntries(entries.filter(([path]) => !isInstallerRecord(path)).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Identifies a skill's content on every platform. Executable bits are left out, since Windows has none. */
export function contentHash(bundle: Bundle): string {
  return `sha256:${digestOf(fileHashes(bundle))}`;
}

/** Whether a link's target, resolved from the link's own folder, lies outside the skill or passes through another link. */
export function leavesBundle(link: { path: string; target: string }, bundle: Bundle): boolean {
  if (/^(?:[\\/]|[a-z]:)/i.test(link.target)) return true;
  const parts = link.path.split("/").slice(0, -1);
  for (const part of link.target.split(/[\\/]/)) {
    // `other-link/..` is the parent of that link's target, which can't be told from the path alone.
    if (bundle.links?.some(({ path }) => path === parts.join("/"))) return true;
    if (part === ".." && parts.pop() === undefined) return true;
    if (part !== ".." && part !== "." && part !== "") parts.push(part);
  }
  return false;
}
