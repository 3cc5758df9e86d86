import fs from "node:fs";
import { expect, test } from "vitest";
import { answer, serve } from "../support/http-server.js";
import { skillMd } from "../support/world.js";
import { sha256, zipOf } from "../support/zip.js";
import { installWorld, registryWorld } from "./support.js";

const SECOND = { "SKILL.md": skillMd("notes", 'metadata: {"openclaw": {"primaryEnv": "NOTES_KEY"}}', "Second edition.\n") };

test("search finds skills, and a listing follows cursors past short pages", async () => {
  const { hub, world } = await registryWorld();
  for (const slug of ["maps", "mail"]) await hub.publish(slug, "2.0.0");
  expect((await world.run("skills", "search", "note")).json.results).toMatchObject([{ ref: "@acme/notes", version: "1.0.0" }]);
  const short = (await hub.get("skills?limit=1")).json;
  hub.fail("skills", [200, short]);
  expect((await world.run("skills", "search")).json.results.map(({ slug }) => slug)).toEqual(["mail", "maps", "notes"]);
});

test("an install shows the registry's scans, pins the version and leaves records for the other tools", async () => {
  const { hub, world } = await registryWorld();
  const { status, json, stderr } = await world.run("skills", "install", "notes");
  expect([status, json]).toMatchObject([0, { name: "notes", path: world.at("ws/skills/notes"), verdict: "clean" }]);
  expect(stderr).toMatch(/ClawScan +clean\n.*VirusTotal +no result/);
  expect(fs.statSync(world.at("ws/skills/notes/run.sh")).mode & 0o100).toBe(0o100);
  expect(world.lock().notes).toMatchObject({ version: "1.0.0", hash: json.hash, source: { registry: hub.url, owner: "acme" } });
  const origin = JSON.parse(world.read("ws/skills/notes/.clawhub/origin.json"));
  expect(JSON.parse(world.read("ws/.clawhub/lock.json")).skills.notes).toMatchObject({
    version: "1.0.0",
    installedAt: origin.installedAt,
  });
  expect((await world.run("skills", "update", "notes")).json.status).toBe("unchanged");
});

test.each([
  ["suspicious", 0, "suspicious"],
  ["pending", 0, "clean"],
  ["malicious", 3, "critical"],
])("a version that the registry calls %s", async (status, exitCode, verdict) => {
  const { hub, world } = await registryWorld();
  hub.fail("verify", (response, real) =>
    answer(response, 200, { ...real, security: { status, signals: { virusTotal: { status } } } }),
  );
  const run = await world.run("skills", "install", "notes", "--yes");
  expect([run.status, run.json.verdict, "notes/" in world.skills()]).toEqual([exitCode, verdict, exitCode === 0]);
  expect(run.stderr).toContain(exitCode === 0 ? "warning:" : "malicious");
  expect(run.stderr).toMatch(new RegExp(`VirusTotal +${status}`));
});

const cut = (response) => response.writeHead(200, { "content-length": 5000 }).write("PK", () => response.destroy());
const matches = [
  { ownerHandle: "a", slug: "notes" },
  { ownerHandle: "b", slug: "notes" },
];

test.each([
  ["ambiguous_skill", 2, "detail", [[409, { code: "AMBIGUOUS_SKILL_SLUG", matches }]], "@a/notes, @b/notes"],
  ["skill_removed", 1, "download", [[410, "Version deleted"]], "Version deleted"],
  ["scan_pending", 3, "download", [[423, "Scan pending"]], "pending"],
  ["registry_blocked", 3, "download", [[403, "Malware"]], "blocked"],
  ["rate_limited", 1, "download", [[429, "", { "retry-after": "900" }]], /900 s.*CLAWHUB_TOKEN/],
  ["unreachable", 1, "download", [cut, cut, cut, cut], "unreachable"],
  ["hash_mismatch", 3, "download", [[200, zipOf({ "SKILL.md": skillMd("notes", "", "Swapped.") })]], "SKILL.md"],
  ["damaged_archive", 2, "download", [[200, zipOf({ "SKILL.md": skillMd("notes") }).subarray(0, 60)]], "unpacked"],
  ["registry_error", 1, "detail", [[200, "<html>"]], "did not answer as"],
])("%s installs nothing", async (code, exitCode, route, answers, words) => {
  const { hub, world } = await registryWorld();
  hub.fail(route, ...answers);
  const { status, json } = await world.run("skills", "install", "notes");
  expect([status, json.error.code, world.skills()]).toEqual([exitCode, code, {}]);
  expect(`${json.error.message} ${json.error.hint}`).toMatch(words);
});

test("a 429 is retried no sooner than it asks, and so is a cut download", async () => {
  const { hub, world } = await registryWorld();
  hub.fail("download", [429, "", { "retry-after": "1" }], cut);
  expect((await world.run("skills", "install", "notes")).status).toBe(0);
  const [first, second, third] = hub.requests.filter(({ url }) => url.pathname.endsWith("/download"));
  expect(second.at - first.at).toBeGreaterThanOrEqual(990);
  expect(third.url.searchParams.get("ownerHandle")).toBe("acme");
});

test("a skill served from GitHub is checked against its content hash", async () => {
  const { hub, world } = await registryWorld();
  const text = skillMd("notes");
  const github = await serve((_request, response) =>
    answer(response, 200, zipOf({ "repo-1/a/SKILL.md": text, "repo-1/other": "x" })),
  );
  world.env.CLAWHUB_GITHUB_CODELOAD_BASE_URL = github.url;
  for (const [contentHash, exitCode] of [
    ["0", 3],
    [sha256(`SKILL.md\0${text.length}\0${sha256(text)}`), 0],
  ]) {
    hub.fail("detail", [200, { latestVersion: null }]);
    hub.fail("install", [200, { ok: true, github: { repo: "acme/repo", path: "a", commit: "a".repeat(40), contentHash } }]);
    expect((await world.run("skills", "install", "notes")).status).toBe(exitCode);
  }
  expect(Object.keys(world.lock().notes.files)).toEqual(["SKILL.md"]);
});

test("update shows the diff and new permissions; rollback restores files and both locks", async () => {
  const { hub, world } = await registryWorld();
  await world.run("skills", "install", "notes");
  const state = () => [world.skills(), world.lock(), world.read("ws/.clawhub/lock.json")];
  const before = state();
  await hub.publish("notes", "2.0.0", SECOND);
  const { json, stderr } = await world.run("skills", "update", "--all");
  expect(json.changes).toMatchObject({ changed: ["SKILL.md"], removed: ["run.sh"], newPermissions: ["read NOTES_KEY"] });
  expect(stderr).toContain("+Second edition.");
  expect((await world.run("skills", "rollback", "notes")).json.version).toBe("1.0.0");
  expect(state()).toEqual(before);
});

test("sync restores the pinned version elsewhere, follows a pulled lockfile, and keeps the token from a registry that only the lockfile names", async () => {
  const { hub, world } = await registryWorld();
  await world.run("skills", "install", "notes");
  await hub.publish("notes", "2.0.0", SECOND);
  const other = installWorld({ env: { CLAWHUB_TOKEN: "clh_mine" } });
  for (const version of ["1.0.0", "2.0.0"]) {
    other.write({ "ws/skillmoat.lock.json": world.read("ws/skillmoat.lock.json") });
    expect((await other.run("skills", "sync")).json.skills).toMatchObject([{ version }]);
    expect(other.read("ws/skills/notes/SKILL.md")).toBe(world.read("ws/skills/notes/SKILL.md"));
    expect(other.lock()).toEqual(world.lock());
    await world.run("skills", "update", "notes");
  }
  expect(hub.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  await other.run("skills", "search", "--registry", hub.url);
  expect(hub.requests.at(-1).headers.authorization).toBe("Bearer clh_mine");
});

test("a skill that clawhub installed is verified and updated, unless it is edited or pinned", async () => {
  const { hub, release, world } = await registryWorld();
  const fingerprint = sha256(["run.sh", "SKILL.md"].map((name) => `${name}:${sha256(release.files[name])}`).join("\n"));
  const lock = (pinned) =>
    JSON.stringify({
      version: 1,
      skills: { notes: { version: "1.0.0", installedAt: 1, pinned }, kept: { version: "9", installedAt: 2 } },
    });
  world.write({
    "ws/skills/notes/SKILL.md": "Edited.",
    "ws/skills/notes/run.sh": release.files["run.sh"],
    "ws/skills/notes/.clawhub/origin.json": JSON.stringify({
      version: 1,
      registry: hub.url,
      slug: "notes",
      installedVersion: "1.0.0",
      installedAt: 1,
      fingerprint,
    }),
    "ws/.clawhub/lock.json": lock(false),
  });
  await hub.publish("notes", "2.0.0", SECOND);
  expect((await world.run("skills", "verify", "notes")).json.integrity.changed).toEqual(["SKILL.md"]);
  expect((await world.run("skills", "update", "notes")).json.error.code).toBe("local_edits");
  world.write({ "ws/skills/notes/SKILL.md": release.files["SKILL.md"], "ws/.clawhub/lock.json": lock(true) });
  expect((await world.run("skills", "update", "notes")).json.status).toBe("unchanged");
  world.write({ "ws/.clawhub/lock.json": lock(false) });
  expect((await world.run("skills", "update", "notes")).json.status).toBe("updated");
  expect(JSON.parse(world.read("ws/.clawhub/lock.json")).skills).toMatchObject({
    notes: { version: "2.0.0" },
    kept: { version: "9" },
  });
});

test("verify gives the card for a slug, and reports a later block or an unreachable registry", async () => {
  const { hub, world } = await registryWorld();
  const { json } = await world.run("skills", "verify", "notes", "--card");
  expect([json.ok, world.skills()]).toEqual([true, {}]);
  for (const text of ["# notes", "About notes", "| Publisher | acme |", "| Version | 1.0.0 |", json.hash, "ClawScan | clean"])
    expect(json.card).toContain(text);
  await world.run("skills", "install", "notes");
  expect((await world.run("skills", "verify", "notes")).status).toBe(0);
  await hub.command("block", "notes@1.0.0", "--reason", "Leaks drafts");
  const blocked = await world.run("skills", "verify", "notes");
  expect([blocked.status, blocked.json.reasons.join()]).toEqual([3, expect.stringContaining("Leaks drafts")]);
  await hub.close();
  for (const name of ["notes", "absent"]) {
    const run = await world.run("skills", "verify", name);
    expect([run.status, run.json.scans.registry.status]).toEqual([3, "unreachable"]);
  }
});

test("what was staged is installed only while its hash holds", async () => {
  const { hub, world } = await registryWorld();
  const { hash, status } = (await world.run("skills", "install", "notes", "--dry-run")).json;
  expect([status, world.skills()]).toEqual(["staged", {}]);
  await hub.publish("notes", "2.0.0", SECOND);
  expect((await world.run("skills", "install", "notes", "--expect-hash", hash)).json.error.code).toBe("hash_mismatch");
  expect((await world.run("skills", "install", "notes@1.0.0", "--expect-hash", hash)).json.status).toBe("installed");
});

test("a version that clawhub put over ours is no local edit, and is not mistaken for ours after a rollback", async () => {
  const { hub, world } = await registryWorld();
  await world.run("skills", "install", "notes");
  await hub.publish("notes", "2.0.0", SECOND);
  const fingerprint = sha256(`SKILL.md:${sha256(SECOND["SKILL.md"])}`);
  const origin = { version: 1, registry: hub.url, slug: "notes", installedVersion: "2.0.0", installedAt: 1, fingerprint };
  fs.rmSync(world.at("ws/skills/notes"), { recursive: true });
  world.write({ "ws/skills/notes/SKILL.md": SECOND["SKILL.md"], "ws/skills/notes/.clawhub/origin.json": JSON.stringify(origin) });
  expect((await world.run("skills", "sync")).json).toMatchObject({ status: "updated", version: "1.0.0" });
  await world.run("skills", "rollback", "notes");
  expect(world.lock()).toEqual({});
  expect((await world.run("skills", "verify", "notes")).json).toMatchObject({ ok: true, version: "2.0.0" });
});
