import { posix } from "node:path";
import { type Bundle, leavesBundle } from "../../skills/scan/bundle.js";
import { bundleBelow, openArchive } from "../bundle/read-archive.js";
import { MAX_SKILL_BYTES, MAX_SKILL_FILES } from "../bundle/read-folder.js";
import type { RegistryScan } from "../registry/registry-scan.js";
import type { Origin } from "./lockfile.js";

export interface TreeEntry {
  path: string;
  kind: "file" | "link" | "submodule";
  size: number;
}

/** A commit or an archive. Only the requested paths are read, so a bad file outside a skill can't block its install. */
export interface FileTree {
  entries: TreeEntry[];
  /** Reads the given files and folders. The path `""` means the whole tree. */
  read(paths: string[]): Promise<Bundle>;
  /** Like `read`, for files that are never written, so their names may clash. */
  peek(files: string[]): Promise<Bundle>;
}

const MAX_COPIED_LINKS = 200;
const LFS_POINTER = "version https://git-lfs.github.com/spec/";

/** One skill as its source gave it, held in memory. */
export interface Fetched extends SkillContent {
  source: Origin;
  /** The skill's folder name or slug at its source. */
  folderName: string;
  /** Set only if the source has versions. */
  version?: string | undefined;
  registryScan?: RegistryScan | undefined;
  warnings?: string[];
}

export function isAtOrBelow(folder: string, file: string): boolean {
  return folder === "" || file === folder || file.startsWith(`${folder}/`);
}

export async function archiveTree(bytes: Buffer, label: string): Promise<FileTree> {
  const archive = await openArchive(bytes, label);
  return {
    entries: await archive.list(),
    read: (paths) => archive.read({ wants: (file) => paths.some((folder) => isAtOrBelow(folder, file)) }),
    peek(files) {
      const wanted = new Set(files);
      return archive.read({ wants: (file) => wanted.has(file), mayClash: true });
    },
  };
}

type Link = NonNullable<Bundle["links"]>[number];

/** A link's target as a path in the tree. Undefined if the target is outside the tree, or is a folder that contains the link. */
function targetOf({ path, target }: Link): string | undefined {
  const resolved = posix.join(posix.dirname(path), target).replace(/\/$/, "");
  const isOutside = /^(?:\/|[a-z]:)|\\/i.test(target) || /^\.\.?(?:\/|$)/.test(resolved);
  return isOutside || isAtOrBelow(resolved, path) ? undefined : resolved;
}

/** Replaces each link that leaves the skill with copies of the files that it points to in the same tree. */
async function withLinksCopied(tree: FileTree, folder: string, bundle: Bundle): Promise<Bundle> {
  const leaving = (bundle.links ?? []).filter((link) => leavesBundle(link, bundle));
  const files = [...bundle.files];
  const links = (bundle.links ?? []).filter((link) => !leaving.includes(link));
  const room = { links: MAX_COPIED_LINKS, files: MAX_SKILL_FILES, bytes: MAX_SKILL_BYTES };

  function fits(target: string): boolean {
    const found = tree.entries.filter(({ path, kind }) => kind !== "submodule" && isAtOrBelow(target, path));
    room.files -= found.length;
    room.bytes -= found.reduce((sum, { size }) => sum + size, 0);
    return found.length > 0 && room.files >= 0 && room.bytes >= 0;
  }

  /**
   * `link` has its path in the skill, and `original` its path in the tree. `passed` lists the targets so far, to detect loops.
   */
  async function copy(link: Link, original: Link, passed: string[]): Promise<void> {
    const target = targetOf(original);
    if (target === undefined || passed.includes(target) || --room.links < 0 || !fits(target)) {
      // Make the target absolute, so that it still counts as leaving the skill from its new position.
      links.push(leaving.includes(link) ? link : { path: link.path, target: posix.join("/", link.target) });
      return;
    }
    const read = await tree.read([target]);
    const moved = (path: string): string => link.path + path.slice(target.length);
    for (const file of read.files) files.push({ ...file, path: moved(file.path) });
    for (const next of read.links ?? []) {
      await copy(next.path === target ? link : { ...next, path: moved(next.path) }, next, [...passed, target]);
    }
  }

  for (const link of leaving) await copy(link, { ...link, path: posix.join(folder, link.path) }, []);
  return { ...bundle, files, links };
}

export interface SkillContent {
  bundle: Bundle;
  /** The same bundle before linked files were copied in. */
  asPacked?: Bundle;
  /** One message for each part of the skill that was not fetched, such as a submodule or a Git LFS file. */
  omitted?: string[];
}

export async function readSkillFrom(tree: FileTree, folder: string): Promise<SkillContent> {
  const asPacked = bundleBelow(await tree.read([folder]), folder);
  const bundle = await withLinksCopied(tree, folder, asPacked);
  const submodules = tree.entries.filter(({ kind, path }) => kind === "submodule" && isAtOrBelow(folder, path));
  const pointers = bundle.files.filter(({ bytes }) => bytes.toString("latin1", 0, LFS_POINTER.length) === LFS_POINTER);
  const omitted = [
    ...submodules.map(
      ({ path }) => `${posix.relative(`/${folder}`, `/${path}`)} is a git submodule, whose files are not fetched.`,
    ),
    ...pointers.map(({ path }) => `${path} is only a Git LFS pointer; its content is not fetched.`),
  ];
  return { bundle, asPacked, omitted };
}
