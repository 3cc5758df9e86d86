// The skills that a folder, an archive or a commit contains, listed before any of them is read in full.

import path, { posix } from "node:path";
import { failure, invalid } from "../../core/base/errors.js";
import { httpRequest } from "../../core/base/http.js";
import { msg } from "../../core/base/message.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import type { SkillDefinition } from "../../skills/format/skill.js";
import { isSkillFile } from "../../skills/format/skill.js";
import { readSkillFolder } from "../../skills/loading/read-folder.js";
import type { BundleFile } from "../../skills/scan/bundle.js";
import { findSkillFolders } from "../bundle/find-skill-folders.js";
import { MAX_ARCHIVE_BYTES } from "../bundle/read-archive.js";
import { readFolder } from "../bundle/read-folder.js";
import { readDefinition } from "./describe-skill.js";
import { withGitTree } from "./fetch-git.js";
import { archiveTree, type FileTree, isAtOrBelow, readSkillFrom, type SkillContent } from "./file-tree.js";
import { LOCK_KEY, type Origin } from "./lockfile.js";
import { isPluginFile, type Plugin, readPlugins } from "./plugins.js";

export type PackedOrigin = Exclude<Origin, { kind: "registry" }>;

export interface OfferedSkill {
  subfolder: string;
  /** The name of the skill's folder in the source. For a skill at the root, it is the source's own name. */
  folderName: string;
  /** The folder name that it would be installed under: its own name, sanitised. */
  key: string;
  description: string;
}

export interface Offer {
  label: string;
  /** Every skill, also those that lie inside another. */
  skills: OfferedSkill[];
  plugins: Plugin[];
  submodules: string[];
  commit?: string;
  has(fileOrFolder: string): boolean;
  read(subfolder: string): Promise<SkillContent>;
}

export const ARCHIVE_NAME = /\.(?:zip|skill|tar|tgz|tbz2?|tar\.(?:gz|bz2))$/i;
const MAX_PEEKED_BYTES = 1024 * 1024;

export function isUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

function offered(
  label: string,
  subfolder: string,
  definitionIn: (folderName: string) => SkillDefinition | undefined,
): OfferedSkill {
  const folderName = path
    .basename(subfolder || label)
    .replace(ARCHIVE_NAME, "")
    .replace(/\.git$/, "");
  const plain = (name: string): string =>
    name
      .replace(/[^\p{L}\p{N}_.-]+/gu, "-")
      .replace(/^[-_.]+|[-.]+$/g, "")
      .slice(0, 64);
  const definition = definitionIn(folderName);
  const key = [definition?.name ?? "", folderName].map(plain).find((name) => LOCK_KEY.test(name)) ?? "skill";
  return { subfolder, folderName, key, description: definition?.description ?? "" };
}

async function offerOfTree(context: Context, tree: FileTree, label: string): Promise<Offer> {
  const own = tree.entries.filter((entry) => entry.kind !== "submodule" && !/(?:^|\/)node_modules\//.test(entry.path));
  const markers = own.filter((entry) => isSkillFile(posix.basename(entry.path)));
  const small = [...markers, ...own.filter((entry) => isPluginFile(entry.path))].filter(({ size }) => size <= MAX_PEEKED_BYTES);
  const { files } = await tree.peek(small.map((entry) => entry.path));
  const folderOf = (file: string): string => file.split("/").slice(0, -1).join("/");
  const headers = new Map<string, BundleFile[]>(markers.map((entry) => [folderOf(entry.path), []]));
  for (const file of files) headers.get(folderOf(file.path))?.push({ ...file, path: posix.basename(file.path) });
  return {
    label,
    skills: [...headers].map(([folder, found]) =>
      offered(label, folder, (name) => readDefinition({ files: found }, name).definition),
    ),
    plugins: readPlugins(
      files.filter((file) => isPluginFile(file.path)),
      context.interaction.notice,
    ),
    submodules: tree.entries.filter(({ kind }) => kind === "submodule").map((entry) => entry.path),
    has: (named) => tree.entries.some((entry) => isAtOrBelow(named, entry.path)),
    read: (subfolder) => readSkillFrom(tree, subfolder),
  };
}

/** Links out of a local skill are never followed, since they could lead to the user's own files. */
function offerOfFolder({ interaction: { notice } }: Context, location: string): Offer {
  const { skills, unsearched } = findSkillFolders(location, { nested: true });
  const leaves = (folder: string): boolean => !isInside(realPathOf(location), realPathOf(folder));
  for (const { path: folder, reason } of unsearched) notice(`warning: ${folder} was not searched. ${reason}`);
  for (const folder of skills.filter(leaves)) notice(`warning: ${folder} is a link out of ${location}, and was not followed.`);
  const pluginFiles = ["marketplace.json", "plugin.json"]
    .map((name) => `.claude-plugin/${name}`)
    .filter((file) => statOf(path.join(location, file), "link")?.isFile())
    .map((file) => ({ path: file, bytes: readBytes(path.join(location, file), MAX_ARCHIVE_BYTES), executable: false }));
  const offerOne = (folder: string): OfferedSkill =>
    offered(
      location,
      path.relative(location, folder).split(path.sep).join("/"),
      (folderName) => readSkillFolder(folder, { folderName, allowHardLinks: true }).definition,
    );
  return {
    label: location,
    skills: skills.filter((folder) => !leaves(folder)).map(offerOne),
    plugins: readPlugins(pluginFiles, notice),
    submodules: [],
    has: (named) => statOf(path.join(location, named)) !== undefined,
    read: async (subfolder) => ({ bundle: readFolder(path.join(location, subfolder)) }),
  };
}

async function archiveBytes(context: Context, location: string): Promise<Buffer> {
  if (!isUrl(location)) return readBytes(location, MAX_ARCHIVE_BYTES);
  const response = await httpRequest({ url: location, maxBytes: MAX_ARCHIVE_BYTES, signal: context.signal });
  if (response.status === 200) return response.body;
  throw failure("download_failed", msg`${location} answered ${response.status}.`, "Check the address.");
}

/** Opens a source while `work` runs. For a git source, `commit` takes precedence over `ref`. */
export async function withOffer<T>(
  context: Context,
  source: PackedOrigin,
  workDir: string,
  work: (offer: Offer) => Promise<T>,
): Promise<T> {
  if (source.kind === "git") {
    return withGitTree(context, source.url, source.commit ?? source.ref ?? "HEAD", async (tree, commit) =>
      work({ ...(await offerOfTree(context, tree, source.url)), commit }),
    );
  }
  const location = isUrl(source.location) ? source.location : path.resolve(workDir, source.location);
  if (!isUrl(location) && statOf(location) === undefined)
    throw invalid("source_not_found", msg`${location} does not exist.`, "Check the path.");
  if (source.kind === "folder") return work(offerOfFolder(context, location));
  return work(await offerOfTree(context, await archiveTree(await archiveBytes(context, location), location), location));
}
