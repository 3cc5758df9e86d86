import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { installWorld } from "../install/support.js";
import { startHub } from "../support/hub.js";
import { has, peersDir } from "../support/parts.js";
import { skillMd } from "../support/world.js";

/** Where .ci/run installs ClawHub's own client and a Node that it runs on. */

function clawhubOn(world, url) {
  const [node, client] = [`node-linux-${process.arch}/bin/node`, "clawhub/bin/clawdhub.js"].map((file) =>
    path.join(peersDir, "node_modules", file),
  );
  const env = {
    ...world.env,
    CLAWHUB_SITE: url,
    CLAWHUB_REGISTRY: url,
    CLAWHUB_WORKDIR: world.workspace,
    CLAWHUB_DISABLE_TELEMETRY: "1",
  };
  return (...args) =>
    new Promise((resolve) =>
      execFile(node, [client, "--no-input", ...args], { env, cwd: world.root }, (error, stdout, stderr) =>
        resolve(`${error ? "FAILED" : "DONE"} ${stdout}${stderr}`),
      ),
    );
}

test.skipIf(!has("clawhub"))(
  "the real clawhub logs in, publishes, searches, inspects, installs, updates and deletes",
  async () => {
    const hub = await startHub({ args: ["--private"] });
    const world = installWorld({ files: { "notes/SKILL.md": skillMd("notes", "", "One."), "notes/资料/a.md": "你好" } });
    const clawhub = clawhubOn(world, hub.url);
    expect(await clawhub("login", "--token", "clh_wrong")).toMatch(/^FAILED/);
    expect(await clawhub("login", "--token", hub.tokens.acme)).toMatch(/^DONE.*acme/s);
    expect(await clawhub("publish", world.at("notes"), "--name", "会议记录")).toMatch(/^DONE.*Published notes@1\.0\.0/s);
    expect(await clawhub("publish", world.at("notes"))).toMatch(/^DONE.*already published/s);
    expect(await clawhub("search", "会议")).toMatch(/^DONE.*notes/s);
    expect(await clawhub("explore")).toMatch(/^DONE.*notes/s);
    expect(await clawhub("inspect", "notes", "--versions", "--files")).toMatch(/^DONE.*CLEAN.*资料\/a\.md/s);
    expect(await clawhub("skill", "verify", "notes")).toMatch(/^DONE.*"pass"/s);
    expect(await clawhub("install", "notes")).toMatch(/^DONE/);
    expect(world.read("ws/skills/notes/资料/a.md")).toBe("你好");

    world.write({ "notes/SKILL.md": skillMd("notes", "", "Two.") });
    // Our client finds the token that `clawhub login` saved.
    expect((await world.run("skills", "publish", "notes/", "--registry", hub.url)).json.version).toBe("1.0.1");
    expect(await clawhub("update", "notes")).toMatch(/^DONE/);
    expect(world.read("ws/skills/notes/SKILL.md")).toContain("Two.");
    expect((await world.run("skills", "verify", "notes")).json).toMatchObject({ ok: true, version: "1.0.1" });

    expect(await clawhub("delete", "notes", "--yes")).toMatch(/^DONE/);
    expect((await hub.get("skills/notes", "acme")).status).toBe(404);
    expect(await clawhub("undelete", "notes", "--yes")).toMatch(/^DONE/);
    await hub.command("block", "notes");
    fs.rmSync(world.at("ws/skills"), { recursive: true });
    expect(await clawhub("install", "notes", "--force")).toMatch(/^FAILED.*malware/is);
  },
  300_000,
);
