import path from "node:path";
import { failure } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, statOf } from "../../core/base/paths.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { isSkillFile } from "../../skills/format/skill.js";
import { parseSkillRef, refOfPage } from "../registry/clawhub.js";
import { openRegistry } from "../registry/connection.js";
import { topmostSkills } from "./choose.js";
import { splitRefAndPath } from "./fetch-git.js";
import { fetchFromRegistry } from "./fetch-registry.js";
import type { Fetched } from "./file-tree.js";
import { isForgeAddress, parseGitAddress, splitRef } from "./git-address.js";
import { type Origin, originText } from "./lockfile.js";
import { ARCHIVE_NAME, isUrl, type Offer, type OfferedSkill, type PackedOrigin, withOffer } from "./offer.js";

const LOCAL_PATH = /^(?:\.{1,2}(?:[\\/]|$)|[\\/~]|[a-z]:[\\/])/i;

/** A path as the lockfile stores it: relative if it is inside `workDir`, so that it also works on another machine. */
function portable(file: string, workDir: string): string {
  return isInside(workDir, file) ? `./${path.relative(workDir, file).split(path.sep).join("/")}` : file;
}

function existsHere(context: Context, written: string): boolean {
  return written !== "" && context.callerDir !== undefined && statOf(callerPath(context, written)) !== undefined;
}

async function parseGitSource(context: Context, text: string): Promise<Origin> {
  // Try the whole text as a path first, since an `@` may be part of a folder's name and not start a ref.
  if (existsHere(context, text)) return { kind: "git", url: callerPath(context, text), ref: undefined, subfolder: "" };
  const [address, localRef] = splitRef(text);
  if (LOCAL_PATH.test(address) || existsHere(context, address))
    return { kind: "git", url: callerPath(context, address), ref: localRef, subfolder: "" };
  const { url, ref, refAndPath } = parseGitAddress(text);
  if (refAndPath === undefined) return { kind: "git", url, ref, subfolder: "" };
  return { kind: "git", url, ...(await splitRefAndPath(context, url, refAndPath)) };
}

/**
 * Parses the source that the user typed. `workDir` holds the lockfile. The result's `subfolder` is the path that the address
 * points to, which need not be a skill.
 */
export async function parseSource(
  context: Context,
  typed: string,
  workDir: string,
  registryFlag?: string,
): Promise<{ source: Origin; version?: string | undefined }> {
  const registryUrl = (): string => openRegistry(context, { flag: registryFlag }).url;
  const text = (isUrl(typed) && !ARCHIVE_NAME.test(typed) && refOfPage(typed, registryUrl())) || typed;
  const isRemote = isUrl(text) || (isForgeAddress(text) && !existsHere(context, text));
  if (/^git[:@]/.test(text) || (isRemote && !ARCHIVE_NAME.test(text)))
    return { source: await parseGitSource(context, text.replace(/^git:(?!\/\/)/, "")) };
  if (isUrl(text)) return { source: { kind: "archive", location: text, subfolder: "" } };
  if (LOCAL_PATH.test(text) || ARCHIVE_NAME.test(text) || (/^[^@].*[\\/]/.test(text) && existsHere(context, text))) {
    const named = callerPath(context, text);
    const file = isSkillFile(path.basename(text)) ? path.dirname(named) : named;
    return {
      source: { kind: statOf(file)?.isDirectory() ? "folder" : "archive", location: portable(file, workDir), subfolder: "" },
    };
  }
  const { slug, owner, version } = parseSkillRef(text);
  return { source: { kind: "registry", registry: registryUrl(), slug, owner }, version };
}

export interface FetchOptions {
  workDir: string;
  version?: string | undefined;
  registryFlag?: string | undefined;
}

export async function fetchOffered(
  source: PackedOrigin,
  { read, commit }: Offer,
  { subfolder, folderName }: OfferedSkill,
): Promise<Fetched> {
  const origin = commit ? { ...source, subfolder, commit } : { ...source, subfolder };
  return { ...(await read(subfolder)), source: origin, folderName };
}

/** Fetches the one skill that a registry reference or a lockfile entry identifies. */
export function fetchSkill(context: Context, source: Origin, { workDir, version, registryFlag }: FetchOptions): Promise<Fetched> {
  if (source.kind === "registry") {
    const registry = openRegistry(context, { flag: registryFlag, recorded: source.registry });
    return fetchFromRegistry(context, registry, { slug: source.slug, owner: source.owner, version });
  }
  return withOffer(context, source, workDir, (offer) => fetchFromOffer(source, offer));
}

/** Fetches the skill that a lockfile entry identifies, from the source's current contents. */
export function fetchFromOffer(source: PackedOrigin, offer: Offer): Promise<Fetched> {
  // An archive's folder name often includes the version, so if the recorded subfolder is gone, use the archive's only skill.
  const topmost = source.kind === "archive" ? topmostSkills(offer.skills) : [];
  const onlySkill = topmost.length === 1 ? topmost[0] : undefined;
  const skill = offer.skills.find(({ subfolder }) => subfolder === source.subfolder) ?? onlySkill;
  if (skill !== undefined) return fetchOffered(source, offer, skill);
  throw failure("skill_moved", msg`${originText(source)} no longer holds this skill.`, "Install it again from where it is now.");
}
