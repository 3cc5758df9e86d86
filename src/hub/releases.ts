// Which version a request means, and whether it may be served.

import { failure, refusal, type SkillmoatError } from "../core/base/errors.js";
import { msg } from "../core/base/message.js";
import type { HubSkill, Release } from "./records.js";

export interface Selector {
  version?: string | undefined;
  tag?: string | undefined;
}

export function isServed({ isDeleted, status }: Release): boolean {
  return !isDeleted && (status === "clean" || status === "suspicious");
}

/**
 * The highest served version tagged `latest`, preferring a stable one to a prerelease; failing that, the highest served version.
 * If none is served, it returns the highest undeleted one, so that the caller can say why it is unavailable.
 */
export function latestOf({ releases }: HubSkill): Release | undefined {
  const served = releases.filter(isServed);
  const tagged = served.filter(({ tags }) => tags.includes("latest"));
  return (
    tagged.find(({ version }) => !version.includes("-")) ?? tagged[0] ?? served[0] ?? releases.find(({ isDeleted }) => !isDeleted)
  );
}

/** Maps each tag to the served version most recently published with it. The exception is `latest`, which follows `latestOf`. */
export function tagsOf(skill: HubSkill): Map<string, Release> {
  const oldestFirst = skill.releases.filter(isServed).sort((a, b) => a.createdAt - b.createdAt);
  const tags = new Map(oldestFirst.flatMap((release) => release.tags.map((tag): [string, Release] => [tag, release])));
  const latest = latestOf(skill);
  return latest ? tags.set("latest", latest) : tags;
}

export function skillNotFound(): SkillmoatError {
  return failure("skill_not_found", "Skill not found.", "Check its slug and owner.");
}

/** Finds a version by number or tag, by default the latest. The result may be deleted or blocked. */
export function selectRelease(skill: HubSkill, { version, tag }: Selector): Release {
  const byName = version ? skill.releases.find((each) => each.version === version) : tagsOf(skill).get(tag || "latest");
  const release = version || (tag && tag !== "latest") ? byName : (byName ?? skill.releases[0]);
  if (release === undefined) throw failure("version_not_found", "Version not found.", msg`List the versions of ${skill.slug}.`);
  return release;
}

/**
 * Requires a version whose details may be shown. A blocked version stays visible after deletion, so that its users still see the
 * block.
 */
export function requireVisible(release: Release): Release {
  if (!release.isDeleted || release.status === "malicious") return release;
  throw failure("version_deleted", msg`${release.slug}@${release.version} was deleted by its owner.`, "Choose another version.");
}

/** Throws unless the version's files may be served. */
export function requireServed(release: Release): Release {
  const { slug, version, status, block } = requireVisible(release);
  if (status === "malicious") {
    const cause = block ? msg`by the hub's operator: ${block.reason}` : msg`because a scan found it critical.`;
    throw refusal("version_blocked", msg`${slug}@${version} is blocked ${cause}`, "");
  }
  if (status === "pending") throw refusal("scan_pending", msg`${slug}@${version} is still being scanned.`, "Try again shortly.");
  return release;
}
