import { sha256 } from "../../core/base/digest.js";
import { failure, refusal, type SkillmoatError } from "../../core/base/errors.js";
import { httpRequest } from "../../core/base/http.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { type Bundle, contentHash as hashOfBundle, isInstallerRecord } from "../../skills/scan/bundle.js";
import { bundleBelow, MAX_ARCHIVE_BYTES, readArchive } from "../bundle/read-archive.js";
import {
  downloadSkill,
  type GitHubLocation,
  installPlan,
  parseSkillRef,
  parseSkillsShRef,
  refText,
  type SkillRef,
  skillDetail,
  skillsShPlan,
  versionRecord,
} from "../registry/clawhub.js";
import type { Registry } from "../registry/connection.js";
import { gitHubContentHash, publishedFiles } from "../registry/fingerprint.js";
import { checkSignature } from "../registry/pinned-keys.js";
import { registryScan } from "../registry/registry-scan.js";
import { changedFiles } from "./compare.js";
import type { Fetched } from "./file-tree.js";
import { archiveTree } from "./file-tree.js";

const CODELOAD = "https://codeload.github.com";

function mismatch(subject: string, detail: string): SkillmoatError {
  const message = msg`The download of ${subject} does not match the hashes that the registry lists (${detail}).`;
  return refusal("hash_mismatch", message, "Nothing was installed. Try again; if it persists, tell the registry's operator.");
}

/**
 * The paths at which a skill's files differ from a registry's list. The registry generates the skill card, so that may be on one
 * side only.
 */
export function differencesFrom(listed: { path: string; sha256: string }[], bundle: Bundle): string[] {
  const hashesOf = (entries: [string, string][]): Record<string, string> =>
    Object.fromEntries(entries.filter(([path]) => !isInstallerRecord(path)));
  const { added, removed, changed } = changedFiles(
    hashesOf(listed.map((file) => [file.path, file.sha256.toLowerCase()])),
    hashesOf([
      ...bundle.files.map(({ path, bytes }): [string, string] => [path, sha256(bytes)]),
      ...(bundle.links ?? []).map(({ path }): [string, string] => [path, "link"]),
    ]),
  );
  return [...changed, ...[...added, ...removed].filter((path) => path !== "skill-card.md")];
}

async function fromGitHub(
  context: Context,
  registry: Registry,
  { repo, commit, path, contentHash }: GitHubLocation,
): Promise<Bundle> {
  const url = `${(context.env.CLAWHUB_GITHUB_CODELOAD_BASE_URL || CODELOAD).replace(/\/+$/, "")}/${repo}/zip/${commit}`;
  const response = await httpRequest({ url, maxBytes: MAX_ARCHIVE_BYTES, onRetry: registry.onRetry, signal: registry.signal });
  if (response.status !== 200) throw failure("download_failed", msg`${url} answered ${response.status}.`, "Try again later.");
  const tree = await archiveTree(response.body, repo);
  const top = tree.entries[0]?.path.split("/")[0] ?? "";
  const folder = [top, ...path.split("/")].filter((part) => part !== "" && part !== ".").join("/");
  const { files } = bundleBelow(await tree.read([folder]), folder);
  const matching = [files, publishedFiles(files)].find((candidate) => gitHubContentHash(candidate) === contentHash);
  if (matching === undefined) throw mismatch(repo, "its content hash");
  return { files: matching };
}

async function fetchListed(context: Context, registry: Registry, slug: string, name: string): Promise<Fetched> {
  const plan = await skillsShPlan(registry, slug);
  if ("canonicalRef" in plan) return fetchFromRegistry(context, registry, parseSkillRef(plan.canonicalRef));
  return {
    bundle: await fromGitHub(context, registry, plan.github),
    source: { kind: "registry", registry: registry.url, slug },
    folderName: name,
    version: plan.github.commit,
    warnings: ["The registry only lists this skill. It has not scanned it."],
  };
}

/** Downloads one version, the latest by default, and checks it against the registry's hashes and signature. */
export async function fetchFromRegistry(context: Context, registry: Registry, wanted: SkillRef): Promise<Fetched> {
  const listedAs = parseSkillsShRef(wanted.slug);
  if (listedAs !== undefined) return fetchListed(context, registry, wanted.slug, listedAs.name);
  const detail = await skillDetail(registry, wanted);
  if (detail.moderation?.isMalwareBlocked) {
    throw refusal(
      "registry_blocked",
      msg`The registry has blocked ${wanted.slug} as malicious.${detail.moderation.summary ? ` It says: ${detail.moderation.summary.slice(0, 300)}` : ""}`,
      "Don't install it. If it is installed, uninstall it.",
    );
  }
  const known = wanted.version ?? detail.latestVersion?.version;
  const isCommit = /^[\da-f]{40}$/.test(known ?? "");
  const plan = known === undefined || isCommit ? await installPlan(registry, wanted) : { archive: { version: known } };
  const knownCommit = isCommit ? known : undefined;
  const version = "archive" in plan ? plan.archive.version : (knownCommit ?? plan.github.commit);
  // Record the owner, so that another publisher's skill of the same name is never taken for an update.
  const ref = { slug: wanted.slug, owner: wanted.owner ?? detail.owner?.handle ?? undefined, version };
  const download = "archive" in plan ? await downloadSkill(registry, ref, MAX_ARCHIVE_BYTES) : plan.github;
  const bundle = Buffer.isBuffer(download)
    ? await readArchive(download, refText(ref))
    : await fromGitHub(context, registry, download);
  const { files: listed, signature } = Buffer.isBuffer(download) ? await versionRecord(registry, ref) : {};
  const different = listed && differencesFrom(listed, bundle)[0];
  if (different !== undefined) throw mismatch(refText(ref), different);
  checkSignature(context, registry.url, { ...ref, owner: ref.owner ?? "", digest: hashOfBundle(bundle) }, signature);
  return {
    // ClawHub's zips carry no file modes, so a file that starts with `#!` is made executable.
    bundle: {
      ...bundle,
      files: bundle.files.map((file) => ({
        ...file,
        executable: file.executable || file.bytes.toString("latin1", 0, 2) === "#!",
      })),
    },
    source: { kind: "registry", registry: registry.url, slug: ref.slug, owner: ref.owner },
    folderName: ref.slug,
    version,
    registryScan: await registryScan(registry, "archive" in plan ? ref : { ...ref, version: undefined }, detail.moderation),
    warnings:
      Buffer.isBuffer(download) && listed === undefined ? ["The registry lists no hashes to check the download against."] : [],
  };
}
