import fc from "fast-check";
import { expect, test } from "vitest";
import { createLister } from "../../src/hub/listing.js";
import { startHub } from "../support/hub.js";
import { createWorld } from "../support/world.js";

test.each([
  [false, 429],
  [true, 200],
])(
  "rate limits send ClawHub's headers, and count each address, token and kind apart (trustProxy %s)",
  async (trustProxy, forwarded) => {
    const hub = await startHub({ config: { hub: { trustProxy, rateLimits: { read: { ip: 2 } } } } });
    expect(Object.fromEntries((await hub.get("skills")).headers)).toMatchObject({
      "ratelimit-limit": "2",
      "x-ratelimit-remaining": "1",
    });
    await hub.get("skills/none");
    const { status, headers } = await hub.get("skills", "clh_wrong");
    expect([status, headers.get("ratelimit-remaining"), headers.get("retry-after")]).toEqual([
      429,
      "0",
      headers.get("ratelimit-reset"),
    ]);
    expect(Number(headers.get("x-ratelimit-reset"))).toBeGreaterThan(1e9);
    expect((await hub.get("skills", "acme")).headers.get("ratelimit-limit")).toBe("12000");
    expect((await hub.get("download?slug=none")).status).toBe(404);
    expect((await hub.call("GET", "skills", { headers: { "x-forwarded-for": "203.0.113.9" } })).status).toBe(forwarded);
  },
);

test("behind a proxy, every address starts with the public one", async () => {
  const hub = await startHub({ args: ["--public-url", "https://hub.invalid/team/"] });
  expect((await hub.publish("notes", "1.0.0")).json.pageUrl).toBe("https://hub.invalid/team/skills/notes");
  expect((await hub.get("/")).text).toContain('href="/team/skills/notes"');
});

test("a hub that could not work says why, and shows no password", () => {
  const world = createWorld();
  for (const [url, code] of [
    ["mysql://a:hunter2@db.invalid/x", "invalid_database_url"],
    [`postgres://a:hunter2@${encodeURIComponent(world.root)}/x`, "database_unavailable"],
  ]) {
    const run = world.cli(["--json", "hub", "serve", "--port", "0"], { env: { SKILLMOAT_HUB_DATABASE: url } });
    expect([run.json.error.code, `${run.stdout}${run.stderr}`.includes("hunter2")]).toEqual([code, false]);
  }
  world.setConfig({ scan: { virusTotal: { enabled: true } } });
  expect(world.json("hub", "serve", "--port", "0").error.code).toBe("virustotal_key_missing");
});

test("pages of any size list each skill once, however many tie", () => {
  const property = fc.property(fc.array(fc.nat(3)), fc.integer({ min: 1, max: 5 }), (counts, limit) => {
    const catalog = { listed: counts.map((downloads, index) => ({ skill: { slug: `s${index}`, downloads } })) };
    const [list, seen] = [createLister(), []];
    let cursor;
    do {
      const page = list(catalog, { sort: "downloads", cursor, limit });
      seen.push(...page.items);
      cursor = page.nextCursor;
    } while (cursor);
    expect(new Set(seen).size).toBe(counts.length);
    expect(seen.map(({ skill }) => skill.downloads)).toEqual(counts.toSorted().reverse());
  });
  fc.assert(property, { seed: 8 });
});
