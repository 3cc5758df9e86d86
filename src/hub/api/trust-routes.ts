// Security and verification routes. They also answer for blocked and pending versions, which is how an installer learns of a
// block.
import * as v from "valibot";
import { sha256 } from "../../core/base/digest.js";
import { SkillmoatError } from "../../core/base/errors.js";
import { skillCard } from "../../supply/install/card.js";
import { signatureOf } from "../../supply/registry/signature.js";
import type { Hub } from "../hub.js";
import { type Release, type ReleaseDetail, readDetail } from "../records.js";
import { requireServed, requireVisible, selectRelease } from "../releases.js";
import { decisionOf, moderationOf, overviewOf, securityOf } from "../security.js";
import { type App, baseUrlOf, type Exchange, findSkill, pageUrlOf, readJson, releaseOf } from "./exchange.js";

const CARD_TYPE = "text/markdown; charset=utf-8";
const MAX_VERDICTS = 100;

const Name = v.pipe(v.string(), v.nonEmpty("must not be empty"), v.maxLength(200, "is too long"));
const Wanted = v.object({ slug: Name, version: Name, ownerHandle: v.nullish(Name) });
const VerdictsRequest = v.object({
  items: v.pipe(
    v.array(Wanted),
    v.check((items) => items.length >= 1 && items.length <= MAX_VERDICTS, `must have 1 to ${MAX_VERDICTS} entries`),
    v.check((items) => new Set(items.map((item) => JSON.stringify(item))).size === items.length, "must not repeat an entry"),
  ),
});

function cardOf(release: Release, { scan, extraScans, files }: ReleaseDetail, pageUrl: string): string {
  const { displayName, summary, owner, version, digest, requirements, permissions } = release;
  const scans = { ...extraScans, local: { ...scan, hash: digest } };
  const facts = { name: displayName, description: summary, publisher: owner, version, source: pageUrl, hash: digest };
  return skillCard({ ...facts, requirements, permissions, scans }, `${files.length}, signed by the hub`);
}

async function verdictFor(
  hub: Hub,
  exchange: Exchange,
  { slug, version, ownerHandle }: v.InferOutput<typeof Wanted>,
): Promise<object> {
  const requested = { requestedSlug: slug, requestedVersion: version, requestedOwnerHandle: ownerHandle ?? undefined };
  try {
    const release = requireVisible(selectRelease(await findSkill(hub, slug, ownerHandle), { version }));
    const detail = await readDetail(hub.store, release);
    const skillUrl = pageUrlOf(hub, exchange, release.slug);
    return {
      ...decisionOf(release),
      ...requested,
      slug: release.slug,
      version,
      displayName: release.displayName,
      publisherHandle: release.owner,
      skillUrl,
      securityAuditUrl: `${skillUrl}?version=${version}#scans`,
      // OpenClaw installs nothing without this.
      overview: overviewOf(release, detail),
      security: securityOf(release, detail),
    };
  } catch (error) {
    if (!(error instanceof SkillmoatError)) throw error;
    const missing = error.code === "skill_not_found" ? "skill" : "version";
    const fault = { code: `${missing}_not_found`, message: error.message };
    return {
      ok: false,
      decision: "fail",
      reasons: [`${missing}.not_found`],
      ...requested,
      slug,
      version: null,
      security: null,
      error: fault,
    };
  }
}

export function addTrustRoutes(app: App, hub: Hub): void {
  app.get("/api/v1/skills/:slug/scan", async (exchange) => {
    const release = await releaseOf(hub, exchange);
    const { slug, displayName, version, createdAt } = release;
    const detail = await readDetail(hub.store, release);
    return exchange.json({
      skill: { slug, displayName },
      version: { version, createdAt },
      moderation: moderationOf(release, detail),
      security: securityOf(release, detail),
    });
  });

  app.get("/api/v1/skills/:slug/card", async (exchange) => {
    const release = requireServed(await releaseOf(hub, exchange));
    const card = cardOf(release, await readDetail(hub.store, release), pageUrlOf(hub, exchange, release.slug));
    return exchange.body(card, 200, { "Content-Type": CARD_TYPE });
  });

  app.get("/api/v1/skills/:slug/verify", async (exchange) => {
    const release = await releaseOf(hub, exchange);
    const { slug, owner, version, fingerprints } = release;
    const detail = await readDetail(hub.store, release);
    const pageUrl = pageUrlOf(hub, exchange, slug);
    const card = cardOf(release, detail, pageUrl);
    const query = exchange.req.query();
    const withoutVersion = query.tag ? "tag" : "latest";
    return exchange.json({
      schema: "clawhub.skill.verify.v1",
      ...decisionOf(release),
      slug,
      displayName: release.displayName,
      pageUrl,
      publisherHandle: owner,
      publisherDisplayName: owner,
      publisherProfileUrl: null,
      version,
      resolvedFrom: query.version ? "version" : withoutVersion,
      tag: query.tag || null,
      createdAt: release.createdAt,
      card: {
        available: true,
        path: "skill-card.md",
        url: `${baseUrlOf(hub, exchange)}/api/v1/skills/${slug}/card?version=${version}`,
        sha256: sha256(card),
        size: Buffer.byteLength(card),
        contentType: CARD_TYPE,
      },
      artifact: { sourceFingerprint: fingerprints.kept, bundleFingerprints: [fingerprints.unpacked], files: detail.files },
      provenance: { source: "unavailable" },
      security: securityOf(release, detail),
      signature: signatureOf(detail.publicKey, release.digest, detail.signature),
    });
  });

  app.post("/api/v1/skills/-/security-verdicts", async (exchange) => {
    const items = [];
    for (const wanted of (await readJson(exchange, VerdictsRequest)).items) items.push(await verdictFor(hub, exchange, wanted));
    return exchange.json({ schema: "clawhub.skill.security-verdicts.v1", items });
  });
}
