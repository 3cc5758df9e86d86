// How the server treats clients that are known agent hosts.
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bytesOf, cutResult } from "../../src/doors/mcp/cut-result.js";
import { has } from "../support/parts.js";
import { typedSkill } from "../support/typed-skills.js";
import { createWorld, skillMd } from "../support/world.js";
import { choose, connectClient, ERAS } from "./client.js";

const sandboxTest = test.skipIf(!has("bubblewrap"));

function withDownloads(count) {
  const files = Object.fromEntries(Array.from({ length: count }, (_, index) => [`home/Downloads/报告-${index}.pdf`, `${index}`]));
  return createWorld({ files, config: { skills: { entries: { download_archiver: { paths: ["~/Downloads"] } } } } });
}

/** The rest of the field that a result's note names. */
async function pagesOf(call, { cutNote }) {
  const first = JSON.parse(/\{.*\}/.exec(cutNote)[0]);
  const pages = [];
  for (let { offset } = first; offset !== null; ) {
    const { page, nextOffset } = await call("result_page", { ...first, offset });
    pages.push(page);
    offset = nextOffset;
  }
  return pages;
}

describe.each(ERAS)("%s", (_version, mode) => {
  sandboxTest("a long result is cut for a host and can be paged, and stays whole for another client", async () => {
    const world = withDownloads(300);
    const preview = ({ call }) => call("download_archiver", { target_dir: "~/Downloads" });
    const other = await connectClient(world, { mode });
    const whole = await preview(other);
    expect(whole.items).toHaveLength(300);
    expect(other.tools.map(({ name }) => name)).not.toContain("result_page");

    const host = await connectClient(world, { mode, name: "codex-mcp-client" });
    const cut = await preview(host);
    expect(bytesOf(cut)).toBeLessThanOrEqual(9000);
    expect(cut).toMatchObject({ processed: 300, run: { id: expect.stringMatching(/^run_/) } });
    expect([...cut.items, ...(await pagesOf(host.call, cut)).flat()]).toEqual(whole.items);
  });

  sandboxTest("Codex's decline, which it also gives unseen, leaves the request pending, and its deny counts", async () => {
    const world = withDownloads(2);
    const replies = [{ action: "decline" }, choose("deny")()];
    const { call, forms } = await connectClient(world, { mode, name: "codex-mcp-client", reply: () => replies.shift() });
    const { run } = await call("download_archiver", { target_dir: "~/Downloads" });
    const answers = () => world.json("audit", "list", "--action", "approval.resolve").events;
    expect((await call("run_apply", { id: run.id })).status).toBe("needs_approval");
    expect(answers()).toEqual([]);
    await call("run_apply", { id: run.id });
    expect(answers()).toMatchObject([{ outcome: "deny" }]);
    expect(forms[0].message.split("\n")).toEqual([
      "Approve: let download_archiver move 2 files",
      "Folder: ~/Downloads",
      `It can be undone. All of it: skillmoat runs show ${run.id}`,
      "  move 报告-0.pdf → documents/pdf/报告-0.pdf",
      expect.any(String),
    ]);
  });

  sandboxTest("a silent command sends rising progress", async () => {
    const world = createWorld();
    const { client } = await connectClient(world, { mode });
    const stop = new AbortController();
    const seen = [];
    const onprogress = ({ progress }) => seen.push(progress) === 2 && stop.abort();
    const call = client.callTool({ name: "exec", arguments: { command: "sleep 600" } }, { onprogress, signal: stop.signal });
    await expect(call).rejects.toThrow();
    expect(seen[1]).toBeGreaterThan(seen[0]);
  });
});

test("a long skill reaches a host's model whole, page by page", async () => {
  const body = "第一步：读 😀 the notes.\n".repeat(1500);
  const world = createWorld({ files: { "ws/skills/long/SKILL.md": skillMd("long", "", body) } });
  const { call } = await connectClient(world, { name: "claude-code" });
  const cut = await call("skill_read", { name: "long" });
  expect(cut.content + (await pagesOf(call, cut)).join("")).toBe(world.json("skills", "read", "long").content);
  expect((await call("result_page", { id: "res_unknown", field: "content" })).error.code).toBe("result_not_found");
});

sandboxTest("a draft keeps its true counts and its pages, and its form leads with what is deleted", async () => {
  const world = createWorld({ files: { "home/project/thesis.txt": "years of work" } });
  const options = { name: "codex-mcp-client", args: ["--project"], cwd: world.at("home/project"), reply: choose("deny") };
  const { call, forms } = await connectClient(world, options);
  const { draft, stdout } = await call("exec", {
    command: "rm thesis.txt; for n in $(seq 200); do echo $n > a$n; done; seq 50000",
  });
  expect(draft.changes.length + draft.omitted).toBe(201);
  expect(stdout).toMatch(/^1\n2\n.*50000\n$/s);
  const paths = [];
  for (let offset = 0; offset !== null; ) {
    const review = await call("run_diff", { id: draft.id, offset });
    paths.push(...review.changes.map(({ path }) => path));
    offset = review.nextOffset;
  }
  expect([paths.length, new Set(paths).size]).toEqual([201, 201]);
  await call("run_apply", { id: draft.id });
  const lead = forms[0].message.split("\n").slice(0, 3);
  expect(lead[0]).toBe("Apply a draft (200 added, 1 deleted) to ~/project");
  expect(lead[1]).toMatch(/^thesis\.txt \(deleted\)/);
  expect(Math.max(...lead.map((line) => line.length))).toBeLessThanOrEqual(72);
  expect(fs.existsSync(world.at("home/project/thesis.txt"))).toBe(true);
});

test("any result is cut to size, and keeps its run's id", () => {
  const large = fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.string({ minLength: 3000, maxLength: 4000 }));
  const results = fc.dictionary(fc.string(), fc.oneof(large, fc.array(large)), { maxKeys: 30 });
  const property = fc.property(results, (fields) => {
    const cut = cutResult({ ...fields, run: { id: "run_1" } }, 9000, "res_1");
    expect(bytesOf(cut)).toBeLessThanOrEqual(9000);
    expect(cut.run.id).toBe("run_1");
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

sandboxTest("a form speaks the person's language, and a long path keeps its end within the line", async () => {
  const folder = `home/${"很长的文件夹".repeat(8)}/下载`;
  const world = createWorld({ files: { [`${folder}/a.pdf`]: "" }, env: { LANG: "zh_CN.UTF-8" } });
  const { call, forms } = await connectClient(world, { reply: choose("deny") });
  await call("download_archiver", { target_dir: world.at(folder) });
  const [what, where] = forms[0].message.split("\n");
  expect([what, where]).toEqual(["允许 download_archiver 读取：", expect.stringMatching(/^….{30,35}\/下载$/)]);
});

test("tools have titles in the person's language, but a skill keeps its name and descriptions stay English", async () => {
  const world = createWorld({ files: typedSkill("clean", ""), env: { LANG: "zh_CN.UTF-8", SKILLMOAT_HOST: "claude-code" } });
  const { tools } = await (await connectClient(world)).client.listTools();
  const untranslated = tools.filter(({ title }) => !/\p{Script=Han}/u.test(title));
  expect(untranslated.map(({ title }) => title).sort()).toEqual(["clean", "download_archiver"]);
  expect(tools.map(({ name }) => name)).toContain("result_page");
  expect(tools.find(({ name }) => name === "exec")).toMatchObject({
    annotations: { title: "运行命令" },
    description: expect.not.stringMatching(/\p{Script=Han}/u),
  });
});

test("a form says so where it can't show a whole command", async () => {
  const world = createWorld({ config: { agents: { defaults: { sandbox: { mode: "off" } } } } });
  const { call, forms } = await connectClient(world, { reply: choose("deny") });
  for (const command of ["uname", `uname ${" ".repeat(80)}; id`]) await call("exec", { command });
  expect(forms.map(({ message }) => message.split("\n")[2])).toEqual([
    expect.stringMatching(/^Folder: .*ws$/),
    expect.stringContaining("It is long. Read all of it: skillmoat approvals show apr_"),
  ]);
});
