// The one suite that both stores must pass.
import fs from "node:fs";
import { unzipSync } from "fflate";
import Database from "libsql";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { statement } from "../../src/hub/store/hub-store.js";
import { writeZip } from "../../src/supply/bundle/write-zip.js";
import { CRITICAL, SUSPICIOUS } from "../install/support.js";
import { eventually } from "../support/gateway.js";
import { answer, serve } from "../support/http-server.js";
import { startHub } from "../support/hub.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { skillMd } from "../support/world.js";
import { sha256 } from "../support/zip.js";

const edition = (body, name = "notes") => ({ "SKILL.md": skillMd(name, "", body) });
const described = (description) => ({ "SKILL.md": `---\nname: x\ndescription: ${description}\n---\nSteps.\n` });
const statuses = (hub, routes, as) => Promise.all(routes.map(async (route) => (await hub.get(route, as)).status));
const slugsOf = async (hub, route) => Object.values((await hub.get(route)).json)[0].map(({ slug }) => slug);
const contentOf = (version) => [
  `download?slug=notes&version=${version}`,
  ...["install?", "card?", "file?path=SKILL.md&"].map((route) => `skills/notes/${route}version=${version}`),
];

/** Each makes the insert of a version hang, after the rest of its commit is written, and tells when one does. */
const STALLS = {
  SQLite: {
    set: [
      "CREATE TRIGGER stall BEFORE INSERT ON hub_versions BEGIN SELECT COUNT(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n); END",
    ],
    async check({ operator }) {
      const probe = new Database(operator.at("home/.skillmoat/hub/hub.db"));
      probe.exec("PRAGMA busy_timeout = 500");
      expect(() => probe.exec("BEGIN IMMEDIATE; ROLLBACK")).toThrow("locked");
    },
    lift: "DROP TRIGGER stall",
  },
  PostgreSQL: {
    set: [
      "CREATE FUNCTION stall() RETURNS trigger AS 'BEGIN PERFORM pg_sleep(2); RETURN NEW; END' LANGUAGE plpgsql",
      "CREATE TRIGGER stall BEFORE INSERT ON hub_versions FOR EACH ROW EXECUTE FUNCTION stall()",
    ],
    check: async ({ records }) =>
      expect(await records.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).toHaveLength(1),
    lift: "DROP TRIGGER stall ON hub_versions",
  },
};

for (const kind of ["SQLite", "PostgreSQL"]) {
  describe.skipIf(kind === "PostgreSQL" && !hasPostgres)(kind, () => {
    let postgres;
    beforeAll(async () => {
      postgres = kind === "PostgreSQL" ? await startPostgres() : undefined;
    });
    afterAll(() => postgres?.stop());
    const start = async (options) => startHub({ ...options, database: await postgres?.createDatabase() });

    test("a published version is described, resolved and handed out, also after a restart", async () => {
      const first = await start();
      const files = { ...edition("One."), "资料/说明.md": "你好", "page.html": "<b>x</b>" };
      const { json: receipt } = await first.publish("notes", "1.0.0", files, { changelog: "首版\0", tags: ["latest", "stable"] });
      await first.publish("notes", "1.10.0", edition("Two."));
      await first.publish("notes", "1.9.0", edition("A fix of an older line."));
      await first.publish("notes", "2.0.0-beta.1", edition("Three."));
      await first.get("download?slug=notes");
      expect((await first.stop()).status).toBe(0);
      const hub = await first.replica();
      expect([hub.keyId, hub.store.startsWith("postgres:")]).toEqual([first.keyId, kind === "PostgreSQL"]);
      expect((await hub.get("/.well-known/clawhub.json")).json.apiBase).toBe(hub.url);
      expect((await hub.get("skills/notes")).json).toMatchObject({
        skill: { summary: "About notes", tags: { latest: "1.10.0", stable: "1.0.0" }, stats: { downloads: 1, versions: 4 } },
        owner: { handle: "acme" },
        moderation: null,
      });
      expect((await hub.get("skills/notes/versions?limit=3")).json.nextCursor).toBe("1.9.0");
      expect((await hub.get("skills/notes/versions?cursor=1.9.0")).json).toMatchObject({
        items: [{ changelog: "首版\0" }],
        nextCursor: null,
      });
      const hash = sha256(`SKILL.md:${sha256(edition("Two.")["SKILL.md"])}`);
      expect((await hub.get(`resolve?slug=notes&hash=${hash}`)).json.match).toEqual({ version: "1.10.0" });
      const { downloadUrl } = (await hub.get("skills/notes/install?tag=stable")).json.archive;
      expect(Object.keys(unzipSync((await hub.get(downloadUrl)).bytes)).sort()).toEqual(
        [...Object.keys(files), "_meta.json"].sort(),
      );
      expect((await hub.get("skills/notes/file?tag=stable&path=资料/说明.md")).text).toBe("你好");
      const { headers } = await hub.get("skills/notes/file?version=1.0.0&path=page.html");
      expect([headers.get("content-type"), headers.get("x-content-sha256")]).toEqual([
        "text/plain; charset=utf-8",
        sha256("<b>x</b>"),
      ]);
      const verified = (await hub.get("skills/notes/verify?version=1.0.0")).json;
      expect(verified).toMatchObject({
        ok: true,
        resolvedFrom: "version",
        signature: { keyId: hub.keyId, digest: receipt.digest },
      });
      expect(sha256((await hub.get(verified.card.url)).bytes)).toBe(verified.card.sha256);
      const items = [
        { slug: "notes", version: "1.0.0" },
        { slug: "notes", version: "9.0.0" },
        { slug: "none", version: "1.0.0" },
      ];
      expect((await hub.post("skills/-/security-verdicts", { items }, null)).json.items).toMatchObject([
        { decision: "pass", overview: expect.stringMatching(/\w/) },
        { error: { code: "version_not_found" } },
        { error: { code: "skill_not_found" } },
      ]);
      const absent = [
        "skills/none",
        "skills/notes?ownerHandle=rival",
        "skills/no%00tes",
        "skills/notes/file?path=../hub.db",
        "download?slug=notes&tag=x",
      ];
      expect(await statuses(hub, absent)).toEqual(absent.map(() => 404));
      const malformed = [
        "resolve?slug=notes&hash=x",
        "skills/notes/verify?version=1.0.0&tag=stable",
        "skills?cursor=x",
        "skills?sort=constructor",
        "download",
      ];
      expect(await statuses(hub, malformed)).toEqual(malformed.map(() => 400));
    });

    test("search ranks English and Chinese, and a listing survives a publish between its pages", async () => {
      const hub = await start();
      await hub.publish("weather", "1.0.0", described("Forecasts for any city"));
      await hub.publish("weather-alerts", "1.0.0", described("Weather warnings and other weather news"));
      await hub.publish("huiyi", "1.0.0", described("整理会议记录并生成摘要"));
      await hub.publish("vendor", "1.0.0", edition(SUSPICIOUS, "vendor"));
      for (const [query, slugs] of [
        ["weather", ["weather", "weather-alerts"]],
        ["weather&mode=exact", ["weather"]],
        ["cities", ["weather"]],
        ["会议", ["huiyi"]],
        ["會議記錄", ["huiyi"]],
        ["ve", ["vendor"]],
        ["vendor&nonSuspiciousOnly=true", []],
        ["zebra", []],
        ["%25'", []],
      ])
        expect(await slugsOf(hub, `search?q=${query}`), query).toEqual(slugs);
      const { items, nextCursor } = (await hub.get("skills?limit=2&sort=name")).json;
      await hub.publish("aaa", "1.0.0");
      const rest = await slugsOf(hub, `skills?sort=name&cursor=${nextCursor}`);
      expect([...items.map(({ slug }) => slug), ...rest]).toEqual(["huiyi", "vendor", "weather", "weather-alerts"]);
      expect(await slugsOf(hub, "skills?prefix=wea")).toEqual(["weather-alerts", "weather"]);
    });

    test("a refused publish stores nothing", async () => {
      const hub = await start();
      await hub.publish("notes", "1.0.0", edition("Original."));
      const valid = edition("Other.");
      for (const [status, words, ...request] of [
        [400, "already exists", "notes", "1.0.0", valid],
        [403, "belongs to @acme", "notes", "2.0.0", valid, { as: "rival" }],
        [403, "no other name", "fresh", "1.0.0", valid, { as: "rival", ownerHandle: "acme" }],
        [401, "token", "fresh", "1.0.0", valid, { as: "clh_wrong" }],
        [400, "slug", "a--b", "1.0.0", valid],
        [400, "reserved", "openclaw-notes", "1.0.0", valid],
        [400, "not a version", "fresh", "v1", valid],
        [400, "no SKILL.md", "fresh", "1.0.0", { "a.md": "x" }],
        [400, "plain path", "fresh", "1.0.0", { ...valid, "../x": "x" }],
        [400, "twice", "fresh", "1.0.0", { ...valid, "a.md": "x", "A.md": "y" }],
        [400, "twice", "fresh", "1.0.0", [...Object.entries(valid), ...Object.entries(valid)]],
        [400, "download-and-run", "fresh", "1.0.0", edition(CRITICAL)],
        [413, "10 MiB", "fresh", "1.0.0", { ...valid, big: Buffer.alloc(10 * 1024 * 1024 + 1) }],
      ]) {
        expect(await hub.publish(...request)).toMatchObject({ status, text: expect.stringContaining(words) });
      }
      expect((await hub.post("skills", "text")).status).toBe(415);
      expect(await hub.records.rows("SELECT slug, version FROM hub_versions")).toEqual([{ slug: "notes", version: "1.0.0" }]);
      expect((await hub.get("skills/notes/file?path=SKILL.md")).text).toContain("Original.");
    });

    test("an upload's ticket works on any replica, for its own user and bytes, once", async () => {
      const hub = await start();
      const other = await hub.replica();
      const bytes = Buffer.from(skillMd("notes"));
      const file = { path: "SKILL.md", size: bytes.length, sha256: sha256(bytes) };
      const route = `skills/-/upload/${(await hub.post("skills/-/upload-url", file)).json.uploadTicket}`;
      expect((await other.post(route, Buffer.from("other"))).status).toBe(400);
      expect((await other.post(route, bytes, "rival")).status).toBe(400);
      expect((await other.post(route, Buffer.alloc(11 * 1024 * 1024))).status).toBe(413);
      const files = [{ ...file, ...(await other.post(route, bytes)).json }];
      expect((await hub.post("skills", { slug: "notes", version: "1.0.0", files }, "rival")).status).toBe(400);
      expect((await hub.post("skills", { slug: "notes", version: "1.0.0", files })).json.publicationStatus).toBe("published");
      expect((await hub.post("skills", { slug: "notes", version: "1.0.1", files })).status).toBe(400);
    });

    test("only the owner deletes and restores, and what is deleted stays taken", async () => {
      const hub = await start();
      for (const version of ["1.0.0", "2.0.0"]) await hub.publish("notes", version);
      const remove = async (route, as) => (await hub.call("DELETE", route, { as })).status;
      expect([await remove("skills/notes"), await remove("skills/notes", "rival")]).toEqual([401, 403]);
      await remove("skills/notes/versions/2.0.0", "acme");
      expect(await statuses(hub, contentOf("2.0.0"))).toEqual([410, 410, 410, 410]);
      expect((await hub.get("skills/notes")).json.latestVersion.version).toBe("1.0.0");
      expect((await hub.publish("notes", "2.0.0")).status).toBe(400);
      await hub.post("skills/notes/versions/2.0.0/restore");
      await remove("skills/notes", "acme");
      expect(await statuses(hub, ["skills/notes", "download?slug=notes"])).toEqual([404, 410]);
      expect(await slugsOf(hub, "search?q=notes")).toEqual([]);
      expect((await hub.publish("notes", "3.0.0", undefined, { as: "rival" })).status).toBe(403);
      expect((await hub.post("skills/notes/undelete", {}, "rival")).status).toBe(403);
      await hub.post("skills/notes/undelete");
      expect((await hub.get("search?q=notes")).json.results).toMatchObject([{ version: "2.0.0" }]);
    });

    test("a private hub wants a token for everything, keeps only its hash, and drops it once revoked", async () => {
      const hub = await start({ args: ["--private"] });
      await hub.publish("notes", "1.0.0");
      const { id, token } = (await hub.command("token", "create", "@Reader")).json;
      const routes = [
        "/",
        "/skills/notes",
        "whoami",
        "search?q=notes",
        "skills",
        "trending",
        "skills/notes/verify",
        ...contentOf("1.0.0"),
      ];
      expect(await statuses(hub, routes, token)).toEqual(routes.map(() => 200));
      expect(await statuses(hub, routes)).toEqual(routes.map(() => 401));
      expect(JSON.stringify(await hub.records.rows("SELECT * FROM hub_tokens"))).not.toContain(token.slice(4));
      const basic = { authorization: `Basic ${btoa(`x:${hub.tokens.acme}`)}` };
      expect((await hub.call("POST", "skills/notes/undelete", { headers: basic })).status).toBe(401);
      await hub.command("token", "revoke", id);
      expect(await statuses(hub, ["whoami", "skills", "/healthz"], token)).toEqual([401, 401, 200]);
      expect((await hub.get("whoami", "acme")).json.user.handle).toBe("acme");
    });

    test("the operator's block stops every content route at once, and the owner can't hide it", async () => {
      const hub = await start();
      for (const version of ["1.0.0", "2.0.0"]) await hub.publish("notes", version);
      await hub.command("block", "notes@2.0.0", "--reason", "Leaks drafts");
      expect(await statuses(hub, contentOf("2.0.0"))).toEqual([403, 403, 403, 403]);
      expect((await hub.get("skills/notes/install")).json.archive.version).toBe("1.0.0");
      await hub.call("DELETE", "skills/notes/versions/2.0.0", { as: "acme" });
      expect((await hub.get("skills/notes/verify?version=2.0.0")).json).toMatchObject({
        decision: "fail",
        security: { status: "malicious", summary: expect.stringContaining("Leaks drafts") },
      });
      await hub.post("skills/notes/versions/2.0.0/restore");
      await hub.command("unblock", "notes");
      expect(await statuses(hub, contentOf("2.0.0"))).toEqual([200, 200, 200, 200]);
    });

    test("versions that older rules passed are rescanned, and a damaged archive is never served", async () => {
      const hub = await start();
      for (const version of ["1.0.0", "2.0.0", "3.0.0"]) await hub.publish("notes", version);
      const missed = writeZip([{ path: "SKILL.md", bytes: Buffer.from(skillMd("notes", "", CRITICAL)), executable: false }]);
      await hub.records.putArchive(sha256(missed), missed);
      await hub.records.putArchive(sha256("other bytes"), missed);
      const outdate = (version, archive) =>
        statement("UPDATE hub_versions SET rules_version = 0, archive = ? WHERE version = ?", archive, version);
      await hub.records.commit(outdate("2.0.0", sha256(missed)), outdate("3.0.0", sha256("other bytes")));
      await eventually(async () =>
        expect(
          await statuses(
            hub,
            ["1.0.0", "2.0.0", "3.0.0"].map((each) => contentOf(each)[0]),
          ),
        ).toEqual([200, 403, 403]),
      );
      expect((await hub.get("skills/notes/scan?version=2.0.0")).json.moderation.reasonCodes).toContain("download-and-run");
      expect(hub.output.stderr).toContain("notes@3.0.0 is damaged");
      expect((await hub.get("skills/notes/scan?version=3.0.0")).json.security.signals.staticScan).toMatchObject({
        status: "malicious",
        reasonCodes: ["unscanned-file"],
      });
    });

    test("a version waits for VirusTotal, through its failures, and a rescan can block it later", async () => {
      let reply = [500, {}];
      const stats = (last_analysis_stats) => [200, { data: { attributes: { last_analysis_stats } } }];
      const virusTotal = await serve((_request, response) => answer(response, ...reply));
      const config = { scan: { virusTotal: { enabled: true, url: virusTotal.url, requestsPerMinute: 100 } } };
      const hub = await start({ config, env: { VIRUSTOTAL_API_KEY: "vt-key" } });
      const security = async () => (await hub.get("skills/notes/scan")).json.security;
      expect((await hub.publish("notes", "1.0.0")).json.publicationStatus).toBe("pending");
      await eventually(async () =>
        expect(await security()).toMatchObject({ status: "pending", signals: { virusTotal: { status: "error" } } }),
      );
      expect(await statuses(hub, contentOf("1.0.0"))).toEqual([423, 423, 423, 423]);
      reply = stats({ undetected: 60 });
      await eventually(async () => expect(await statuses(hub, contentOf("1.0.0"))).toEqual([200, 200, 200, 200]));
      reply = stats({ malicious: 9 });
      expect((await hub.command("rescan")).json.queued).toBe(1);
      await eventually(async () => expect((await security()).status).toBe("malicious"));
    });

    test("on two replicas, racing publishes of one version or of one new slug have one winner", async () => {
      const first = await start();
      const replicas = [first, await first.replica()];
      for (const slug of ["one", "two", "three", "four"]) {
        const userOf = (index) => (index % 4 < 2 ? "acme" : "rival");
        const answers = await Promise.all(
          Array.from({ length: 8 }, (_, index) =>
            replicas[index % 2].publish(slug, userOf(index) === "acme" ? "1.0.0" : "2.0.0", edition(`Entry ${index}.`), {
              as: userOf(index),
            }),
          ),
        );
        const winner = answers.findIndex(({ status }) => status === 200);
        expect(answers.map(({ status }) => status)).toEqual(
          answers.map((_, index) => (index === winner ? 200 : userOf(index) === userOf(winner) ? 400 : 403)),
        );
        for (const replica of replicas)
          expect((await replica.get(`skills/${slug}/file?path=SKILL.md`)).text).toContain(`Entry ${winner}.`);
      }
    });

    test("a kill in the middle of a publish leaves nothing visible, and nothing taken", async () => {
      const hub = await start();
      const stall = STALLS[kind];
      await hub.records.commit(...stall.set.map((sql) => statement(sql)));
      const cut = expect(hub.publish("notes", "1.0.0")).rejects.toThrow();
      await eventually(() => stall.check(hub));
      await hub.stop("SIGKILL");
      await cut;
      await hub.records.commit(statement(stall.lift));
      const again = await hub.replica();
      expect(await statuses(again, ["skills/notes", ...contentOf("1.0.0")])).toEqual([404, 404, 404, 404, 404]);
      expect((await again.publish("notes", "1.0.0", undefined, { as: "rival" })).status).toBe(200);
      expect((await again.get("download?slug=notes")).status).toBe(200);
      expect(fs.existsSync(hub.operator.at("home/.skillmoat/hub"))).toBe(kind === "SQLite");
    });

    test("a store of a newer format is refused", async () => {
      const hub = await start();
      await hub.records.commit(statement(postgres ? "INSERT INTO hub_formats VALUES (99)" : "PRAGMA user_version = 99"));
      await expect(hub.replica()).rejects.toThrow("newer_format");
    });
  });
}
