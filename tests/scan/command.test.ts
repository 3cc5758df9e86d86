import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { reviewWithModel } from "../../src/skills/scan/model-review.js";
import { scanBundle } from "../../src/skills/scan/scan.js";
import { raisedVerdict } from "../../src/supply/install/extra-scans.js";
import { CRITICAL, installWorld, SUSPICIOUS } from "../install/support.js";
import { answer, serve } from "../support/http-server.js";
import { ON_SAMPLE_SKILLS } from "../support/parts.js";
import { sharedDir, skillMd } from "../support/world.js";
import { zipOf } from "../support/zip.js";

const FILES = {
  "s/a/SKILL.md": skillMd("a"),
  "s/team/b/SKILL.md": skillMd("b", "", SUSPICIOUS),
  "s/c d/skill.md": `No header.\n${CRITICAL}`,
};
const verdicts = ({ json }) => json.skills.map(({ name, verdict }) => `${name} ${verdict}`);

test("every skill under each path is reported, and only critical gives exit 3", () => {
  const world = installWorld({
    files: { ...FILES, "loose/run.sh": "#!/bin/sh\nrm -rf ~\n", "p.zip": zipOf({ "z/SKILL.md": skillMd("z") }) },
  });
  const run = world.cli(["--json", "scan", "s", "s/a", "loose", "p.zip"]);
  expect([run.status, ...verdicts(run)]).toEqual([3, "a clean", "c d critical", "b suspicious", "loose critical", "z clean"]);
  const text = world.cli(["scan", "s/team"]);
  expect([text.status, text.stdout]).toEqual([0, expect.stringContaining("suspicious download-and-run SKILL.md:6")]);
  expect(world.cli(["scan", "absent"]).status).toBe(2);
});

test("SARIF gives each finding a level and a place", () => {
  const run = installWorld({ files: FILES }).cli(["scan", "s", "--sarif"]);
  expect([run.status, run.json.version]).toEqual([3, "2.1.0"]);
  const physicalLocation = { artifactLocation: { uri: "s/c%20d/skill.md" }, region: { startLine: 3 } };
  expect(run.json.runs[0].results).toMatchObject([
    { ruleId: "download-and-run", level: "error", locations: [{ physicalLocation }] },
    { level: "warning" },
  ]);
});

test("a file too large to scan is a finding, and stops an install", () => {
  const world = installWorld({ files: { ...FILES, "s/a/big": "" } });
  fs.truncateSync(world.at("s/a/big"), 33 * 1024 * 1024);
  expect(world.json("scan", "s/a").skills[0]).toMatchObject({
    verdict: "suspicious",
    findings: [{ rule: "unscanned-file", file: "big" }],
  });
  expect(world.json("skills", "install", "./s/a").error.code).toBe("invalid_skill");
});

test("a waiver holds for exactly the content that it was given for", () => {
  const world = installWorld({ files: { "x/SKILL.md": skillMd("x", "", CRITICAL) } });
  expect(world.cli(["skills", "waive", "./x"]).status).toBe(2);
  expect(world.json("skills", "waive", "./x", "--reason", "a sample").findings).toMatchObject([{ waived: true }]);
  expect(world.json("skills", "install", "./x").verdict).toBe("clean");
  world.write({ "x/more.md": "Hello" });
  expect(world.cli(["scan", "x"]).status).toBe(3);
  expect(world.json("skills", "waive", "x", "--revoke").verdict).toBe("critical");
});

async function withVirusTotal(status, stats, settings = {}) {
  const body = { data: { attributes: { last_analysis_stats: stats } } };
  const server = await serve((request, response) => answer(response, request.method === "POST" ? 200 : status, body));
  const config = { scan: { virusTotal: { url: server.url, ...settings } } };
  return { server, world: installWorld({ files: FILES, config, env: { VIRUSTOTAL_API_KEY: "vt-key" } }) };
}

test.each([
  [200, { malicious: 2, undetected: 60 }, "s/a", "malicious", "critical"],
  [200, { malicious: 1, undetected: 71 }, "s/a", "suspicious", "suspicious"],
  [200, { undetected: 60 }, "s/c d", "clean", "critical"],
  [200, {}, "s/a", "pending", "clean"],
  [404, {}, "s/a", "unknown", "clean"],
  [429, {}, "s/a", "error", "clean"],
])("VirusTotal answers %i %j for %s", async (httpStatus, stats, folder, status, verdict) => {
  const { server, world } = await withVirusTotal(httpStatus, stats);
  expect((await world.run("scan", folder, "--virustotal")).json.skills).toMatchObject([{ verdict, virusTotal: [{ status }] }]);
  expect(server.requests).toMatchObject([{ method: "GET", headers: { "x-apikey": "vt-key" } }]);
});

test("VirusTotal is asked only when wanted, gets bytes only with --upload, and its quota spans processes", async () => {
  const { server, world } = await withVirusTotal(404, {}, { requestsPerDay: 2 });
  await world.run("scan", "s/a");
  expect((await world.run("scan", "s/a", "--upload")).json.skills[0].virusTotal[0].status).toBe("pending");
  expect((await world.run("scan", "s/a", "--virustotal")).json.skills[0].virusTotal[0].detail).toContain("quota");
  expect(server.requests.map(({ method }) => method)).toEqual(["GET", "POST"]);
});

test.each([
  ['```json\n{"verdict": "critical", "reason": "r"}\n```', "clean", "critical", "critical"],
  ['{"verdict": "clean", "reason": "r"}', "critical", "clean", "critical"],
  ["Looks fine!", "suspicious", "error", "suspicious"],
])("the model's answer %j never lowers a verdict", async (reply, own, status, verdict) => {
  const model = await reviewWithModel({ files: [{ path: "SKILL.md", bytes: Buffer.from("Hi") }] }, async () => reply);
  expect([model.status, raisedVerdict(own, { model })]).toEqual([status, verdict]);
});

test("at most 0.3% of real skills are critical, and 5% suspicious", ON_SAMPLE_SKILLS, () => {
  const skills = fs
    .readFileSync(path.join(sharedDir, "data/skills.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const all = skills.map(({ file, text }) => scanBundle({ files: [{ path: file, bytes: Buffer.from(text) }] }).verdict);
  const share = (level) => all.filter((verdict) => verdict === level).length / all.length;
  expect(share("critical")).toBeLessThanOrEqual(0.003);
  expect(share("suspicious")).toBeLessThanOrEqual(0.05);
});
