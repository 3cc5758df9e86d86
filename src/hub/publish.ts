import { isUtf8 } from "node:buffer";
import { sha256 } from "../core/base/digest.js";
import { failure, invalid, refusal, SkillmoatError } from "../core/base/errors.js";
import { DEFAULT_MAX_FILE_BYTES } from "../skills/format/skill.js";
import { type Bundle, type BundleFile, contentHash, isInstallerRecord } from "../skills/scan/bundle.js";
import { type ScanResult, scanBundle } from "../skills/scan/scan.js";
import { readArchive, safeRelativePath } from "../supply/bundle/read-archive.js";
import { writeZip } from "../supply/bundle/write-zip.js";
import { permissionsOf, requireDefinition, requirementsOf } from "../supply/install/describe-skill.js";
import { fingerprint, fingerprintOfHashes } from "../supply/registry/fingerprint.js";
import { checkPublishedSizes, checkSlug, checkVersion, nextVersion } from "../supply/registry/publishing-rules.js";
import { signVersion } from "../supply/registry/signature.js";
import type { Hub } from "./hub.js";
import { type About, commitChange, type ListedFile, readSkill } from "./records.js";
import { hasExtraScans } from "./scanning.js";
import { guard, type HubStore, type Statement } from "./store/hub-store.js";

export interface Submission {
  slug: string;
  owner: string;
  version: string;
  displayName?: string | undefined;
  changelog: string;
  tags: string[];
  files: BundleFile[];
}

export interface Publication {
  digest: string;
  verdict: ScanResult["verdict"];
  /** Whether the version still awaits VirusTotal or the model review. */
  isPending: boolean;
}

const MAX_SUMMARY_LENGTH = 2000;
const MAX_FINDINGS_TOLD = 5;

/** Throws if this user can't publish this version. The commit checks again, since another publish may come in between. */
async function assertMayPublish(store: HubStore, { slug, owner, version }: Submission): Promise<void> {
  const skill = await readSkill(store, slug);
  if (skill === undefined) return;
  if (skill.owner !== owner) throw refusal("not_owner", `${slug} belongs to @${skill.owner}.`, "Choose another slug.");
  if (skill.isDeleted) throw invalid("skill_deleted", `${slug} is deleted.`, "Undelete it first.");
  if (skill.releases.some((release) => release.version === version)) {
    const hint = `A version never changes: publish ${nextVersion(skill.releases[0]?.version)}.`;
    throw invalid("version_exists", `Version ${version} of ${slug} already exists.`, hint);
  }
}

/** Packs the files and reads them back as an installer would, so that what is scanned and signed is what gets unpacked. */
async function pack(
  { slug, owner, version, files }: Submission,
  publishedAt: number,
): Promise<{ zip: Buffer; unpacked: Bundle }> {
  const unsafe = files.find(({ path }) => path === "" || safeRelativePath(path) !== path);
  if (unsafe)
    throw invalid("invalid_path", `"${unsafe.path.slice(0, 200)}" is not a plain path inside the skill.`, "Rename the file.");
  const meta = Buffer.from(JSON.stringify({ ownerId: owner, slug, version, publishedAt }));
  const packed = [
    ...files.filter(({ path }) => !isInstallerRecord(path.toLowerCase())),
    { path: "_meta.json", bytes: meta, executable: false },
  ];
  const zip = writeZip(packed);
  const unpacked = await readArchive(zip, slug).catch((error: unknown) => {
    throw error instanceof SkillmoatError ? invalid("invalid_path", error.message, "No installer would unpack it.") : error;
  });
  if (unpacked.files.length === packed.length) return { zip, unpacked };
  throw invalid("invalid_path", "A path is given twice, or lies in .git or __MACOSX.", "Leave such files out.");
}

function listFile({ path, bytes }: BundleFile): ListedFile {
  const isText = isUtf8(bytes) && !bytes.includes(0);
  return { path, size: bytes.length, sha256: sha256(bytes), contentType: isText ? "text/plain" : "application/octet-stream" };
}

function describe(hub: Hub, submission: Submission, bundle: Bundle, unpacked: Bundle): About {
  const maxFileBytes = hub.context.config.skills?.limits?.maxSkillFileBytes ?? DEFAULT_MAX_FILE_BYTES;
  const definition = requireDefinition(bundle, submission.slug, maxFileBytes);
  return {
    displayName: submission.displayName?.trim() || definition.name,
    summary: definition.description.slice(0, MAX_SUMMARY_LENGTH),
    changelog: submission.changelog,
    tags: submission.tags,
    requirements: requirementsOf(definition),
    permissions: permissionsOf(definition, bundle),
    variables: [...definition.gates.env],
    os: [...definition.gates.os],
    fingerprints: {
      sent: fingerprintOfHashes(submission.files.map(listFile)),
      kept: fingerprint(bundle.files),
      unpacked: fingerprint(unpacked.files),
    },
  };
}

function scanOrRefuse(bundle: Bundle): ScanResult {
  const scan = scanBundle(bundle);
  if (scan.verdict !== "critical") return scan;
  const findings = scan.findings.filter(({ severity }) => severity === "critical").slice(0, MAX_FINDINGS_TOLD);
  const message = `Blocked: the scan is critical (${findings.map(({ rule, file, line }) => `${rule} in ${file}:${line}`).join(", ")}).`;
  throw invalid("scan_critical", message, "Nothing was published.");
}

/** Checks, scans, signs and stores a version. One commit makes all of it visible, along with the statements in `also`. */
export async function publish(hub: Hub, submission: Submission, also: Statement[] = []): Promise<Publication> {
  const { store, key } = hub;
  const { slug, owner, version } = submission;
  checkSlug(slug);
  checkVersion(version);
  checkPublishedSizes(submission.files.map(({ path, bytes }) => ({ path, size: bytes.length })));
  await assertMayPublish(store, submission);

  const now = Date.now();
  const { zip, unpacked } = await pack(submission, now);
  const bundle = { files: unpacked.files.filter(({ path }) => !isInstallerRecord(path)) };
  const about = describe(hub, submission, bundle, unpacked);
  const scan = scanOrRefuse(bundle);
  const digest = contentHash(bundle);
  const isPending = hasExtraScans(hub.context);
  const row = {
    slug,
    version,
    digest,
    archive: sha256(zip),
    signature: signVersion(key.privateKey, { owner, slug, version, digest }),
    created_at: now,
    rules_version: scan.rulesVersion,
    scan_verdict: scan.verdict,
    layers_verdict: isPending ? "pending" : "clean",
    layers_due_at: isPending ? now : null,
    about: JSON.stringify(about),
    files: JSON.stringify(bundle.files.map(listFile)),
    scan: JSON.stringify({ ...scan, checkedAt: now }),
  };
  const columns = Object.keys(row);

  await store.putArchive(row.archive, zip);
  const isCommitted = await commitChange(
    store,
    [slug],
    guard("UPDATE hub_state SET revision = revision WHERE public_key = ?", key.publicKey),
    guard(
      `INSERT INTO hub_skills (slug, owner, created_at) VALUES (?, ?, ?) ON CONFLICT (slug)
       DO UPDATE SET owner = excluded.owner WHERE hub_skills.owner = excluded.owner AND hub_skills.deleted_at IS NULL`,
      slug,
      owner,
      now,
    ),
    guard(
      `INSERT INTO hub_versions (${columns}) VALUES (${columns.map(() => "?")}) ON CONFLICT DO NOTHING`,
      ...Object.values(row),
    ),
    ...also,
  );
  if (isCommitted) return { digest, verdict: scan.verdict, isPending };
  await assertMayPublish(store, submission);
  throw failure("wrong_signing_key", "The hub's signing key was replaced after this replica started.", "Restart it.");
}
