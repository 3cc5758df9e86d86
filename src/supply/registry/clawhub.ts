import * as v from "valibot";
import { failure, invalid } from "../../core/base/errors.js";
import { type HttpResponse, jsonOf } from "../../core/base/http.js";
import { msg } from "../../core/base/message.js";
import { parseAnswer, type Query, type Registry, registryFault, requestRegistry } from "./connection.js";

export interface SkillRef {
  slug: string;
  owner?: string | undefined;
  version?: string | undefined;
}

const REFERENCE = /^(?:@?([a-z0-9][a-z0-9._-]{0,39})\/)?([a-z0-9][a-z0-9_-]{0,95})(?:@([0-9a-z][\w.+-]{0,63}))?$/i;

/** Parses `skills-sh:owner/repo/name`, a skill that ClawHub lists but GitHub hosts. The whole reference serves as its slug. */
export function parseSkillsShRef(text: string): { repository: string; name: string } | undefined {
  const [, repository, name] = /^skills-sh:(\w[\w.-]*\/\.?[\w-][\w.-]*)\/(\w[\w.-]*)$/i.exec(text) ?? [];
  return repository === undefined || name === undefined ? undefined : { repository, name };
}

/** Converts the URL of a skill's page, on skills.sh or on the registry, to a reference that can be installed. */
export function refOfPage(address: string, registryUrl: string): string | undefined {
  const page = address.replace(/\/*(?:[?#].*)?$/s, "");
  const listed = /^https:\/\/(?:www\.)?skills\.sh\/(.+)$/i.exec(page)?.[1];
  if (listed !== undefined) return listed.split("/").length === 2 ? `git:${listed}` : `skills-sh:${listed}`;
  if (!page.startsWith(`${registryUrl}/`) || page.endsWith(".git")) return undefined;
  const [first, ...rest] = page.slice(registryUrl.length + 1).split("/");
  if (first === "skills-sh") return `skills-sh:${rest.join("/")}`;
  const slug = rest.join("/").replace(/^skills\//, "");
  if (slug === "" || slug.includes("/")) return undefined;
  return first === "skills" ? slug : `@${first}/${slug}`;
}

/** Reads `slug`, `@owner/slug`, either with `@version`, or a skills.sh reference. */
export function parseSkillRef(text: string): SkillRef {
  if (parseSkillsShRef(text.trim())) return { slug: text.trim().toLowerCase() };
  const [, owner, slug, version] = REFERENCE.exec(text.trim()) ?? [];
  if (slug !== undefined)
    return { slug: slug.toLowerCase(), owner: owner?.toLowerCase(), version: version === "latest" ? undefined : version };
  throw invalid(
    "invalid_source",
    msg`"${text.slice(0, 200)}" names no skill.`,
    /^[\w-]+\/[\w.-]+(@.+)?$/.test(text)
      ? msg`If it is a GitHub repository, give git:${text.slice(0, 200)}.`
      : "Give SLUG, @OWNER/SLUG, SLUG@VERSION, skills-sh:OWNER/REPO/SLUG, ./FOLDER, FILE.zip or git:URL#REF.",
  );
}

export function refText({ slug, owner, version }: SkillRef): string {
  return `${owner ? `@${owner}/` : ""}${slug}${version ? `@${version}` : ""}`;
}

export function requestSkill(registry: Registry, ref: SkillRef, route: string, query: Query = {}): Promise<HttpResponse> {
  return requestRegistry(registry, `/skills/${encodeURIComponent(ref.slug)}${route}`, { ...query, ownerHandle: ref.owner });
}

const Text = v.nullish(v.string());
const Versioned = v.nullish(v.object({ version: v.string() }));
const Row = v.object({
  slug: v.string(),
  displayName: Text,
  summary: Text,
  version: Text,
  ownerHandle: Text,
  latestVersion: Versioned,
  source: v.fallback(Text, undefined),
  install: v.fallback(v.nullish(v.object({ reference: Text })), undefined),
});

export interface FoundSkill {
  slug: string;
  /** What to give `skills install`. */
  ref: string;
  displayName: string;
  summary: string;
  version: string | null;
}

/**
 * A row from another catalog is dropped unless it has its own reference: `@owner/slug` would name a different skill on this
 * registry.
 */
function foundSkill(row: v.InferOutput<typeof Row>): FoundSkill | [] {
  const { slug, ownerHandle, displayName, summary, version, latestVersion, source, install } = row;
  const isNative = (source ?? "clawhub") === "clawhub";
  const ref = isNative
    ? refText({ slug, owner: ownerHandle ?? undefined })
    : (install?.reference ?? "").replace(/^skills-sh\//, "skills-sh:");
  if (!isNative && parseSkillsShRef(ref) === undefined) return [];
  return {
    slug,
    ref,
    displayName: displayName ?? slug,
    summary: summary ?? "",
    version: version ?? latestVersion?.version ?? null,
  };
}

export async function searchSkills(registry: Registry, query: string, limit: number): Promise<FoundSkill[]> {
  const response = await requestRegistry(registry, "/search", { q: query, limit });
  return parseAnswer(registry, response, "search", v.object({ results: v.array(Row) }))
    .results.slice(0, limit)
    .flatMap(foundSkill);
}

const MAX_PAGE = 200;
const MAX_PAGES = 100;

/** The registry's skills, most recently updated first. A short page is not the last: only a missing cursor is. */
export async function listSkills(registry: Registry, limit: number): Promise<FoundSkill[]> {
  const found: FoundSkill[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES && found.length < limit; pages++) {
    const response = await requestRegistry(registry, "/skills", { limit: Math.min(MAX_PAGE, limit - found.length), cursor });
    const page = parseAnswer(registry, response, "list of skills", v.object({ items: v.array(Row), nextCursor: Text }));
    found.push(...page.items.flatMap(foundSkill));
    if (!page.nextCursor || page.nextCursor === cursor) break;
    cursor = page.nextCursor;
  }
  return found.slice(0, limit);
}

export const Moderation = v.nullish(
  v.object({ isSuspicious: v.nullish(v.boolean()), isMalwareBlocked: v.nullish(v.boolean()), summary: Text }),
);
const Detail = v.object({ latestVersion: Versioned, owner: v.nullish(v.object({ handle: Text })), moderation: Moderation });
export type SkillDetail = v.InferOutput<typeof Detail>;

export async function skillDetail(registry: Registry, ref: SkillRef): Promise<SkillDetail> {
  const response = await requestSkill(registry, ref, "");
  const subject = refText({ ...ref, version: undefined });
  if (response.status !== 404 || ref.owner === undefined) return parseAnswer(registry, response, subject, Detail);
  const { code, message, hint } = registryFault(registry, response, subject);
  throw failure(code, message, msg`If it is a GitHub repository, install git:${refText(ref).slice(1)}. ${hint}`);
}

const ListedFiles = v.array(v.object({ path: v.string(), sha256: v.string() }));

const VersionAnswer = v.object({
  skill: v.nullish(v.object({ ownerHandle: Text })),
  version: v.object({ files: v.nullish(ListedFiles), signature: v.optional(v.unknown()) }),
});

/** The registry's record of a version. Fields that the registry does not provide are absent. */
export interface VersionRecord {
  files?: v.InferOutput<typeof ListedFiles> | undefined;
  owner?: string | undefined;
  signature?: unknown;
}

export async function versionRecord(registry: Registry, ref: SkillRef & { version: string }): Promise<VersionRecord> {
  const response = await requestSkill(registry, ref, `/versions/${encodeURIComponent(ref.version)}`);
  if (response.status === 404) return {};
  const { skill, version } = parseAnswer(registry, response, refText(ref), VersionAnswer);
  return {
    files: version.files?.length ? version.files : undefined,
    owner: skill?.ownerHandle ?? undefined,
    signature: version.signature,
  };
}

const GitHubLocation = v.object({
  repo: v.pipe(v.string(), v.regex(/^[\w-][\w.-]*\/[\w.-]+$/)),
  commit: v.pipe(v.string(), v.regex(/^[\da-f]{40}$/)),
  path: v.string(),
  contentHash: v.string(),
});
export type GitHubLocation = v.InferOutput<typeof GitHubLocation>;

/** Asks what to install for a skill that has no latest version, such as one served from GitHub. */
export async function installPlan(
  registry: Registry,
  ref: SkillRef,
): Promise<{ archive: { version: string } } | { github: GitHubLocation }> {
  const Plan = v.union([v.object({ archive: v.object({ version: v.string() }) }), v.object({ github: GitHubLocation })]);
  return parseAnswer(registry, await requestSkill(registry, ref, "/install"), refText(ref), Plan);
}

/** The GitHub location of a skills.sh entry, or its registry reference if a publisher has adopted it. */
export async function skillsShPlan(
  registry: Registry,
  slug: string,
): Promise<{ canonicalRef: string } | { github: GitHubLocation }> {
  const Plan = v.union([
    v.object({ canonicalRef: v.pipe(v.string(), v.regex(REFERENCE)) }),
    v.object({ github: GitHubLocation }),
  ]);
  return parseAnswer(registry, await requestRegistry(registry, `/${slug.replace(":", "/")}/install`), slug, Plan);
}

/** A version's zip, or its location on GitHub. */
export async function downloadSkill(registry: Registry, ref: SkillRef, maxBytes: number): Promise<Buffer | GitHubLocation> {
  const response = await requestRegistry(
    registry,
    "/download",
    { slug: ref.slug, ownerHandle: ref.owner, version: ref.version },
    maxBytes,
  );
  if (response.status !== 200) throw registryFault(registry, response, refText(ref));
  const isPointer = response.body.toString("latin1", 0, 1) === "{" && jsonOf(response) !== undefined;
  return isPointer ? parseAnswer(registry, response, refText(ref), GitHubLocation) : response.body;
}
