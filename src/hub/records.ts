// Skills and their versions as the store keeps them.
import compareVersions from "semver/functions/compare.js";
import { type Verdict, worstVerdict } from "../skills/scan/rules.js";
import type { ScanResult } from "../skills/scan/scan.js";
import type { ExtraScans } from "../supply/install/extra-scans.js";
import { type HubStore, type Statement, statement } from "./store/hub-store.js";

/** ClawHub's status names. Only the first two are served. */
export type Status = "clean" | "suspicious" | "malicious" | "pending";

/** The metadata of a version, which never changes after it is published. */
export interface About {
  displayName: string;
  summary: string;
  changelog: string;
  tags: string[];
  requirements: string[];
  permissions: string[];
  variables: string[];
  os: string[];
  /** ClawHub's digest of the files as they were sent, as they are kept, and as they are unpacked from the archive. */
  fingerprints: { sent: string; kept: string; unpacked: string };
}

export interface Block {
  reason: string;
  at: number;
}

export interface Release extends About {
  slug: string;
  owner: string;
  version: string;
  /** The content hash of its files, which is what the hub signs. */
  digest: string;
  archive: string;
  createdAt: number;
  isDeleted: boolean;
  status: Status;
  block: Block | undefined;
}

export interface HubSkill {
  slug: string;
  owner: string;
  createdAt: number;
  isDeleted: boolean;
  downloads: number;
  /** The highest version first, deleted ones included. */
  releases: Release[];
}

export interface ListedFile {
  path: string;
  size: number;
  sha256: string;
  contentType: string;
}

/** The parts of a version's record that are read on demand, being too large to keep in memory for every version. */
export interface ReleaseDetail {
  files: ListedFile[];
  signature: string;
  publicKey: string;
  scan: ScanResult & { checkedAt: number };
  /** Stored in the `layers` column. The other `layers_*` columns are about these scans too. */
  extraScans: (ExtraScans & { checkedAt: number }) | undefined;
}

interface Row {
  slug: string;
  owner: string;
  skill_created_at: number;
  skill_deleted_at: number | null;
  downloads: number;
  version: string;
  digest: string;
  archive: string;
  created_at: number;
  deleted_at: number | null;
  scan_verdict: Verdict;
  layers_verdict: Verdict | "pending";
  about: string;
  block: string | null;
}

const SELECT_SKILLS = `
SELECT s.slug, s.owner, s.created_at AS skill_created_at, s.deleted_at AS skill_deleted_at, s.downloads,
  v.version, v.digest, v.archive, v.created_at, v.deleted_at, v.scan_verdict, v.layers_verdict, v.about, v.block
FROM hub_skills s JOIN hub_versions v ON v.slug = s.slug`;

function statusOf({ block, scan_verdict, layers_verdict }: Row): Status {
  if (block !== null || scan_verdict === "critical" || layers_verdict === "critical") return "malicious";
  if (layers_verdict === "pending") return "pending";
  return worstVerdict([scan_verdict, layers_verdict]) === "clean" ? "clean" : "suspicious";
}

function skillsIn(rows: Row[]): HubSkill[] {
  const skills = new Map<string, HubSkill>();
  for (const row of rows) {
    const { slug, owner, downloads, version, digest, archive } = row;
    const isDeleted = row.skill_deleted_at !== null;
    const skill = skills.get(slug) ?? { slug, owner, downloads, isDeleted, createdAt: row.skill_created_at, releases: [] };
    skills.set(slug, skill);
    skill.releases.push({
      ...(JSON.parse(row.about) as About),
      slug,
      owner,
      version,
      digest,
      archive,
      createdAt: row.created_at,
      isDeleted: isDeleted || row.deleted_at !== null,
      status: statusOf(row),
      block: row.block === null ? undefined : JSON.parse(row.block),
    });
  }
  for (const { releases } of skills.values()) releases.sort((a, b) => compareVersions(b.version, a.version));
  return [...skills.values()];
}

export async function skillsChangedSince(store: HubStore, revision: number): Promise<HubSkill[]> {
  return skillsIn(await store.rows<Row>(`${SELECT_SKILLS} WHERE s.revision > ?`, revision));
}

export async function readSkill(store: HubStore, slug: string): Promise<HubSkill | undefined> {
  return skillsIn(await store.rows<Row>(`${SELECT_SKILLS} WHERE s.slug = ?`, slug))[0];
}

export async function readDetail(store: HubStore, { slug, version }: Release): Promise<ReleaseDetail> {
  type DetailRow = Record<"files" | "signature" | "public_key" | "scan", string> & { layers: string | null };
  const sql = "SELECT files, signature, public_key, scan, layers FROM hub_versions, hub_state WHERE slug = ? AND version = ?";
  const [row] = await store.rows<DetailRow>(sql, slug, version);
  if (row === undefined) throw new Error(`The record of ${slug}@${version} is gone from the store.`);
  return {
    files: JSON.parse(row.files),
    signature: row.signature,
    publicKey: row.public_key,
    scan: JSON.parse(row.scan),
    extraScans: row.layers === null ? undefined : JSON.parse(row.layers),
  };
}

/**
 * Every change to a skill goes through here. Incrementing the revision first locks its row, so commits happen in revision order,
 * and a replica that has seen one revision has seen all earlier ones.
 */
export function commitChange(store: HubStore, slugs: string[], ...statements: Statement[]): Promise<boolean> {
  return store.commit(
    statement("UPDATE hub_state SET revision = revision + 1"),
    ...statements,
    ...slugs.map((slug) => statement("UPDATE hub_skills SET revision = (SELECT revision FROM hub_state) WHERE slug = ?", slug)),
  );
}
