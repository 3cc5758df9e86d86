import path from "node:path";
import { failure, invalid } from "../../core/base/errors.js";
import { httpRequest } from "../../core/base/http.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { type Bundle, isSkillFile } from "../../skills/scan/bundle.js";
import { bundleBelow, MAX_ARCHIVE_BYTES, readArchive, skillFoldersIn } from "../bundle/read-archive.js";
import { findSkillFolders, readFolder } from "../bundle/read-folder.js";
import { parseSkillRef } from "../registry/clawhub.js";
import { openRegistry } from "../registry/connection.js";
import type { RegistryScan } from "../registry/registry-scan.js";
import { fetchGit } from "./fetch-git.js";
import { fetchFromRegistry } from "./fetch-registry.js";
import { type Origin, originText } from "./lockfile.js";

/** One skill as its source gave it, held in memory. */
export interface Fetched {
  bundle: Bundle;
  source: Origin;
  /** What the source calls it. */
  folderName: string;
  /** Where the source has versions. */
  version?: string | undefined;
  registryScan?: RegistryScan;
  warnings?: string[];
}

const ARCHIVE_NAME = /\.(?:zip|skill|tar|tgz|tbz2?|tar\.(?:gz|bz2))$/i;
const LOCAL_PATH = /^(?:\.{1,2}(?:[\\/]|$)|[\\/~]|[a-z]:[\\/])/i;
const isUrl = (text: string): boolean => /^https?:\/\//i.test(text);

/** A path as the lockfile keeps it: relative where it lies in the workspace, so that it holds on another machine. */
function portable(file: string, workDir: string): string {
  return isInside(workDir, file) ? `./${path.relative(workDir, file).split(path.sep).join("/")}` : file;
}

/** Reads what the user typed. `workDir` is where the lockfile lies. */
export function parseSource(
  context: Context,
  text: string,
  workDir: string,
  registryFlag?: string,
): { source: Origin; version?: string | undefined } {
  const local = (written: string): string => callerPath(context, written);
  const exists = (written: string): boolean => context.callerDir !== undefined && statOf(local(written)) !== undefined;
  if (/^git[:@]/.test(text) || (isUrl(text) && !ARCHIVE_NAME.test(text))) {
    const [address = "", ref] = text.replace(/^git:(?!\/\/)/, "").split(/#(.*)/s);
    const isLocal = LOCAL_PATH.test(address) || (address !== "" && exists(address));
    const url = isLocal ? local(address) : /^[\w-]+\/[\w.-]+$/.test(address) ? `https://github.com/${address}` : address;
    return { source: { kind: "git", url, ref: ref || undefined, subfolder: "" } };
  }
  if (isUrl(text)) return { source: { kind: "archive", location: text, subfolder: "" } };
  if (LOCAL_PATH.test(text) || ARCHIVE_NAME.test(text) || (/^[^@].*[\\/]/.test(text) && exists(text))) {
    const file = isSkillFile(path.basename(text)) ? path.dirname(local(text)) : local(text);
    return {
      source: { kind: statOf(file)?.isDirectory() ? "folder" : "archive", location: portable(file, workDir), subfolder: "" },
    };
  }
  const { slug, owner, version } = parseSkillRef(text);
  return { source: { kind: "registry", registry: openRegistry(context, { flag: registryFlag }).url, slug, owner }, version };
}

async function archiveBytes(context: Context, location: string): Promise<Buffer> {
  if (!isUrl(location)) return readBytes(location, MAX_ARCHIVE_BYTES);
  const response = await httpRequest({ url: location, maxBytes: MAX_ARCHIVE_BYTES, signal: context.signal });
  if (response.status === 200) return response.body;
  throw failure("download_failed", `${location} answered ${response.status}.`, "Check the address.");
}

interface Opened {
  label: string;
  subfolders: string[];
  read(subfolder: string): Bundle;
  commit?: string;
}

async function open(context: Context, source: Exclude<Origin, { kind: "registry" }>, workDir: string): Promise<Opened> {
  const within = (whole: Bundle, label: string): Opened => ({
    label,
    subfolders: skillFoldersIn(whole),
    read: (folder) => bundleBelow(whole, folder),
  });
  if (source.kind === "git") {
    const { bundle, commit } = await fetchGit(context, source.url, source.commit ?? source.ref);
    return { ...within(bundle, source.url), commit };
  }
  const location = isUrl(source.location) ? source.location : path.resolve(workDir, source.location);
  if (!isUrl(location) && statOf(location) === undefined)
    throw invalid("source_not_found", `${location} does not exist.`, "Check the path.");
  if (source.kind === "archive") return within(await readArchive(await archiveBytes(context, location), location), location);
  const { skills, unsearched } = findSkillFolders(location);
  const leaves = (folder: string): boolean => !isInside(realPathOf(location), realPathOf(folder));
  for (const { path: folder, reason } of unsearched) context.interaction.notice(`warning: ${folder} was not searched. ${reason}`);
  for (const folder of skills.filter(leaves))
    context.interaction.notice(`warning: ${folder} is a link out of ${location}, and was not followed.`);
  const subfolders = skills
    .filter((folder) => !leaves(folder))
    .map((folder) => path.relative(location, folder).split(path.sep).join("/"));
  return { label: location, subfolders: subfolders.sort(), read: (folder) => readFolder(path.join(location, folder)) };
}

export interface FetchOptions {
  workDir: string;
  version?: string | undefined;
  registryFlag?: string | undefined;
}

/** Every skill that a source holds. A git source with a `commit` gives exactly that one. */
export async function fetchSkills(
  context: Context,
  source: Origin,
  { workDir, version, registryFlag }: FetchOptions,
): Promise<Fetched[]> {
  if (source.kind === "registry") {
    const registry = openRegistry(context, { flag: registryFlag, recorded: source.registry });
    return [await fetchFromRegistry(context, registry, { slug: source.slug, owner: source.owner, version })];
  }
  const { label, subfolders, read, commit } = await open(context, source, workDir);
  if (subfolders.length === 0)
    throw invalid("no_skill_found", `${label} holds no SKILL.md or manifest.yml.`, "Name a skill, or a place that holds some.");
  const wanted = subfolders.includes(source.subfolder) ? [source.subfolder] : subfolders;
  return wanted.map((subfolder) => ({
    bundle: read(subfolder),
    source: { ...source, subfolder, ...(commit ? { commit } : {}) },
    folderName: path
      .basename(subfolder || label)
      .replace(ARCHIVE_NAME, "")
      .replace(/\.git$/, ""),
  }));
}

/** The one skill that a lockfile's source stands for. */
export async function fetchAgain(context: Context, source: Origin, options: FetchOptions): Promise<Fetched> {
  const all = await fetchSkills(context, source, options);
  // A new archive often has the version in the name of its one folder.
  const fetched =
    all.length === 1 && (source.kind === "registry" || source.kind === "archive")
      ? all[0]
      : all.find((each) => originText(each.source) === originText(source));
  if (fetched === undefined)
    throw failure("skill_moved", `${originText(source)} no longer holds this skill.`, "Install it again from where it is now.");
  return fetched;
}
