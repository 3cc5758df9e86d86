import path from "node:path";
import * as v from "valibot";
import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { statOf } from "../../core/base/paths.js";
import { suggestion } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import { ORIGIN_FILE } from "../../skills/format/skill.js";
import { skillNamed } from "../../skills/loading/find.js";
import { loadSkills } from "../../skills/loading/load.js";
import { type Bundle, fileHashes } from "../../skills/scan/bundle.js";
import { fileTreeHash, fingerprint } from "../registry/fingerprint.js";
import { changedFiles, type FileChanges } from "./compare.js";
import { LOCK_KEY, LOCKFILE_NAME, type LockEntry, type Origin, readJsonFile, readLockfile } from "./lockfile.js";
import { type PeerOrigin, readPeerLock, readPeerOrigin } from "./peer-records.js";

/** A skill that an installer put in place: ours, `clawhub` or `openclaw`. */
export interface Installed {
  /** Its folder below `skills/`, and its key in the lockfiles. */
  key: string;
  /** Holds `skills/` and the lockfiles. */
  workDir: string;
  folder: string;
  source: Origin;
  version: string | null;
  /** Set if skillmoat's lockfile describes the installed version. */
  entry?: LockEntry;
  peer?: PeerOrigin | undefined;
  /** Whether `clawhub pin` has pinned the skill. */
  pinned: boolean;
}

export function workDirOf(context: Context, global: boolean | undefined): string {
  return global ? context.locations.stateDir : context.workspaceDir;
}

export function skillFolder(workDir: string, key: string): string {
  return path.join(workDir, "skills", key);
}

/**
 * The skills in skillmoat's or clawhub's lockfile in `workDir`. If another tool has since installed a different version, that
 * tool's record is used.
 */
export function installedIn(workDir: string): Installed[] {
  const ours = new Map(Object.entries(readLockfile(path.join(workDir, LOCKFILE_NAME))));
  const theirs = new Map(Object.entries(readPeerLock(workDir).skills).filter(([key]) => LOCK_KEY.test(key)));
  return [...new Set([...ours.keys(), ...theirs.keys()])].flatMap((key): Installed[] => {
    const entry = ours.get(key);
    const folder = skillFolder(workDir, key);
    const peer = theirs.has(key) ? readPeerOrigin(folder) : undefined;
    const common = { key, workDir, folder, peer, pinned: theirs.get(key)?.pinned === true };
    if (entry && (peer === undefined || peer.installedVersion === entry.version))
      return [{ ...common, source: entry.source, version: entry.version, entry }];
    if (peer === undefined) return [];
    return [
      {
        ...common,
        source: { kind: "registry", registry: peer.registry, slug: peer.slug, owner: peer.ownerHandle },
        version: peer.installedVersion,
      },
    ];
  });
}

const SourceOrigin = v.variant("source", [
  v.object({ source: v.literal("git"), git: v.object({ url: v.string(), ref: v.optional(v.string()) }) }),
  v.object({ source: v.literal("path"), spec: v.string() }),
]);

/** For a skill from git or a folder, OpenClaw keeps its record only inside the skill, not in a lockfile. */
function installedFromSource(workDir: string, key: string): Installed | undefined {
  const folder = skillFolder(workDir, key);
  const parsed = v.safeParse(SourceOrigin, readJsonFile(path.join(folder, ORIGIN_FILE)));
  if (!parsed.success) return undefined;
  const { output } = parsed;
  const source: Origin =
    output.source === "git"
      ? { kind: "git", ...output.git, subfolder: "" }
      : { kind: "folder", location: output.spec, subfolder: "" };
  return { key, workDir, folder, source, version: null, pinned: false };
}

/** The folders that installers write to, highest precedence first. */
export function workDirsOf(context: Context, global: boolean | undefined): string[] {
  const { stateDir, openclaw } = context.locations;
  const workspaces = global ? [] : [context.workspaceDir, context.agentWorkspaceDir ?? context.workspaceDir];
  return [...new Set([...workspaces, stateDir, openclaw.stateDir])];
}

/** Finds a skill by folder name or skill name. `folder` is set for any skill that loads, even one that no installer recorded. */
export async function findInstalled(
  context: Context,
  name: string,
  global?: boolean,
): Promise<{ installed?: Installed | undefined; folder?: string | undefined }> {
  const loaded = skillNamed((await loadSkills(context)).skills, name);
  for (const workDir of workDirsOf(context, global)) {
    const all = installedIn(workDir);
    const installed =
      all.find(({ key }) => key === name) ??
      all.find(({ key, folder }) => folder === loaded?.path || key.split("/")[1] === name) ??
      (LOCK_KEY.test(name) ? installedFromSource(workDir, name) : undefined);
    if (installed) return { installed, folder: installed.folder };
    if (LOCK_KEY.test(name) && statOf(skillFolder(workDir, name), "link")) return { folder: skillFolder(workDir, name) };
  }
  return { folder: loaded?.path };
}

export function notInstalled(context: Context, name: string, folder: string | undefined): Error {
  if (folder !== undefined) {
    return invalid(
      "not_installed",
      msg`No installer put ${folder} there, so it has no source.`,
      "Change or remove that folder yourself.",
    );
  }
  const keys = workDirsOf(context, false).flatMap((workDir) => installedIn(workDir).map(({ key }) => key));
  return invalid(
    "skill_not_found",
    msg`No skill named "${name}" is installed.`,
    msg`${suggestion(name, keys)}\`skillmoat skills list\` shows them all.`,
  );
}

export interface Integrity extends FileChanges {
  /** `untracked`: no record says what its files should be. */
  status: "intact" | "modified" | "missing" | "untracked";
}

export const NO_CHANGES: FileChanges = { added: [], removed: [], changed: [] };

/** Running or browsing a skill leaves these behind. They are scanned, but don't count as local edits. */
const BY_PRODUCT = /(?:^|\/)(?:__pycache__\/[^/]+\.pyc|\.DS_Store|Thumbs\.db)$/;

/** Compares a skill's files with what its installer recorded. */
export function integrityOf({ entry, peer }: Pick<Installed, "entry" | "peer">, bundle: Bundle | undefined): Integrity {
  if (bundle === undefined) return { status: "missing", ...NO_CHANGES };
  if (entry !== undefined) {
    const changes = changedFiles(entry.files, fileHashes(bundle));
    changes.added = changes.added.filter((file) => !BY_PRODUCT.test(file));
    return { status: Object.values(changes).flat().length === 0 ? "intact" : "modified", ...changes };
  }
  if (!peer?.fingerprint && !peer?.fileTreeSha256) return { status: "untracked", ...NO_CHANGES };
  const files = bundle.files.filter((file) => !BY_PRODUCT.test(file.path));
  const matches = peer.fileTreeSha256 ? fileTreeHash(files) === peer.fileTreeSha256 : fingerprint(files) === peer.fingerprint;
  return { status: matches && !bundle.links?.length && !bundle.unread?.length ? "intact" : "modified", ...NO_CHANGES };
}
