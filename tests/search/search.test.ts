import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { invoke } from "../../src/operations/invoke.js";
import { skillsMatch } from "../../src/operations/search/operations.js";
import { bestFirst, documentRanker } from "../../src/skills/search/ranking.js";
import { answer, serve } from "../support/http-server.js";
import { ON_SAMPLE_SKILLS } from "../support/parts.js";
import { createWorld, sharedDir, skillMd } from "../support/world.js";

const names = ({ matches }) => matches.map(({ name }) => name);
const skill = (name, header, body) => ({ [`ws/skills/${name}/SKILL.md`]: skillMd(name, header, body) });

const rank = documentRanker(
  [
    ["forecaster", "Gets the weather for a city."],
    ["fanyi", "把文章翻译成英文或日文。"],
    ["InvoiceParser", "Reads totals from bills."],
    ["shoushi", "整理桌面上的文件。"],
    ["mailer", "Sends an email.", "Attach a calendar invitation with --ics."],
    ["planner", "Edits your calendar."],
  ].map(([name, description, body = ""]) => ({ name, description, body })),
);

test.each([
  ["stems", "sending emails", "mailer"],
  ["a camelCase name", "parse an invoice", "InvoiceParser"],
  ["the body", "invitation", "mailer"],
  ["a description before a body", "calendar", "planner"],
  ["a synonym", "receipt", "InvoiceParser"],
  ["the topic before vague words", "get me some information on bills", "InvoiceParser"],
  ["a typo", "calendr", "planner"],
  ["full-width letters", "ＷＥＡＴＨＥＲ", "forecaster"],
  ["Chinese for an English description", "明天上海会下雨吗", "forecaster"],
  ["English for a Chinese description", "translate this", "fanyi"],
  ["spoken Chinese", "太乱了，帮我收拾收拾", "shoushi"],
  ["traditional characters", "幫我翻譯", "fanyi"],
  ["mixed scripts without spaces", "发个email给老板", "mailer"],
])("matches %s", (_what, query, name) => {
  expect(rank(query, 1)[0].item.name).toBe(name);
});

test("any text is a query, and filler alone matches nothing", () => {
  expect([rank("can you please", 5), rank("帮我一下吧", 5), rank("constructor __proto__", 5)]).toEqual([[], [], []]);
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (query) => rank(query, 3).every(({ score }) => score > 0)),
    { seed: 1 },
  );
});

test("picking the best equals a stable sort", () => {
  const agrees = (scores, limit) => {
    const positions = [...scores.keys()];
    const sorted = positions.filter((at) => scores[at] > 0).sort((a, b) => scores[b] - scores[a]);
    expect(bestFirst(positions, Float32Array.from(scores), limit).map(({ item }) => item)).toEqual(sorted.slice(0, limit));
  };
  fc.assert(fc.property(fc.array(fc.nat(5), { maxLength: 40 }), fc.integer({ min: 1, max: 12 }), agrees), { seed: 1 });
});

test("ranks only what the agent may use", () => {
  const files = {
    ...skill("zebra-ok"),
    ...skill("zebra-off"),
    ...skill("zebra-unlisted"),
    ...skill("zebra-manual", "disable-model-invocation: true"),
    ...skill("zebra-gated", 'metadata: {"openclaw":{"requires":{"bins":["no-such-program"]}}}'),
  };
  const list = [
    { id: "a", skills: ["zebra-ok", "zebra-off", "zebra-manual", "zebra-gated"] },
    { id: "none", skills: [] },
  ];
  const world = createWorld({ files, config: { agents: { list }, skills: { entries: { "zebra-off": { enabled: false } } } } });
  expect(names(world.json("skills", "match", "zebra", "--agent", "a"))).toEqual(["zebra-ok"]);
  expect(names(world.json("skills", "match", "zebra", "--agent", "none"))).toEqual([]);
});

test("the saved index spares reading, follows an edit and survives damage", async () => {
  const world = createWorld({ files: skill("a", "", "walrus") });
  const match = async (query) => {
    const result = await invoke(await world.context(), skillsMatch, { query });
    await world.runtime.close();
    return names(result);
  };
  const opening = vi.spyOn(fs, "openSync");
  await vi.waitFor(async () => {
    opening.mockClear();
    expect(await match("walrus")).toEqual(["a"]);
    expect(opening.mock.calls.filter(([file]) => file.endsWith?.("SKILL.md"))).toEqual([]);
  }, 10_000);
  opening.mockRestore();
  world.write(skill("a", "", "beluga"));
  expect([await match("walrus"), await match("beluga")]).toEqual([[], ["a"]]);
  const cacheDir = path.join(world.stateDir, "cache");
  for (const name of fs.readdirSync(cacheDir)) fs.truncateSync(path.join(cacheDir, name), 40);
  expect(await match("beluga")).toEqual(["a"]);
});

test("a batch keeps its order however it was saved, and a bad line is named", () => {
  const saved = Buffer.from('\uFEFF{"query":"整理下载"}\r\n\r\n{"query":""}\r\n{"query":"hello world","tool":"x"}', "utf16le");
  const world = createWorld({ files: { "good.jsonl": saved, "bad.jsonl": '{"query":"a"}\n{"q":1}' } });
  const { results } = world.json("skills", "match", "--batch", "good.jsonl", "--limit", "1");
  expect(results.map(names)).toEqual([["download_archiver"], [], ["hello-world"]]);
  expect(world.cli(["skills", "match", "--batch", "bad.jsonl"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Line 2"),
  });
  expect(world.cli(["skills", "match"]).status).toBe(2);
});

async function withEmbeddings(handle) {
  const server = await serve((_request, response) => handle(response, JSON.parse(server.requests.at(-1).body).input));
  const embeddings = { baseUrl: `${server.url}/v1`, model: "m", apiKey: { source: "env", id: "EMBEDDINGS_KEY" } };
  const world = createWorld({
    files: { ...skill("feline"), ...skill("canine") },
    config: { skills: { search: { embeddings } } },
    env: { EMBEDDINGS_KEY: "k-1" },
  });
  return { server, match: (query) => world.start(["skills", "match", query, "--json"]).done };
}

test("embeddings find a skill that shares no word, and each skill is embedded once", async () => {
  const { server, match } = await withEmbeddings((response, input) => {
    const data = input.map((text, index) => ({ index, embedding: /feline|kitten/.test(text) ? [3, 0] : [0, 3] }));
    answer(response, 200, { data: data.reverse() });
  });
  expect((await match("kitten")).json).toMatchObject({ ranking: "hybrid", matches: [{ name: "feline" }] });
  expect(server.requests[0]).toMatchObject({ url: { pathname: "/v1/embeddings" }, headers: { authorization: "Bearer k-1" } });
  server.requests.length = 0;
  await match("kitten");
  expect(server.requests.map(({ body }) => JSON.parse(body).input)).toEqual([["kitten"]]);
});

test.each([
  ["fails", (response) => answer(response, 500, "")],
  ["answers with a page", (response) => answer(response, 200, "<html>")],
  ["answers with too few vectors", (response) => answer(response, 200, { data: [] })],
  ["hangs up", (response) => response.destroy()],
])("an endpoint that %s leaves search by words, with a notice", async (_what, handle) => {
  const { status, json, stderr } = await (await withEmbeddings(handle)).match("canine");
  expect([status, json.ranking, names(json)[0]]).toEqual([0, "lexical", "canine"]);
  expect(stderr).toContain("Embeddings are unavailable");
});

test("among real skills, a request to tidy downloads finds the archiver in either language", ON_SAMPLE_SKILLS, () => {
  const lines = fs.readFileSync(path.join(sharedDir, "data/skills.jsonl"), "utf8").trim().split("\n");
  const files = lines.map((line) => JSON.parse(line)).map(({ folder, file, text }) => [`ws/skills/${folder}/${file}`, text]);
  const world = createWorld({ files: Object.fromEntries(files) });
  for (const query of ["帮我整一下下载文件夹", "tidy my downloads"])
    expect(names(world.json("skills", "match", query))[0]).toBe("download_archiver");
});
