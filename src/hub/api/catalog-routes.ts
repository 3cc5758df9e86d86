// Routes that search, list and describe skills.
import { invalid } from "../../core/base/errors.js";
import { signatureOf } from "../../supply/registry/signature.js";
import type { Listed } from "../catalog.js";
import type { Hub } from "../hub.js";
import { type HubSkill, type Release, readDetail } from "../records.js";
import { latestOf, skillNotFound, tagsOf } from "../releases.js";
import { moderationOf, securityOf } from "../security.js";
import { type App, type Exchange, isOn, limitOf, releaseOf, requireUser, skillOf } from "./exchange.js";

const MAX_RESULTS = 200;

const versionFields = ({ version, createdAt, changelog }: Release): object => ({ version, createdAt, changelog });

function metadataOf({ variables, os }: Release): object {
  return { setup: variables.map((key) => ({ key, required: true })), os: os.length > 0 ? os : null, systems: null };
}

function skillFields({ skill, latest }: Listed): object {
  return {
    slug: skill.slug,
    ownerHandle: skill.owner,
    displayName: latest.displayName,
    summary: latest.summary,
    tags: Object.fromEntries([...tagsOf(skill)].map(([tag, { version }]) => [tag, version])),
    stats: { downloads: skill.downloads, stars: 0, versions: skill.releases.filter(({ isDeleted }) => !isDeleted).length },
    createdAt: skill.createdAt,
    updatedAt: latest.createdAt,
  };
}

/** OpenClaw drops a row that lacks `source` or the owner. */
function searchRow({ skill: { downloads }, latest: { slug, owner, displayName, summary, version, createdAt } }: Listed): object {
  return { slug, ownerHandle: owner, displayName, summary, version, downloads, updatedAt: createdAt, source: "clawhub" };
}

function safetyFilter(exchange: Exchange): (item: Listed) => boolean {
  const cleanOnly = isOn(exchange, "nonSuspiciousOnly");
  return ({ latest }) => !cleanOnly || latest.status === "clean";
}

async function undeletedSkillOf(hub: Hub, exchange: Exchange): Promise<HubSkill> {
  const skill = await skillOf(hub, exchange);
  if (skill.isDeleted) throw skillNotFound();
  return skill;
}

export function addCatalogRoutes(app: App, hub: Hub): void {
  app.get("/api/v1/whoami", (exchange) => {
    const { handle } = requireUser(exchange);
    return exchange.json({ user: { handle, displayName: handle, image: null, role: "user" } });
  });

  app.get("/api/v1/search", async (exchange) => {
    const query = exchange.req.query("q")?.trim() ?? "";
    const limit = limitOf(exchange, 10, MAX_RESULTS);
    const isExact = exchange.req.query("mode") === "exact";
    const accepts = safetyFilter(exchange);
    const wanted = isOn(exchange, "nonSuspiciousOnly") ? MAX_RESULTS : limit;
    const found = query === "" ? [] : hub.search(await hub.catalog(), query, wanted);
    const kept = found.filter(({ item }) => accepts(item) && (!isExact || item.skill.slug === query.toLowerCase()));
    return exchange.json({ results: kept.slice(0, limit).map(({ item, score }) => Object.assign(searchRow(item), { score })) });
  });

  app.get("/api/v1/trending", async (exchange) => {
    const { items } = hub.list(await hub.catalog(), { sort: "trending", limit: limitOf(exchange, 20) });
    const rows = items.map((item) => ({
      ...searchRow(item),
      publisher: { handle: item.skill.owner },
      metrics: { updatedAt: item.latest.createdAt },
    }));
    return exchange.json({ items: rows });
  });

  app.get("/api/v1/skills", async (exchange) => {
    const { sort, cursor, prefix = "" } = exchange.req.query();
    const isSafe = safetyFilter(exchange);
    const accepts = (item: Listed): boolean => item.skill.slug.startsWith(prefix.toLowerCase()) && isSafe(item);
    const { items, nextCursor } = hub.list(await hub.catalog(), {
      sort: sort || undefined,
      cursor,
      accepts,
      limit: limitOf(exchange, 25),
    });
    const rows = items.map((item) => ({
      ...skillFields(item),
      latestVersion: versionFields(item.latest),
      metadata: metadataOf(item.latest),
    }));
    return exchange.json({ items: rows, nextCursor });
  });

  app.get("/api/v1/skills/:slug", async (exchange) => {
    const skill = await undeletedSkillOf(hub, exchange);
    const latest = latestOf(skill);
    if (latest === undefined) throw skillNotFound();
    return exchange.json({
      skill: skillFields({ skill, latest }),
      latestVersion: versionFields(latest),
      owner: { handle: skill.owner, displayName: skill.owner, image: null },
      metadata: metadataOf(latest),
      moderation: moderationOf(latest, await readDetail(hub.store, latest)),
    });
  });

  app.get("/api/v1/skills/:slug/versions", async (exchange) => {
    const { releases } = await undeletedSkillOf(hub, exchange);
    const cursor = exchange.req.query("cursor");
    const limit = limitOf(exchange, 25);
    const start = releases.findIndex(({ version }) => version === cursor) + 1;
    if (cursor && start === 0) throw invalid("invalid_cursor", "This cursor is not one that the list gave.", "Start again.");
    const rest = releases.slice(start).filter(({ isDeleted }) => !isDeleted);
    const items = rest.slice(0, limit).map((release) => ({ ...versionFields(release), status: release.status }));
    return exchange.json({ items, nextCursor: rest.length > limit ? rest[limit - 1]?.version : null });
  });

  app.get("/api/v1/skills/:slug/versions/:version", async (exchange) => {
    const release = await releaseOf(hub, exchange);
    const detail = await readDetail(hub.store, release);
    const signature = signatureOf(detail.publicKey, release.digest, detail.signature);
    return exchange.json({
      skill: { slug: release.slug, displayName: release.displayName, ownerHandle: release.owner },
      version: { ...versionFields(release), files: detail.files, security: securityOf(release, detail), signature },
    });
  });

  app.get("/api/v1/resolve", async (exchange) => {
    const hash = exchange.req.query("hash")?.toLowerCase() ?? "";
    if (!/^[\da-f]{64}$/.test(hash)) throw invalid("invalid_hash", "The hash is not a SHA-256 in hex.", "");
    const skill = await undeletedSkillOf(hub, exchange);
    const latest = latestOf(skill);
    const matches = skill.releases.filter(
      ({ isDeleted, fingerprints }) => !isDeleted && Object.values(fingerprints).includes(hash),
    );
    const named = (release: Release | undefined): object | null => (release ? { version: release.version } : null);
    return exchange.json({
      slug: skill.slug,
      match: named(matches.find((each) => each === latest) ?? matches[0]),
      latestVersion: named(latest),
      // Not in ClawHub's response. The numbers of deleted and blocked versions can't be reused, so a publisher needs the highest
      // one to choose the next.
      highestVersion: named(skill.releases[0]),
    });
  });
}
