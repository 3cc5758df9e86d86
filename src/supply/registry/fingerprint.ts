import ignore from "ignore";
import { sha256 } from "../../core/base/digest.js";
import type { BundleFile } from "../../skills/scan/bundle.js";

// The digests that ClawHub and its clients use. Skillmoat's own is `contentHash`, which leaves out only installer records.

const IGNORE_FILES = [".gitignore", ".clawhubignore", ".clawdhubignore"];

function inLocaleOrder<T extends { path: string }>(files: readonly T[]): T[] {
  return [...files].sort((a, b) => a.path.localeCompare(b.path));
}

/** The files that ClawHub's client publishes and fingerprints: no dot paths, `node_modules` or ignored files. */
export function publishedFiles(files: readonly BundleFile[]): BundleFile[] {
  const rules = ignore().add([".*", "node_modules/"]);
  for (const { path, bytes } of files) if (IGNORE_FILES.includes(path)) rules.add(bytes.toString("utf8"));
  return files.filter(({ path }) => !/(?:^|\/)\./.test(path) && !rules.ignores(path));
}

export function fingerprintOfHashes(files: readonly { path: string; sha256: string }[]): string {
  return sha256(
    inLocaleOrder(files)
      .map((file) => `${file.path}:${file.sha256}`)
      .join("\n"),
  );
}

export function fingerprint(files: readonly BundleFile[]): string {
  return fingerprintOfHashes(publishedFiles(files).map(({ path, bytes }) => ({ path, sha256: sha256(bytes) })));
}

/** The `contentHash` of a skill that ClawHub serves from GitHub. */
export function gitHubContentHash(files: readonly BundleFile[]): string {
  return sha256(
    inLocaleOrder(files)
      .map(({ path, bytes }) => `${path}\0${bytes.length}\0${sha256(bytes)}`)
      .join("\n"),
  );
}

/** OpenClaw's `fileTreeSha256`. */
export function fileTreeHash(files: readonly BundleFile[]): string {
  const entries = new Map<string, object>();
  for (const { path, bytes } of files.filter((file) => !/^\.clawd?hub\//.test(file.path))) {
    const parts = path.split("/");
    for (let depth = 1; depth < parts.length; depth++) {
      entries.set(parts.slice(0, depth).join("\0"), { path: parts.slice(0, depth).join("/"), type: "directory" });
    }
    entries.set(parts.join("\0"), { path, type: "file", sha256: sha256(bytes) });
  }
  const depthFirst = [...entries.keys()].sort().map((key) => entries.get(key));
  return `sha256:${sha256(JSON.stringify(depthFirst))}`;
}
