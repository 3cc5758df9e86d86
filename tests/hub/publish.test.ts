import fs from "node:fs";
import { expect, test } from "vitest";
import { CRITICAL, installWorld } from "../install/support.js";
import { answer, serve } from "../support/http-server.js";
import { startHub } from "../support/hub.js";
import { skillMd } from "../support/world.js";

async function publisher(files) {
  const hub = await startHub();
  return { hub, world: installWorld({ files, env: { CLAWHUB_REGISTRY: hub.url, CLAWHUB_TOKEN: hub.tokens.acme } }) };
}

test("publish leaves private files out, keeps run bits, and counts on past a deleted version", async () => {
  const kept = { "s/SKILL.md": `\uFEFF${skillMd("notes").replaceAll("\n", "\r\n")}`, "s/tool": "echo" };
  const { hub, world } = await publisher({
    ...kept,
    "s/.env": "A=1",
    "s/.gitignore": "*.log\r\n",
    "s/a.log": "",
    "s/node_modules/x/y.js": "",
  });
  fs.chmodSync(world.at("s/tool"), 0o755);
  const publish = async (...flags) => (await world.run("skills", "publish", "s", ...flags)).json;
  expect((await publish("--dry-run")).status).toBe("checked");
  const first = await publish();
  expect(first).toMatchObject({
    status: "published",
    version: "1.0.0",
    files: ["SKILL.md", "tool"],
    leftOut: [".env", ".gitignore", "a.log", "node_modules/"],
  });
  expect((await publish()).status).toBe("unchanged");
  expect((await world.run("skills", "install", "notes")).json.hash).toBe(first.hash);
  expect(fs.statSync(world.at("ws/skills/notes/tool")).mode & 0o100).toBe(0o100);
  world.write({ "s/tool": "echo 2" });
  expect((await publish("--version", "1.0.0")).error.message).toContain("already exists");
  await hub.call("DELETE", "skills/notes/versions/1.0.0", { as: "acme" });
  expect((await publish()).version).toBe("1.0.1");
});

test("a skill that fails a check is never sent", async () => {
  const { hub, world } = await publisher({
    "bad/SKILL.md": skillMd("bad", "", CRITICAL),
    "gates/SKILL.md": skillMd("gates", 'metadata: {"openclaw": {"requires": ]]}'),
    "keyed/SKILL.md": skillMd("keyed", "", `token: ${["ghp", "q7Rk2Lw9Zt4Vb8Nc3Hd6Jf1Ms5Py0GxUa2Ee"].join("_")}\n`),
    "笔记/SKILL.md": skillMd("笔记"),
  });
  for (const [folder, code] of [
    ["bad", /scan_critical/],
    ["gates", /lint_failed|invalid_skill/],
    ["keyed", /embedded_secret/],
    ["笔记", /invalid_slug/],
  ])
    expect((await world.run("skills", "publish", folder)).json.error.code).toMatch(code);
  expect((await hub.get("skills")).json.items).toEqual([]);
  expect((await world.run("skills", "publish", "keyed", "--allow-secrets")).json.verdict).toBe("suspicious");
  expect((await world.run("skills", "publish", "笔记", "--slug", "biji")).status).toBe(0);
});

test("a large skill goes up file by file, and keeps its run bits", async () => {
  const { hub, world } = await publisher({
    "s/SKILL.md": skillMd("notes"),
    "s/tool": "echo",
    "s/words.txt": "many words\n".repeat(500_000),
  });
  fs.chmodSync(world.at("s/tool"), 0o755);
  // Like ClawHub's host, it refuses a large request anywhere but at the address for uploads.
  const front = await serve(async (request, response) => {
    const { method, body, headers } = front.requests.at(-1);
    if (body.length > 4_500_000) return answer(response, 413, "Request Entity Too Large");
    const passed = { authorization: headers.authorization, "content-type": headers["content-type"] ?? "" };
    const real = await fetch(hub.url + request.url, { method, headers: passed, body: method === "POST" ? body : undefined });
    answer(response, real.status, Buffer.from(await real.arrayBuffer()));
  });
  expect((await world.run("skills", "publish", "s", "--registry", front.url)).json.status).toBe("published");
  await world.run("skills", "install", "notes");
  expect(world.read("ws/skills/notes/words.txt")).toBe(world.read("s/words.txt"));
  expect(fs.statSync(world.at("ws/skills/notes/tool")).mode & 0o100).toBe(0o100);
});
