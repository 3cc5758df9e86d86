import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../../core/base/atomic-write.js";
import { sha256 } from "../../core/base/digest.js";
import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { ownValue } from "../../core/base/records.js";
import type { BundleFile } from "../../skills/scan/bundle.js";
import { fileTreeHash, fingerprint } from "../registry/fingerprint.js";
import { type Origin, readJsonFile } from "./lockfile.js";

// `clawhub` and `openclaw` keep an origin file in each skill and a lock beside the skills folder, and expect the two to agree.

const FOLDERS = [".clawhub", ".clawdhub"] as const;

const PeerOrigin = v.looseObject({
  version: v.literal(1),
  registry: v.string(),
  slug: v.string(),
  ownerHandle: v.optional(v.string()),
  installedVersion: v.string(),
  installedAt: v.number(),
  fingerprint: v.optional(v.string()),
  fileTreeSha256: v.optional(v.string()),
});
export type PeerOrigin = v.InferOutput<typeof PeerOrigin>;

const PeerLock = v.looseObject({ skills: v.record(v.string(), v.looseObject({ pinned: v.optional(v.boolean()) })) });

function existingFile(parent: string, name: string): string | undefined {
  return FOLDERS.map((folder) => path.join(parent, folder, name)).find((file) => fs.existsSync(file));
}

export function readPeerOrigin(skillFolder: string): PeerOrigin | undefined {
  const file = existingFile(skillFolder, "origin.json");
  const parsed = file === undefined ? undefined : v.safeParse(PeerOrigin, readJsonFile(file));
  return parsed?.success ? parsed.output : undefined;
}

export function readPeerLock(workDir: string): v.InferOutput<typeof PeerLock> {
  const file = existingFile(workDir, "lock.json");
  const parsed = v.safeParse(PeerLock, file === undefined ? { version: 1, skills: {} } : readJsonFile(file));
  if (parsed.success) return parsed.output;
  throw invalid("invalid_lockfile", msg`${file} is not a lock that clawhub or openclaw wrote.`, "Mend it or move it aside.");
}

/** The origin file that lets both tools list, verify and update a skill that we took from a registry. */
export function peerOriginFile(source: Extract<Origin, { kind: "registry" }>, version: string, files: BundleFile[]): BundleFile {
  const skillFile = files.find((file) => /^skills?\.md$/i.test(file.path));
  const origin: PeerOrigin = {
    version: 1,
    registry: source.registry,
    slug: source.slug,
    ownerHandle: source.owner,
    installedVersion: version,
    installedAt: Date.now(),
    fingerprint: fingerprint(files),
    skillFile: skillFile && { path: skillFile.path, sha256: sha256(skillFile.bytes) },
    fileTreeSha256: fileTreeHash(files),
  };
  return { path: `${FOLDERS[0]}/origin.json`, bytes: Buffer.from(`${JSON.stringify(origin, null, 2)}\n`), executable: false };
}

/** Updates a skill's entry in clawhub's lockfile to match its origin file, or removes the entry if there is no such file. */
export function alignPeerLock(workDir: string, key: string, skillFolder: string): void {
  const lock = readPeerLock(workDir);
  const before = ownValue(lock.skills, key);
  const origin = readPeerOrigin(skillFolder);
  if (before === undefined && origin === undefined) return;
  if (origin === undefined) delete lock.skills[key];
  else {
    const { slug: _slug, fingerprint: _fingerprint, installedVersion, ...shared } = origin;
    lock.skills[key] = { ...shared, version: installedVersion, pinned: before?.pinned, pinReason: before?.pinReason };
  }
  writeAtomically(path.join(workDir, FOLDERS[0], "lock.json"), `${JSON.stringify(lock, null, 2)}\n`, { mode: 0o644 });
}
